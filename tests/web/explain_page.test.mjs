// The page of `explain`, in a browser.
import assert from "node:assert/strict";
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
    assert.equal(await page.locator(".explanation h2").textContent(), `${odd} on glibc`);
    assert.ok((await page.locator(".heaps svg").count()) >= 2);
    assert.match(await page.locator(".key li").first().textContent(), /from planted/);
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
