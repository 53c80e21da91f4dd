// What the pages show beside a regression or a crash.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { run, temporaryFolder } from "../support/project.mjs";
import { drawnSeries, heapsoak, launchBrowser, openPage, writeConfig } from "./browser.mjs";

const browser = await launchBrowser();
after(() => browser.close());

function buildModule(cwd, body) {
  fs.writeFileSync(path.join(cwd, "m.c"), `#include <dlfcn.h>\n#include <stdlib.h>\n${body}`);
  run(["cc", "-shared", "-fPIC", "-g", "-fno-builtin", "m.c", "-o", "m.so"], { cwd });
}

async function pageOf(cwd, status, line) {
  fs.rmSync(path.join(cwd, "out"), { recursive: true, force: true });
  run([heapsoak, ...line.split(" "), "soak.yaml", "--calls", "500", "--out", "out"], {
    cwd,
    statuses: [status],
  });
  const url = pathToFileURL(path.join(cwd, "out/report.html")).href;
  return (await openPage(browser, url, { javaScriptEnabled: line.startsWith("run") })).page;
}

test("a night has its table, and a chart on which a small rise in bytes shows", async () => {
  const cwd = writeConfig({ allocators: ["glibc"], workloads: [{ name: "m", module: "m.so" }] });
  const night = (bytes, status) => {
    buildModule(cwd, `int heapsoak_call(void) { free(malloc(${bytes})); return 0; }`);
    return pageOf(cwd, status, "run --listen off --checks regression --no-rerun --history nights");
  };
  await night(10240, 0);
  const page = await night(11776, 1);
  assert.match(await page.locator("#baseline tr.fail").textContent(), /10.0 KiB -> 11.5 KiB/);
  const [{ nights }] = JSON.parse(await page.locator("#chart-data").textContent());
  assert.ok(nights[0].isBaseline);
  const figure = page.locator("#findings figure");
  assert.deepEqual(
    (await drawnSeries(figure)).requested.map(({ y }) => y),
    [10240, 11776],
  );
  const pixels = await figure.evaluate(({ graph }) => graph.toDomYCoord(10240) - graph.toDomYCoord(11776));
  assert.ok(pixels > 100, `${pixels}`);
});

test("each allocator's own crash has its stack, in a comparison too", async () => {
  const cwd = writeConfig({ allocators: ["glibc", "jemalloc"], workloads: [{ name: "m", module: "m.so" }] });
  buildModule(
    cwd,
    `void one_way(void) { abort(); }
    void other_way(void) { abort(); }
    int heapsoak_call(void) { static int calls; if (++calls > 5) dlsym(0, "mallctl") ? one_way() : other_way(); return 0; }`,
  );
  for (const line of ["run --listen off", "compare"]) {
    const text = await (await pageOf(cwd, 1, line)).locator("#findings").innerText();
    assert.ok(text.includes("one_way (m.c:3)") && text.includes("other_way (m.c:4)"), text);
  }
});

test("a watched process has a table of where its memory is, and no chart of times", async (context) => {
  const cwd = temporaryFolder();
  const sleeper = spawn("sleep", ["60"]);
  context.after(() => sleeper.kill());
  run([heapsoak, "watch", `${sleeper.pid}`, "--duration", "2s", "--listen", "off", "--out", "out"], {
    cwd,
    statuses: [0, 3],
  });
  const { page } = await openPage(browser, pathToFileURL(path.join(cwd, "out/report.html")).href);
  assert.match(await page.locator("[data-key=where]").innerText(), /stacks\s+\d/);
  const charts = await page.locator("figure").evaluateAll((all) => all.map(({ dataset }) => dataset.chart));
  assert.deepEqual(charts, ["memory", "account", "parts", "resources"]);
});
