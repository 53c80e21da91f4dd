// The page of `tune`, in a browser.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { buildDir, run, temporaryFolder } from "../support/project.mjs";
import { heapsoak, launchBrowser, openPage } from "./browser.mjs";

test("every trial is a dot at its height, and every confirming run is a line", async () => {
  const odd = "<img src=x> & *b*";
  const folder = temporaryFolder();
  const flags = ["--duration", "15s", "--allocators", "glibc", "--name", odd, "--out", "out"];
  run([heapsoak, "tune", ...flags, "--", path.join(buildDir, "test-programs/batches"), "endless"], {
    cwd: folder,
  });
  const [tuning] = JSON.parse(fs.readFileSync(path.join(folder, "out/report.json"), "utf8")).tunings;
  const browser = await launchBrowser();
  try {
    const url = pathToFileURL(path.join(folder, "out/report.html")).href;
    const { page, complaints } = await openPage(browser, url, { javaScriptEnabled: false });
    assert.equal(await page.locator(".tuning h2").textContent(), odd);
    const top = async (selector) => (await page.locator(selector).first().boundingBox()).y;
    assert.equal(await page.locator(".field .dot").count(), tuning.trials.length);
    assert.ok((await top(".field .dot.before")) < (await top(".field .dot.after")) - 50);
    assert.equal(await page.locator("polyline.dashed").count(), tuning.recommendation.runs);
    assert.deepEqual(
      await page.locator(".paste pre").allTextContents(),
      Object.values(tuning.recommendation.paste),
    );
    await page.setViewportSize({ width: 360, height: 700 });
    assert.ok((await page.locator("main").boundingBox()).width <= 360);
    assert.deepEqual(complaints, []);
  } finally {
    await browser.close();
  }
});
