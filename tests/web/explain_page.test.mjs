// The page of `explain`, in a browser.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { buildDir, run, temporaryFolder } from "../support/project.mjs";
import { heapsoak, launchBrowser, openPage } from "./browser.mjs";

test("the heap is drawn at several moments, in the colours of its sites", async () => {
  const odd = "<img src=x> & *b*";
  const folder = temporaryFolder();
  const program = [path.join(buildDir, "test-programs/pins"), "between"];
  run([heapsoak, "explain", "--duration", "8s", "--name", odd, "--out", "out", "--", ...program], {
    cwd: folder,
    statuses: [0, 1, 3],
  });
  const browser = await launchBrowser();
  try {
    const url = pathToFileURL(path.join(folder, "out/report.html")).href;
    const { page, complaints } = await openPage(browser, url, { javaScriptEnabled: false });
    assert.equal(await page.locator(".chapter h2").textContent(), `${odd} on glibc`);
    assert.ok((await page.locator(".heaps svg").count()) >= 2);
    assert.match(await page.locator(".key li").first().textContent(), /from planted/);
    const report = JSON.parse(fs.readFileSync(path.join(folder, "out/report.json"), "utf8"));
    const isFound = report.verdict === "pass" && report.explanations[0].pins[0].confirmed;
    assert.equal(await page.locator("h1").textContent(), isFound ? "pin confirmed" : report.verdict);
    assert.match(await page.locator(".stack summary code").first().textContent(), /^wrapper \(pins.c/);
    const last = page.locator(".heaps svg").last();
    const [whole, pinned] = await Promise.all(
      [last, last.locator(".blocks").first()].map((each) => each.boundingBox()),
    );
    assert.ok(pinned.height > whole.height / 2, "the pins are spread over the heap");
    await page.setViewportSize({ width: 360, height: 700 });
    assert.ok((await page.locator("main").boundingBox()).width <= 360);
    assert.deepEqual(complaints, []);
  } finally {
    await browser.close();
  }
});

test("mixed sites get their shares of a growing heap, whose pictures have one scale", async () => {
  const folder = temporaryFolder();
  fs.writeFileSync(
    path.join(folder, "mixed.c"),
    `#include <stdlib.h>
    #include <string.h>
    #include <unistd.h>
    void one(void) { memset(malloc(300), 1, 300); }
    void two(void) { memset(malloc(320), 1, 320); }
    void three(void) { memset(malloc(340), 1, 340); }
    int main(void) { for (;; usleep(1000)) for (int i = 0; i < 10; ++i) one(), two(), three(); }`,
  );
  run(["cc", "-g", "-fno-builtin", "mixed.c", "-o", "mixed"], { cwd: folder });
  run([heapsoak, "explain", "--duration", "6s", "--out", "out", "--", "./mixed"], {
    cwd: folder,
    statuses: [1, 3],
  });
  const browser = await launchBrowser();
  try {
    const url = pathToFileURL(path.join(folder, "out/report.html")).href;
    const { page } = await openPage(browser, url, { javaScriptEnabled: false });
    const pictures = await page.locator(".heaps figure").all();
    const outlines = await Promise.all(
      (await pictures.at(-1).locator(".blocks").all()).map((each) => each.getAttribute("d")),
    );
    const squares = outlines.map((outline) => outline.split("M").length - 1);
    const all = squares.reduce((sum, count) => sum + count);
    for (const count of squares.slice(0, 3)) assert.ok(Math.abs(count / all - 1 / 3) < 0.05, `${squares}`);
    const heightOfAMebibyte = async (picture) => {
      const [, size, unit] = (await picture.locator("figcaption").textContent()).match(/: ([\d.]+) (.)iB/);
      return (await picture.locator("svg").boundingBox()).height / (unit === "K" ? size / 1024 : size);
    };
    const ratio = (await heightOfAMebibyte(pictures[0])) / (await heightOfAMebibyte(pictures.at(-1)));
    assert.ok(Math.abs(ratio - 1) < 0.25, `${ratio}`);
  } finally {
    await browser.close();
  }
});
