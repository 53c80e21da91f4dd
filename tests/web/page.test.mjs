// report.html of real runs, in Chromium.
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, test } from "node:test";

import { run } from "../support/project.mjs";
import {
  drawnSeries,
  heapsoak,
  launchBrowser,
  openEveryCell,
  openPage,
  pointOn,
  scenario,
  soak,
} from "./browser.mjs";

const browser = await launchBrowser();
after(() => browser.close());

const failed = soak({
  calls: 60_000,
  allocators: ["glibc", "jemalloc"],
  workloads: [scenario("heaps", "fill-and-stop", 4000), scenario("heaps", "leak", 1000)],
});

// Runs `check` on a page, which must then have nothing to complain of.
function pageTest(name, report, check, options) {
  test(name, async () => {
    const { page, complaints } = await openPage(browser, report().url, options);
    await check(page);
    assert.deepEqual(complaints, []);
    await page.close();
  });
}

const figureOf = (page, cell, chart) => page.locator(`#cell-${cell} [data-chart=${chart}]`);
const highest = (points) => Math.max(...points.map(({ y }) => y));
const assertNear = (value, wanted, share) =>
  assert.ok(
    Math.abs(value - wanted) <= share * Math.abs(wanted),
    `${value} is not within ${share} of ${wanted}`,
  );

pageTest(
  "the first screen has the verdict, the problem and its evidence",
  () => failed,
  async (page) => {
    assert.equal(await page.locator("h1").textContent(), "fail");
    assert.match(
      await page.locator(".headlines p").textContent(),
      /^leak leaks memory under every allocator: .* an hour$/,
    );
    const evidence = await page.locator("#findings .plot").boundingBox();
    assert.ok(evidence.y + evidence.height < 720);
    const order = await page
      .locator("main > section")
      .evaluateAll((sections) => sections.map(({ id }) => id));
    assert.deepEqual(order.slice(0, 4), ["findings", "grid", "workload-0", "workload-1"]);
    assert.deepEqual(await page.locator(".tile b").allTextContents(), [
      "pass",
      "pass",
      "fail: leak",
      "fail: leak",
    ]);
  },
);

pageTest(
  "the charts hold the run's values",
  () => failed,
  async (page) => {
    await page.getByLabel("By call").check();
    await openEveryCell(page);
    for (const [index, cell] of failed.report.cells.entries()) {
      const memory = await drawnSeries(figureOf(page, index, "memory"));
      assert.ok(memory.resident.length > 100);
      for (const { calls, resident_bytes } of cell.resident_history) {
        assert.deepEqual(
          memory.resident.find(({ x }) => x === calls),
          { x: calls, y: resident_bytes },
        );
      }
      assert.equal(highest(memory.peak), cell.peak_resident_bytes);
      assert.deepEqual(memory.live.at(-1), { x: cell.calls, y: cell.live_bytes });
      const account = await drawnSeries(figureOf(page, index, "account"));
      assert.deepEqual(
        Object.values(account).map((points) => points.at(-1).y),
        ["held_not_live", "live", "outside_allocator", "harness"].map(
          (part) => cell.resident_account[`${part}_bytes`],
        ),
      );

      const { latency_seconds: warm, calls: warmCalls } = cell.warm_up;
      const time = await drawnSeries(figureOf(page, index, "time"));
      const total = time.mean.reduce((sum, { x, y }, at) => sum + y * (x - (time.mean[at - 1]?.x ?? 0)), 0);
      assertNear(
        total / 1e9,
        warm.mean * warmCalls + cell.latency_seconds.mean * (cell.calls - warmCalls),
        0.001,
      );
      assertNear(highest(time.slowest) / 1e9, Math.max(warm.max, cell.latency_seconds.max), 0.02);

      const counted = (count) => new RegExp(` of ${count.toLocaleString("en")} `);
      assert.match(
        await figureOf(page, index, "latency").locator(".place").textContent(),
        counted(cell.calls - warmCalls),
      );
      const sizes = await drawnSeries(figureOf(page, index, "sizes"));
      assert.deepEqual(
        sizes["share of allocations"],
        cell.allocation_sizes.classes.map((each) => ({
          x: Math.log2(each.up_to_bytes),
          y: (100 * each.allocations) / cell.allocations,
        })),
      );

      const overlay = (chart) => drawnSeries(page.locator(`#overlay-${index >> 1} [data-chart=${chart}]`));
      assert.deepEqual((await overlay("overlaidMemory"))[cell.allocator], memory.resident);
      const percentiles = (await overlay("overlaidLatency"))[cell.allocator];
      assertNear(percentiles.find(({ x }) => x === 2).y / 1e9, cell.latency_seconds.p99, 0.001);
    }
  },
);

