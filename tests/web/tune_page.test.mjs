// The page of `tune`, in a browser.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { buildDir, run, temporaryFolder } from "../support/project.mjs";
import { drawnSeries, heapsoak, launchBrowser, openPage } from "./browser.mjs";

test("every trial is a dot at its height, and the winner is a line below the baseline", async () => {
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
    const { page, complaints } = await openPage(browser, url);
    assert.equal(await page.locator(".chapter h2").textContent(), odd);
    const dots = await drawnSeries(page.locator("[data-chart=trials]"));
    const inOrder = (sizes) => sizes.map(Math.round).sort((a, b) => a - b);
    assert.deepEqual(
      inOrder(
        Object.values(dots)
          .flat()
          .map(({ y }) => y),
      ),
      inOrder(tuning.trials.map((trial) => trial.resident_bytes)),
    );
    assert.ok(dots["glibc, as it stands"][0].y > 2 * dots["glibc, recommended"][0].y);
    const [before, after] = Object.values(await drawnSeries(page.locator("[data-chart=courses]")));
    assert.ok(before.at(-1).y > 2 * after.at(-1).y);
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
