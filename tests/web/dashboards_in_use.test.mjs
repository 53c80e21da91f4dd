// What the dashboards show and where their links lead, by Grafana's own packages over a real Prometheus.
import assert from "node:assert/strict";
import { test } from "node:test";

import { dashboards, openDashboard } from "./grafana/dashboard.mjs";
import { startPrometheus } from "./grafana/server.mjs";

const oneOf = (name, labels, label, values, chosen) =>
  values.map((value) => [name, { ...labels, [label]: value }, Number(value === chosen)]);
const verdicts = (name, labels, chosen) =>
  oneOf(name, labels, "verdict", ["pass", "fail", "inconclusive"], chosen);
const findings = (cell, kinds) =>
  ["leak", "slowdown", "regression"].map((kind) => [
    "heapsoak_finding",
    { ...cell, kind, allowed: "false" },
    Number(kinds.includes(kind)),
  ]);

function seriesOf({ kinds, ...cell }) {
  const ofLeak = [
    ["heapsoak_finding_growth_bytes_per_hour", { ...cell, kind: "leak" }, 4096],
    ["heapsoak_time_to_memory_limit_seconds", cell, 7200],
    ["heapsoak_site_growth_bytes", { ...cell, site: "0x1000" }, 2 ** 20],
    ["ALERTS", { ...cell, alertname: "HeapsoakLeak", alertstate: "firing", severity: "warning" }, 1],
  ];
  return [
    ["heapsoak_cell_up", cell, 1],
    ["heapsoak_resident_bytes", cell, 2 ** 24],
    ["heapsoak_memory_limit_bytes", cell, 2 ** 30],
    ...oneOf("heapsoak_cell_state", cell, "state", ["running", "failed"], "running"),
    ...verdicts("heapsoak_cell_verdict", cell, kinds.length > 0 ? "fail" : "pass"),
    ...findings(cell, kinds),
    ...(kinds.includes("leak") ? ofLeak : []),
  ];
}

// The names look like numbers, or mean something in an address, a query or a regular expression.
const odd = "c++ (é) a&b=50% \\d";
const cells = [
  { instance: "a:1", workload: "parse", allocator: "glibc", kinds: [] },
  { instance: "a:1", workload: "parse", allocator: "tbb", kinds: [] },
  { instance: "b:1", workload: "4096", allocator: "1.50", kinds: ["leak", "slowdown"] },
  { instance: "b:1", workload: "4096", allocator: "glibc", kinds: ["regression"] },
  { instance: "b:1", workload: odd, allocator: "glibc", kinds: ["leak"] },
];
const night = { instance: "main", workload: "nightly", allocator: "jemalloc" };

const server = await startPrometheus([
  ["heapsoak_build_info", { instance: "a:1" }, 1],
  ["heapsoak_build_info", { instance: "b:1" }, 1],
  ["heapsoak_allocator_info", { instance: "a:1", allocator: "glibc", base: "glibc" }, 1],
  ["heapsoak_allocator_info", { instance: "a:1", allocator: "tbb", base: "tbb", version: "2021.8" }, 1],
  ["heapsoak_allocator_info", { instance: "b:1", allocator: "1.50", base: "glibc", version: "2.40" }, 1],
  ...cells.flatMap(seriesOf),
  [
    "heapsoak_time_to_resource_limit_seconds",
    { instance: "b:1", workload: odd, allocator: "glibc", resource: "descriptors" },
    600,
  ],
  ...verdicts("heapsoak_night_verdict", { instance: night.instance }, "fail"),
  ...verdicts("heapsoak_night_cell_verdict", night, "fail"),
  ...findings(night, ["regression"]),
]);

const open = (address) => openDashboard(address, server);
const addressOf = (name, variables = {}) =>
  `/d/heapsoak-${name}?` +
  Object.entries(variables)
    .flatMap(([variable, values]) =>
      [values].flat().map((value) => `var-${variable}=${encodeURIComponent(value)}`),
    )
    .join("&");

// Every dashboard starts with a stat that has a value whenever its variables select a cell.
async function assertShowsACell(dashboard) {
  const frames = await dashboard.frames(dashboard.panels[0]);
  assert.ok(frames.length > 0, `${dashboard.url} is empty`);
}

const leaking = { instance: "b:1", workload: "4096", allocator: "1.50" };
const starts = [
  ["overview", {}],
  ["overview", { instance: "$__all", workload: "$__all", allocator: "$__all" }],
  ["overview", { instance: ["a:1", "b:1"], workload: ["parse", odd], allocator: ["glibc", "tbb"] }],
  ["overview", { workload: odd }],
  ["overview", { allocator: "1.50" }],
  ["cell", {}],
  ["cell", { ...leaking, workload: odd, allocator: "glibc" }],
  ["allocators", {}],
  ["allocators", { ...leaking, allocator: ["1.50", "glibc"] }],
  ["host", {}],
  ["host", { instance: "b:1", workload: odd }],
  ["nights", {}],
  ["nights", night],
];

for (const [name, variables] of starts) {
  test(`from ${name} at ${JSON.stringify(variables)}, each link shows a cell of the same data source`, async () => {
    const start = await open(addressOf(name, { datasource: "other", ...variables }));
    await assertShowsACell(start);
    const addresses = Object.values(start.links());
    assert.equal(addresses.length, dashboards.length - 1);
    for (const address of addresses) await assertShowsACell(await open(address));
    for (const address of addresses)
      assert.equal((await open(address)).chosen().datasource, "other", address);
  });
}