pageTest(
  "the fitted trend is the finding's, and lies on the data",
  () => failed,
  async (page) => {
    await page.getByLabel("By call").check();
    const { live, trend } = await drawnSeries(page.locator("#findings figure"));
    const [first, last] = [trend[0], trend.at(-1)];
    assertNear(
      (last.y - first.y) / (last.x - first.x),
      failed.report.cells[2].findings[0].growth_bytes_per_call,
      1e-6,
    );
    assertNear(last.y, live.find(({ x }) => x === last.x).y, 0.01);
    assert.equal(live.at(-1).y, failed.report.cells[2].live_bytes);
  },
);

pageTest(
  "warm-up is shaded, and nothing after it",
  () => failed,
  async (page) => {
    await page.getByLabel("By call").check();
    await page.locator(".tile").first().click();
    const end = failed.report.cells[0].warm_up.calls;
    assert.ok(end >= 2048);
    const figure = figureOf(page, 0, "memory");
    await figure.locator(".plot").waitFor();
    const [inside, outside] = await figure.evaluate(
      ({ graph }, places) => {
        const pen = new OffscreenCanvas(graph.hidden_.width, graph.hidden_.height).getContext("2d", {
          willReadFrequently: true,
        });
        pen.drawImage(graph.hidden_, 0, 0);
        // Between the axis and the live bytes, there is nothing else but a grid line or two.
        const column = (x) => pen.getImageData(graph.toDomXCoord(x), graph.toDomYCoord(3e6), 1, 12).data;
        return places.map((x) => Math.min(...column(x).filter((_, index) => index % 4 === 3)));
      },
      [end / 2, end + 2000],
    );
    assert.ok(inside > 0);
    assert.equal(outside, 0);
  },
);

pageTest(
  "a chart shows the values under the pointer, and hides a line",
  () => failed,
  async (page) => {
    await page.getByLabel("By call").check();
    const figure = figureOf(page, 2, "memory");
    const { resident } = await drawnSeries(figure);
    await page.mouse.move(...(await pointOn(figure, 30_000)));
    const call = Number(
      (await figure.locator(".place").textContent()).match(/call ([\d,]+)/)[1].replace(",", ""),
    );
    assertNear(call, 30_000, 0.02);
    const entry = figure.locator("button").nth(1);
    const bytes = resident.find(({ x }) => x === call).y;
    assert.equal(await entry.textContent(), `resident${(bytes / 2 ** 20).toPrecision(3)} MiB`);
    await entry.click();
    assert.deepEqual(await figure.evaluate(({ graph }) => graph.visibility().slice(0, 3)), [
      true,
      false,
      true,
    ]);
  },
);

pageTest(
  "a cell's charts zoom together, by time or by call",
  () => failed,
  async (page) => {
    const rangeOf = (chart) => figureOf(page, 2, chart).evaluate(({ graph }) => graph.xAxisRange());
    assertNear((await rangeOf("memory"))[1], failed.report.cells[2].resident_history.at(-1).seconds, 0.011);
    await page.getByLabel("By call").check();
    const figure = figureOf(page, 2, "memory");
    const zoom = async () => {
      await page.mouse.move(...(await pointOn(figure, 10_000)));
      await page.mouse.down();
      await page.mouse.move(...(await pointOn(figure, 20_000)), { steps: 3 });
      await page.mouse.up();
      const [from, to] = await rangeOf("time");
      assertNear(from, 10_000, 0.05);
      assertNear(to, 20_000, 0.05);
    };
    await zoom();
    await page.getByText("Reset zoom").click();
    assert.deepEqual(await rangeOf("time"), [0, 60_600]);
    await zoom();
    await figure.locator(".plot").dblclick();
    assert.deepEqual(await rangeOf("time"), [0, 60_600]);
    assert.equal(await page.getByText("Reset zoom").isVisible(), false);
  },
);

pageTest(
  "a chart zooms vertically, and by a pinch",
  () => failed,
  async (page) => {
    const figure = page.locator("#findings figure");
    const sizeOf = (axis) => figure.evaluate(({ graph }, name) => graph[name]()[1] - graph[name]()[0], axis);
    const [width, height] = [await sizeOf("xAxisRange"), await sizeOf("yAxisRange")];
    const box = await figure.locator(".plot").boundingBox();
    const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
    await page.mouse.move(x, y - 20);
    await page.mouse.down();
    await page.mouse.move(x, y + 20, { steps: 3 });
    await page.mouse.up();
    assert.ok((await sizeOf("yAxisRange")) < height / 2);
    await page.getByText("Reset zoom").click();
    assertNear(await sizeOf("yAxisRange"), height, 1e-9);

    const session = await page.context().newCDPSession(page);
    const fingers = (type, apart) =>
      session.send("Input.dispatchTouchEvent", {
        type,
        touchPoints: [
          { x: x - apart, y },
          { x: x + apart, y },
        ],
      });
    await fingers("touchStart", 30);
    await fingers("touchMove", 60);
    await page.getByText("Reset zoom").waitFor();
    assertNear(await sizeOf("xAxisRange"), width / 2, 0.1);
  },
  { hasTouch: true },
);

