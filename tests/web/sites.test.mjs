// The page of a command that leaks at two sites, one three times as fast as the other.
import assert from "node:assert/strict";
import path from "node:path";
import { after, test } from "node:test";

import { buildDir } from "../support/project.mjs";
import { drawnSeries, launchBrowser, openEveryCell, openPage, soak } from "./browser.mjs";

const soaked = soak({
  duration: "3s",
  allocators: ["glibc"],
  workloads: [{ name: "server", command: [path.join(buildDir, "test-programs/behaviours"), "leak_twice"] }],
});
const { sites } = soaked.report.cells[0].findings.find(({ kind }) => kind === "leak");

const browser = await launchBrowser();
after(() => browser.close());

test("the flame graph has each site on its caller, as wide as its growth", async () => {
  const { page } = await openPage(browser, soaked.url, { javaScriptEnabled: false });
  const box = (name) => page.locator(".flames span", { hasText: name }).first().boundingBox();
  const [main, large, small] = [await box("main ("), await box("leak_large"), await box("leak_small")];
  const [first, second] = sites.map(({ bytes }) => bytes);
  assert.match(sites[0].frames.join(" "), /leak_large/);
  assert.ok(Math.abs(first / second - 3) < 1, `${first} and ${second}`);
  assert.ok(Math.abs(large.width / main.width - first / (first + second)) < 0.01);
  assert.ok(Math.abs(large.x + large.width - small.x) < 1 && large.y === small.y && large.y < main.y);
  assert.deepEqual(
    await page.locator(".stack").first().locator("li code").allTextContents(),
    sites[0].frames,
  );
});

test("a command's charts are of malloc, and by time", async () => {
  const { page, complaints } = await openPage(browser, soaked.url);
  await openEveryCell(page);
  const lines = Object.keys(await drawnSeries(page.locator("#cell-0 [data-chart=memory]")));
  assert.match(lines.join("\n"), /^live trend, \+.* GiB an hour$/m);
  assert.match(await page.locator("#cell-0 [data-chart=time]").textContent(), /Time per malloc/);
  assert.doesNotMatch(await page.locator("main").innerText(), /(a|per) call\b|, call /);
  assert.ok(await page.locator("#axis").isHidden());
  assert.deepEqual(complaints, []);
});

test("on a narrow screen a box keeps its function, and opens by tap and by key", async () => {
  const { page } = await openPage(browser, soaked.url, {
    hasTouch: true,
    viewport: { width: 390, height: 700 },
  });
  const box = page.locator(".flames span", { hasText: "leak_small" }).first();
  const isWhole = () =>
    box.evaluate(
      (it) => it.offsetWidth === it.parentElement.offsetWidth && it.scrollHeight <= it.clientHeight,
    );
  const showsItsFunction = (it) => {
    const end = new Range();
    end.setStart(it.firstChild, 0);
    end.setEnd(it.firstChild, "leak_small".length);
    const [inner, outer] = [end.getBoundingClientRect(), it.getBoundingClientRect()];
    return inner.left >= outer.left && inner.right <= outer.right;
  };
  assert.ok(!(await isWhole()) && (await box.evaluate(showsItsFunction)));
  await box.tap();
  assert.ok(await isWhole());
  assert.match(await box.innerText(), /leak_small \(behaviours.c:\d+\).*of the growth/s);
  await page.keyboard.press("Shift+Tab");
  assert.ok(!(await isWhole()));
  await page.keyboard.press("Tab");
  assert.ok(await isWhole());
});
