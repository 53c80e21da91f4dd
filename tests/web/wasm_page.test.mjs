// The page of a WebAssembly cell.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";

import { buildDir } from "../support/project.mjs";
import { drawnSeries, launchBrowser, openPage, soak } from "./browser.mjs";

test("growth inside a large initial memory shows as touched bytes", async () => {
  const builds = { roomy: path.join(buildDir, "test-wasm/roomy.wasm") };
  const workloads = [{ name: "w", wasm: { builds }, params: { do: "leak", n: 1000 } }];
  const { url, report } = soak({ workloads }, "--calls", "20000");
  const { wasm } = report.cells[0];
  const browser = await launchBrowser();
  try {
    const { page, complaints } = await openPage(browser, url);
    const series = await drawnSeries(page.locator("#problem-0 figure"));
    assert.equal(series["linear memory"].at(-1).y, wasm.linear_memory_bytes);
    assert.equal(series.touched.at(-1).y, wasm.touched_bytes);
    assert.match(await page.locator("#cell-0 dl").innerText(), /growth steps\s+\d/);
    assert.deepEqual(complaints, []);
  } finally {
    await browser.close();
  }
});
