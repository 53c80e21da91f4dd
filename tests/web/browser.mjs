import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

import { buildDir, run, temporaryFolder } from "../support/project.mjs";

export const heapsoak = path.join(buildDir, "heapsoak");

// A workload that runs one scenario of tests/modules.
export function scenario(module, name, n, more) {
  return {
    name,
    module: path.join(buildDir, "test-modules", `${module}.so`),
    params: { do: name, n },
    ...more,
  };
}

export function writeConfig(config) {
  const folder = temporaryFolder();
  fs.writeFileSync(path.join(folder, "soak.yaml"), JSON.stringify(config));
  return folder;
}

export function soak(config, ...flags) {
  const folder = writeConfig(config);
  run([heapsoak, "run", "soak.yaml", "--out", "out", "--listen", "off", ...flags], {
    cwd: folder,
    statuses: [0, 1, 3],
  });
  const file = (name) => path.join(folder, "out", name);
  return {
    file,
    url: pathToFileURL(file("report.html")).href,
    report: JSON.parse(fs.readFileSync(file("report.json"), "utf8")),
  };
}

// `serve` or `run` in the background, until the test ends.
export async function startSoak(context, command, config, ...flags) {
  const cwd = writeConfig(config);
  const daemon = spawn(
    heapsoak,
    [command, "soak.yaml", "--out", "out", "--listen", "127.0.0.1:0", ...flags],
    {
      cwd,
      stdio: ["ignore", "ignore", "pipe"],
    },
  );
  context.after(() => daemon.kill());
  for await (const line of createInterface({ input: daemon.stderr })) {
    const url = line.match(/(http:\/\/127\.0\.0\.1:\d+\/)metrics/)?.[1];
    if (!url) continue;
    setImmediate(() => daemon.stderr.resume());
    const reload = (changed) => {
      fs.writeFileSync(path.join(cwd, "soak.yaml"), JSON.stringify(changed));
      daemon.kill("SIGHUP");
    };
    return { daemon, url, reload };
  }
  throw new Error("heapsoak announced no address");
}

// $CHROMIUM, or the one on the PATH. It can resolve no name, so it reaches nothing but loopback.
export function launchBrowser() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? run(["sh", "-c", "command -v chromium"]).trim(),
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--disable-quic",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}

// `complaints` collects the page's console output and errors, and its requests for anything but itself.
export async function openPage(browser, url, options) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  const complaints = [];
  page.setDefaultTimeout(60_000);
  page.on("console", (message) => {
    // Debian 13's dygraphs says this at every zoom.
    if (!/^\d+ points out of [XY] bounds/.test(message.text())) complaints.push(message.text());
  });
  page.on("pageerror", (error) => complaints.push(error.stack));
  page.on(
    "request",
    (request) => request.url().split("?")[0] === url || complaints.push(`requested ${request.url()}`),
  );
  await page.goto(url);
  if (options?.javaScriptEnabled !== false) await page.locator("#hint").waitFor();
  return { page, complaints };
}

// What the chart library holds for a figure: the known points of each series, by its name in the legend.
export function drawnSeries(figure) {
  return figure.evaluate((element) => {
    const { graph } = element;
    const rows = Array.from({ length: graph.numRows() }, (_, row) => row);
    const entries = [...element.querySelectorAll(".legend button")].map((entry, index) => {
      const points = rows.map((row) => ({
        x: graph.getValue(row, 0),
        value: graph.getValue(row, index + 1),
      }));
      const known = points.filter(({ value }) => value !== null);
      return [entry.childNodes[1].textContent, known.map(({ x, value }) => ({ x, y: value[1] ?? value }))];
    });
    return Object.fromEntries(entries);
  });
}

export async function openEveryCell(page) {
  await page.evaluate(() => document.querySelectorAll("details").forEach((details) => (details.open = true)));
  await page.waitForFunction(() => document.querySelector("figure:empty") === null);
}

// Where a chart's x is on the screen.
export async function pointOn(figure, x) {
  await figure.scrollIntoViewIfNeeded();
  const box = await figure.locator(".plot").boundingBox();
  return [
    box.x + (await figure.evaluate(({ graph }, at) => graph.toDomXCoord(at), x)),
    box.y + box.height / 2,
  ];
}