test("links keep what the next dashboard can take", async () => {
  const cell = { datasource: "default", instance: "b:1", workload: odd, allocator: "glibc" };
  const follow = async (name, title, variables) =>
    (await open((await open(addressOf(name, variables))).links()[title])).chosen();
  assert.deepEqual(await follow("overview", "One cell", { workload: odd }), cell);
  assert.deepEqual(await follow("overview", "One cell", { allocator: "1.50" }), { ...cell, ...leaking });
  assert.deepEqual(await follow("overview", "Allocators side by side", cell), cell);
  assert.equal((await follow("allocators", "One cell", { allocator: "tbb" })).allocator, "tbb");
  assert.deepEqual(await follow("cell", "Overview", cell), cell);
  assert.deepEqual(await follow("cell", "Allocators side by side", cell), { ...cell, allocator: "All" });
  assert.deepEqual(await follow("allocators", "Overview", cell), cell);
  assert.deepEqual(await follow("allocators", "One cell", { ...cell, allocator: "$__all" }), cell);
});

test("the time range is kept, except to and from the nights", async () => {
  for (const { uid } of dashboards) {
    for (const address of Object.values((await open(`/d/${uid}`)).links()))
      assert.equal(
        /[?&]from=now-/.test(address),
        !`${uid} ${address}`.includes("nights"),
        `${uid}: ${address}`,
      );
  }
});

test("a click on a row or a line opens its cell", async () => {
  const nameOf = ({ instance, workload, allocator }) => `${workload} on ${allocator}, ${instance}`;
  for (const [name, variables, expected] of [
    ["overview", {}, cells],
    ["host", {}, cells],
    [
      "allocators",
      { instance: "b:1", workload: "4096" },
      cells.filter(({ workload }) => workload === "4096"),
    ],
  ]) {
    const start = await open(addressOf(name, variables));
    const addresses = await Promise.all(start.panels.map((panel) => start.dataLinks(panel)));
    const reached = new Set();
    for (const address of new Set(addresses.flat())) {
      const next = await open(address);
      await assertShowsACell(next);
      if (next.json.uid === "heapsoak-cell") reached.add(nameOf(next.chosen()));
    }
    assert.deepEqual(reached, new Set(expected.map(nameOf)));
  }
});

test("tables show names as they are, and figures in their units", async () => {
  const rowsOf = async (name, title, variables = leaking) => {
    const dashboard = await open(addressOf(name, variables));
    return dashboard.rows(dashboard.panel(title));
  };
  assert.deepEqual(await rowsOf("allocators", "Versions", { instance: "a:1" }), [
    { allocator: "glibc", base: "glibc", version: "-" },
    { allocator: "tbb", base: "tbb", version: "2021.8" },
  ]);
  const expected = [
    ["allocators", "Versions", { allocator: "1.50", base: "glibc", version: "2.40" }],
    ["overview", "Verdicts", { "workload, instance": "4096, b:1", "1.50": "✕ fail" }],
    ["overview", "Findings", { ...leaking, kind: "leak", allowed: "false" }],
    ["overview", "Firing alerts", { ...leaking, alertname: "HeapsoakLeak", severity: "warning" }],
    ["overview", "Rising memory", { ...leaking, kind: "leak", "growth per hour": "4 KiB" }],
    ["overview", "Time to the memory limit", { ...leaking, "time left": "2 hours" }],
    ["overview", "Leak sites", { ...leaking, site: "0x1000", growth: "1 MiB" }],
    ["host", "Services, by time to their limit", { ...leaking, "time left": "2 hours" }],
    ["cell", "Leak sites", { site: "0x1000", growth: "1 MiB" }],
  ];
  for (const [name, title, row] of expected) assert.deepEqual((await rowsOf(name, title))[0], row, title);
  const tables = dashboards.flatMap(({ panels }) => panels).filter(({ type }) => type === "table");
  assert.equal(tables.length, expected.length, "add the new table to this test");
});

test("a host's services are all listed, with the soonest limit first", async () => {
  const dashboard = await open(addressOf("host"));
  const rows = await dashboard.rows(dashboard.panel("Services, by time to their limit"));
  assert.deepEqual(
    rows.map((row) => row["time left"]),
    ["10 mins", "2 hours", ...Array(3).fill("no limit in sight")],
  );
  assert.equal(rows[0].workload, odd);
});

async function statsOf(name, title, variables) {
  const dashboard = await open(addressOf(name, variables));
  return dashboard.stats(dashboard.panel(title));
}

test("a cell names its findings and its state, and only one that exists has none", async () => {
  assert.deepEqual(await statsOf("cell", "Findings", leaking), ["leak", "slowdown"]);
  assert.deepEqual(await statsOf("cell", "State", leaking), ["running"]);
  assert.deepEqual(await statsOf("cell", "Findings", { instance: "a:1" }), ["none"]);
  assert.deepEqual(await statsOf("cell", "Findings", { instance: "gone:1" }), ["No data"]);
});

test("no stat is blank, for a healthy daemon or for one that is gone", async () => {
  for (const { uid } of dashboards) {
    for (const instance of ["a:1", "gone:1"]) {
      const dashboard = await open(`/d/${uid}?var-instance=${instance}`);
      for (const panel of dashboard.panels.filter(({ type }) => type === "stat"))
        assert.match((await dashboard.stats(panel))[0], /\S/, `${uid}, ${instance}: ${panel.title}`);
    }
  }
});

test("the nights count no daemon's findings", async () => {
  assert.deepEqual(await statsOf("nights", "Regressions"), ["1"]);
});