pageTest(
  "a chart is read by keyboard",
  () => failed,
  async (page) => {
    await page.getByLabel("By call").check();
    const figure = figureOf(page, 2, "memory");
    const { resident } = await drawnSeries(figure);
    await figure.locator(".plot").focus();
    for (const [key, index] of [
      ["Home", 0],
      ["ArrowRight", 1],
      ["End", -1],
    ]) {
      await page.keyboard.press(key);
      assert.equal(Number(await figure.locator("data").nth(1).getAttribute("value")), resident.at(index).y);
    }
    assert.match(await figure.locator(".place").textContent(), /call 60,000$/);
    assert.match(await page.locator("#cell-2 > summary").textContent(), /^leak on glibc/);
  },
);

pageTest(
  "a chart zooms by keyboard",
  () => failed,
  async (page) => {
    const figure = page.locator("#findings figure");
    const width = () => figure.evaluate(({ graph }) => graph.xAxisRange()[1] - graph.xAxisRange()[0]);
    const whole = await width();
    await figure.locator(".plot").focus();
    for (const [key, share] of [
      ["+", 0.5],
      ["+", 0.25],
      ["-", 0.5],
      ["Escape", 1],
    ]) {
      await page.keyboard.press(key);
      assertNear(await width(), share * whole, 0.02);
    }
  },
);

pageTest(
  "the next command is copied by its button",
  () => failed,
  async (page) => {
    await page.getByRole("button", { name: "Copy" }).last().click();
    await page.getByRole("button", { name: "Copied" }).waitFor();
    assert.match(
      await page.evaluate(() => navigator.clipboard.readText()),
      /^heapsoak explain .* --workloads leak$/,
    );
  },
  { permissions: ["clipboard-read", "clipboard-write"] },
);

// The lowest WCAG contrast between any text and what lies behind it.
function lowestContrast() {
  const luminance = (colour) => {
    const [red, green, blue] = colour.match(/[\d.]+/g).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour.startsWith("rgba") ? behind(element.parentElement) : colour;
  };
  const ratios = [...document.querySelectorAll("main :is(a, b, p, h1, span, dt, div):not(:empty)")].map(
    (element) => luminance(getComputedStyle(element).color) / luminance(behind(element)),
  );
  return {
    contrast: Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio))),
    page: luminance(behind(document.body)),
  };
}

for (const colorScheme of ["light", "dark"]) {
  pageTest(
    `it fits a narrow screen and can be read in ${colorScheme}`,
    () => failed,
    async (page) => {
      await openEveryCell(page);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 340);
      const seen = await page.evaluate(lowestContrast);
      assert.ok(seen.contrast >= 4.5, `the contrast is ${seen.contrast}`);
      assert.equal(seen.page < 0.5, colorScheme === "dark");
    },
    { colorScheme, viewport: { width: 340, height: 700 } },
  );
}

pageTest(
  "the verdict and the grid need no JavaScript",
  () => failed,
  async (page) => {
    assert.match(await page.locator("#findings").innerText(), /Live bytes rose by .* an hour: from/);
    assert.equal(await page.locator(".tile").count(), 4);
  },
  { javaScriptEnabled: false },
);

test("report rebuilds the same page", () => {
  const first = fs.readFileSync(failed.file("report.html"), "utf8");
  fs.rmSync(failed.file("report.html"));
  run([heapsoak, "report", failed.file(".")], { statuses: [0, 1] });
  assert.ok(fs.readFileSync(failed.file("report.html"), "utf8") === first);
});

pageTest(
  "cells with little or nothing to draw say so, and a runaway shows",
  () =>
    soak(
      {
        calls: 200,
        memory_limit: "100MiB",
        allocators: ["glibc"],
        workloads: [
          scenario("calls", "crash-in-init", 0),
          scenario("calls", "run-away", 150),
          scenario("calls", "allocate", 0),
        ],
      },
      "--checks",
      "budget",
    ),
  async (page) => {
    await openEveryCell(page);
    assert.match(await figureOf(page, 0, "time").textContent(), /No call was timed/);
    assert.match(await figureOf(page, 2, "sizes").textContent(), /Nothing was allocated/);
    const memory = await drawnSeries(page.locator("#findings [data-chart=memory]"));
    assert.ok(highest(memory.peak) >= 100 * 2 ** 20);
    assert.equal(highest(memory["memory limit"]), 100 * 2 ** 20);
    assert.doesNotMatch(await page.locator("main").innerText(), /NaN|undefined|null|Infinity/);
  },
);
