// The page that a soak answers with at /.
import assert from "node:assert/strict";
import { once } from "node:events";
import { after, test } from "node:test";

import { launchBrowser, openPage, scenario, startSoak } from "./browser.mjs";

const browser = await launchBrowser();
after(() => browser.close());

const steady = scenario("calls", "allocate", 3, { name: "steady", rate: 200 });
const leak = scenario("heaps", "leak", 1000, { rate: 1000 });
const figureOf = (page, cell) => page.locator(".cell", { hasText: cell }).locator("[data-chart=memory]");
const rangesOf = (figure) => figure.evaluate(({ graph }) => [graph.xAxisRange(), graph.yAxisRange()]);
const topOf = async (figure) => (await figure.locator(".plot").boundingBox()).y;

async function nextRefresh(page) {
  const before = await page.locator("#status").textContent();
  await page.waitForFunction((text) => document.getElementById("status").textContent !== text, before);
}

async function drag(page, figure, [fromX, fromY], [toX, toY], whileHeld) {
  const { x, y, width, height } = await figure.locator(".plot").boundingBox();
  await page.mouse.move(x + fromX * width, y + fromY * height);
  await page.mouse.down();
  await whileHeld?.();
  await page.mouse.move(x + toX * width, y + toY * height, { steps: 3 });
  await page.mouse.up();
}

for (const pointer of ["on", "off"]) {
  test(`with the pointer ${pointer} a chart, a new cell and its finding move nothing that the reader has`, async (context) => {
    const { url, reload } = await startSoak(context, "serve", { allocators: ["glibc"], workloads: [steady] });
    const { page, complaints } = await openPage(browser, url);
    context.after(() => page.close());
    const figure = figureOf(page, "steady on glibc");
    await figure.locator(".plot").waitFor();
    await figure.evaluate((element) => element.scrollIntoView());
    await drag(page, figure, [0.4, 0.5], [0.7, 0.5]);
    await drag(page, figure, [0.5, 0.1], [0.5, 0.5]);
    assert.ok(await figure.evaluate(({ graph }) => graph.isZoomed("x") && graph.isZoomed("y")));
    const entry = figure.locator("button", { hasText: /^peak/ });
    await entry.click();
    await page.evaluate(() => getSelection().selectAllChildren(document.querySelector(".cell dt")));
    await (pointer === "on" ? figure.locator(".plot").hover() : page.mouse.move(1, 1));
    const [top, ranges] = [await topOf(figure), await rangesOf(figure)];

    reload({ allocators: ["glibc"], workloads: [leak, steady] });
    await page.locator("header", { hasText: "leak leaks memory" }).waitFor();
    await nextRefresh(page);
    assert.match(await page.locator("#status").textContent(), /^live, as of .*: fail$/);
    assert.ok(
      Math.abs((await topOf(figure)) - top) < 2,
      `it was at ${top}, and is at ${await topOf(figure)}`,
    );
    assert.deepEqual(await rangesOf(figure), ranges);
    assert.deepEqual(await figure.evaluate(({ graph }) => graph.visibility().slice(0, 2)), [false, true]);
    assert.ok(await entry.evaluate((element) => element === document.activeElement));
    assert.equal(await page.evaluate(() => String(getSelection())), "calls");
    const other = figureOf(page, "leak on glibc");
    assert.ok(await other.evaluate(({ graph }) => graph.visibility().every(Boolean) && !graph.isZoomed("y")));
    assert.deepEqual(complaints, []);
  });
}

test("a chart stands still while it is dragged over, and goes on afterwards", async (context) => {
  const { url } = await startSoak(context, "serve", { allocators: ["glibc"], workloads: [steady] });
  const { page } = await openPage(browser, url);
  context.after(() => page.close());
  const figure = figureOf(page, "steady on glibc");
  await figure.locator(".plot").waitFor();
  await figure.evaluate((element) => element.scrollIntoView());
  const lastSample = () => figure.evaluate(({ graph }) => graph.getValue(graph.numRows() - 1, 0));
  let held;
  await drag(page, figure, [0.5, 0.1], [0.5, 0.5], async () => {
    held = await lastSample();
    // The second is only asked for once the first has been dealt with.
    for (let answers = 0; answers < 2; answers++) await page.waitForResponse(url);
    assert.equal(await lastSample(), held);
  });
  assert.ok(await figure.evaluate(({ graph }) => graph.isZoomed("y")));
  await nextRefresh(page);
  assert.ok((await lastSample()) > held);
});

test("its charts grow, and on a narrow screen it says in full when it is stale", async (context) => {
  const { url, daemon } = await startSoak(context, "serve", { allocators: ["glibc"], workloads: [steady] });
  const { page } = await openPage(browser, url, { viewport: { width: 390, height: 700 } });
  const figure = figureOf(page, "steady on glibc");
  await figure.locator(".plot").scrollIntoViewIfNeeded();
  const top = await topOf(figure);
  const { x, y, width } = await page.getByText("By call").boundingBox();
  await page.mouse.click(x + width - 4, y + 8);
  assert.ok(await page.getByLabel("By call").isChecked());
  assert.ok(Math.abs((await topOf(figure)) - top) < 2);
  const [[, calls]] = await rangesOf(figure);
  await page.waitForFunction(
    (before) => document.querySelector("[data-chart=memory]").graph.xAxisRange()[1] > before,
    calls,
  );

  daemon.kill("SIGKILL");
  await once(daemon, "exit");
  const status = page.getByText("heapsoak no longer answers");
  assert.ok(
    await status.evaluate(
      (it) => it.scrollWidth <= it.clientWidth && it.getBoundingClientRect().right <= 390,
    ),
  );
});

test("it shows how a run has ended", async (context) => {
  const { url, daemon } = await startSoak(
    context,
    "run",
    { allocators: ["glibc"], workloads: [steady] },
    "--duration",
    "1h",
  );
  const { page } = await openPage(browser, url);
  await nextRefresh(page);
  daemon.kill();
  await page.getByText("The run has ended: inconclusive").waitFor();
  assert.match(await page.locator(".tally").textContent(), /interrupted after/);
});

test("a daemon that is stopped leaves its report", async (context) => {
  const { url, daemon } = await startSoak(context, "serve", { allocators: ["glibc"], workloads: [steady] });
  const { page } = await openPage(browser, url);
  await nextRefresh(page);
  daemon.kill();
  await page.getByText("The run has ended").waitFor();
  assert.match(await page.locator(".tally").textContent(), /stopped after/);
});
