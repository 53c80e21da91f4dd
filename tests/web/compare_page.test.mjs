// The page of a comparison, in a browser.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { run } from "../support/project.mjs";
import { heapsoak, launchBrowser, openPage, scenario, writeConfig } from "./browser.mjs";

test("bars are as long as the medians, and names are only text", async () => {
  const odd = "<img src=x> & | *b*";
  const folder = writeConfig({
    allocators: ["glibc", "mimalloc"],
    workloads: [
      scenario("variants", "churn", 400, { name: odd }),
      scenario("variants", "blocks", 50, { variant_of: odd }),
      scenario("variants", "wrong_at", 5, { variant_of: odd }),
    ],
  });
  run([heapsoak, "compare", "soak.yaml", "--calls", "100", "--out", "out"], { cwd: folder, statuses: [1] });
  const [table] = JSON.parse(fs.readFileSync(path.join(folder, "out/report.json"), "utf8")).comparisons;
  const browser = await launchBrowser();
  try {
    const url = pathToFileURL(path.join(folder, "out/report.html")).href;
    const { page, complaints } = await openPage(browser, url, { javaScriptEnabled: false });
    assert.deepEqual(
      await page.locator("tr:has(.bar) td:first-child").allTextContents(),
      [odd, "blocks", "wrong_at"].flatMap((name) => [name, name]),
    );
    assert.deepEqual(
      await page.locator(".advice li").allTextContents(),
      table.advice.map(({ message }) => message),
    );
    const bars = await page.locator(".bar").all();
    const widths = await Promise.all(bars.map(async (bar) => (await bar.boundingBox()).width));
    const medians = table.rows.map((row) => row.median_seconds.value);
    assert.equal(widths.length, 6);
    const scale = Math.max(...widths) / Math.max(...medians);
    medians.forEach((median, row) => assert.ok(Math.abs(widths[row] - median * scale) < 1.5, `row ${row}`));
    assert.deepEqual(await page.locator("tr.fail td:last-child").allTextContents(), ["error", "error"]);
    await page.setViewportSize({ width: 360, height: 700 });
    assert.ok((await page.locator("main").boundingBox()).width <= 360);
    for (const sheet of await page.locator(".sheet").all())
      assert.ok(await sheet.evaluate((it) => it.scrollWidth <= it.clientWidth));
    assert.deepEqual(complaints, []);
  } finally {
    await browser.close();
  }
});
