// The page of a run of many samples, in Firefox.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import puppeteer from "puppeteer-core";

import { run } from "../support/project.mjs";
import { heapsoak, scenario, soak, startSoak } from "./browser.mjs";

// It can resolve no name, so it reaches nothing but loopback.
const browser = await puppeteer.launch({
  browser: "firefox",
  executablePath:
    process.env.FIREFOX ?? run(["sh", "-c", "command -v firefox-esr || command -v firefox"]).trim(),
  extraPrefsFirefox: { "network.dns.disabled": true, "network.proxy.type": 0 },
});
after(() => browser.close());

async function open(url) {
  const page = await browser.newPage();
  const errors = [];
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => errors.push(error.message));
  await page.setViewport({ width: 390, height: 700 });
  await page.goto(url);
  await page.waitForSelector("#hint:not([hidden])");
  return { page, errors };
}

test("over 511 samples are merged, keep their extremes, and fit a narrow screen", async () => {
  const soaked = soak({ calls: 60_000, allocators: ["glibc"], workloads: [scenario("heaps", "leak", 1000)] });
  // Each sample gets two more before it, with a lower peak, as the kernel can give.
  const columns = "process, failed_calls, skipped_calls, running_ns, resident_bytes";
  const copies = `INSERT OR IGNORE INTO samples (${columns}, calls, time_ns, peak_resident_bytes)
    SELECT ${columns}, calls - column1, time_ns - 2000 * column1, 1 FROM samples, (VALUES (1), (2)) WHERE calls > 2;
    SELECT count(*) FROM samples JOIN processes ON process = id WHERE role = 'timed'`;
  assert.ok(Number(run(["sqlite3", soaked.file("run.db"), copies])) > 511);
  run([heapsoak, "report", soaked.file(".")], { statuses: [1] });
  const { page, errors } = await open(soaked.url);
  const peaks = await page.$eval("#cell-0 [data-chart=memory]", ({ graph }) =>
    Array.from({ length: graph.numRows() }, (_, row) => graph.getValue(row, 1)?.[1]).filter(Boolean),
  );
  assert.ok(peaks.length > 400 && peaks.length <= 512, `${peaks.length}`);
  assert.deepEqual(
    peaks,
    [...peaks].sort((a, b) => a - b),
  );
  assert.equal(peaks.at(-1), soaked.report.cells[0].peak_resident_bytes);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 390));
  await page.focus("#findings .plot");
  await page.keyboard.press("End");
  assert.match(await page.$eval("#findings .place", (place) => place.textContent), /call 60,000$/);
  assert.deepEqual(errors, []);
});

test("the live page follows a run to its end", async (context) => {
  const config = { allocators: ["glibc"], workloads: [scenario("calls", "allocate", 3, { rate: 200 })] };
  const { url, daemon } = await startSoak(context, "run", config, "--duration", "1h");
  const { page, errors } = await open(url);
  const says = (text) =>
    page.waitForFunction(
      (start) => document.getElementById("status").textContent.startsWith(start),
      {},
      text,
    );
  await says("live, as of");
  daemon.kill();
  await says("The run has ended");
  assert.deepEqual(errors, []);
});
