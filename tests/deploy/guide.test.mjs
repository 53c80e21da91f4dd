// Follows docs/guide.md: saves its files and runs its commands, in order, with shorter times and free ports.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";

import { buildDir, inSource, readText, run, temporaryFolder } from "../support/project.mjs";

const blocks = [...readText("docs/guide.md").matchAll(/^```(\w+)\n([^]*?)^```/gm)].map(([, , text]) => text);
const scratch = temporaryFolder();
let cwd = path.join(scratch, "source");
/** @type {NodeJS.ProcessEnv} */
const env = { ...process.env, TMPDIR: scratch, no_proxy: "127.0.0.1", NO_PROXY: "127.0.0.1" };

/**
 * The guide's next block, which must hold `words`.
 * @param {string} words
 */
function nextBlock(words) {
  const block = blocks.shift() ?? "";
  assert.ok(block.includes(words), `The guide's next block lacks "${words}":\n${block}`);
  return block;
}

/**
 * Gives a command another length, and keeps it off the default port.
 * @param {string} block
 * @param {string} length
 */
const shortened = (block, length) => block.replace(/--(duration|calls) \S+/, `${length} --listen off`);

/**
 * @param {string} script
 * @param {number[]} statuses
 */
const shell = (script, statuses = [0]) => run(["bash", "-ec", script], { statuses, cwd, env });

/** @param {string} name */
const saveNextBlock = (name) => fs.writeFileSync(path.join(cwd, name), nextBlock(` ${name}\n`));

/** @param {string} folder */
const reportIn = (folder) => JSON.parse(readText(path.join(cwd, folder, "report.json")));

/** @param {{findings: {kind: string}[]}} cell */
const kindsOf = (cell) => cell.findings.map(({ kind }) => kind);

/** @param {{frames: string[]}} site */
const isTheBug = (site) => site.frames.some((frame) => frame.includes("codec.c:6"));

/**
 * @param {() => boolean} holds
 * @param {string} what
 */
async function eventually(holds, what) {
  for (const end = Date.now() + 90_000; !holds(); await pause(250)) assert.ok(Date.now() < end, what);
}

/** @param {number} count */
async function freePorts(count) {
  const servers = Array.from({ length: count }, () => net.createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => /** @type {net.AddressInfo} */ (server.address()).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

// A copy of what the guide uses of a checkout, in which Prometheus waits for seconds instead of minutes.
function makeImpatientCheckout() {
  for (const folder of ["config", "deploy"])
    fs.cpSync(inSource(folder), path.join(cwd, folder), { recursive: true });
  fs.symlinkSync(path.resolve(buildDir), path.join(cwd, "build"));
  for (const name of ["prometheus.yml", "rules.yml"]) {
    const file = path.join(cwd, "deploy/prometheus", name);
    fs.writeFileSync(file, readText(file).replace(/\b(for|\w+_interval): \d+[sm]$/gm, "$1: 1s"));
  }
}

test("setting up", () => {
  makeImpatientCheckout();
  [cwd, env.SRC, env.PATH] = shell(`${nextBlock("export")}printf '%s\\n' "$PWD" "$SRC" "$PATH"`).split("\n");
  assert.equal(shell("command -v heapsoak"), `${env.SRC}/build/heapsoak\n`);
});

test("soak a whole program", () => {
  // Seconds may be too few for a pass.
  shell(shortened(nextBlock("heapsoak exec"), "--duration 6s"), [0, 3]);
  const { cells } = reportIn("redis");
  assert.deepEqual(
    cells.map(({ allocator, state }) => `${allocator} ${state}`),
    ["glibc finished", "jemalloc finished"],
  );
  for (const cell of cells) assert.ok(cell.allocations > 0 && cell.program.load_starts > 0);
  assert.ok(fs.existsSync(path.join(cwd, "redis/report.html")));
});

test("soak a library", () => {
  saveNextBlock("codec.c");
  saveNextBlock("soak.yaml");
  shell(shortened(nextBlock("heapsoak run"), "--calls 1000"));
  assert.deepEqual(
    reportIn("first").cells.map((cell) => [cell.verdict, cell.allocations_per_call]),
    Array(3).fill(["pass", 1]),
  );
});

test("gate the nights", () => {
  shell(shortened(nextBlock("--history"), "--calls 1000"));

  const gate = shortened(nextBlock("--no-store"), "$&");
  shell(gate, [1]);
  for (const { findings } of reportIn("gate").cells)
    assert.ok(findings.some(({ kind, sites }) => kind === "regression" && sites?.some(isTheBug)));

  shell(shortened(nextBlock("--history"), "--calls 1000"), [1]);
  for (const cell of reportIn("nights/latest").cells)
    for (const kind of ["leak", "regression"]) assert.ok(kindsOf(cell).includes(kind), kind);
  for (const file of ["junit.xml", "report.md"])
    assert.ok(fs.existsSync(path.join(cwd, "nights/latest", file)));

  shell(nextBlock("heapsoak accept"));
  shell(`rm -r gate\n${gate}`);
});

test("run the daemon, with alerts", async () => {
  const [heapsoak, prometheus, alertmanager] = await freePorts(3);
  const ports = { 19743: heapsoak, 9090: prometheus, 9093: alertmanager };
  const [start, query, alerts] = ["monitor.sh", "promtool", "amtool"].map((words) =>
    nextBlock(words).replace(/\b(19743|9090|9093)\b/g, (port) => ports[port]),
  );
  const stack = spawn("bash", ["-c", `exec ${start}`], { cwd, env, stdio: ["ignore", "ignore", "inherit"] });
  const ended = once(stack, "exit");
  /**
   * @param {string} block
   * @param {string} label
   */
  const shows = (block, label) => {
    assert.equal(stack.exitCode, null, "monitor.sh has ended");
    return shell(block, [0, 1]).includes(label);
  };
  try {
    await eventually(() => shows(query, 'kind="leak"'), "Prometheus has no leak");
    await eventually(() => shows(alerts, "HeapsoakLeak"), "Alertmanager has no leak");
  } finally {
    stack.kill("SIGINT");
    await ended;
  }
  assert.equal(stack.exitCode, 0);
  assert.equal(reportIn("heapsoak-runs/monitor/soak").state, "stopped");
});

test("explain names the line", () => {
  shell(shortened(nextBlock("heapsoak explain"), "--duration 6s"), [1]);
  const [first] = reportIn("explained").explanations[0].leaks;
  assert.ok(isTheBug(first) && first.lost_bytes > 0, JSON.stringify(first));
});

test("tune tries settings", () => {
  // A proof takes longer than this, so `too_short` is right too.
  shell(shortened(nextBlock("heapsoak tune"), "--duration 6s"), [0, 3]);
  const [tuning] = reportIn("tuned").tunings;
  assert.equal(tuning.workload, "aligned-churn");
  assert.ok(tuning.trials.length > 0);
});

test("watch reads a running process", () => {
  const service = spawn("sleep", ["200"], { stdio: "ignore" });
  try {
    env.PID = String(service.pid);
    shell(shortened(nextBlock("heapsoak watch"), "--duration 2s"), [0, 3]);
  } finally {
    service.kill();
  }
  assert.ok(reportIn("watched").cells[0].resident_bytes > 0);
});

test("the rules behind a verdict are listed", () => {
  const why = shell(nextBlock("--why"), [1]);
  const { decisions } = reportIn("nights/latest").cells[0];
  assert.ok(decisions.some(({ rule, outcome }) => rule === "leak" && outcome === "fail"));
  for (const { rule } of decisions) assert.ok(why.includes(rule), rule);
});

test("no block of the guide was left out", () => assert.deepEqual(blocks, []));
