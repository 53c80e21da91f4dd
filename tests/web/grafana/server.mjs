// A real Prometheus on loopback that holds given series, and has held them for some minutes.
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

import { run, temporaryFolder } from "../../support/project.mjs";

const now = 1_700_000_000;

function openMetrics(series) {
  const lines = series.flatMap(([name, labels, value]) => {
    const pairs = Object.entries(labels).map(([label, text]) => `${label}=${JSON.stringify(text)}`);
    return [120, 60, 0].map((age) => `${name}{${pairs}} ${value} ${now - age}\n`);
  });
  return `${lines.join("")}# EOF\n`;
}

function addressOnceReady(server) {
  return new Promise((resolve, reject) => {
    let log = "";
    server.on("error", reject).on("exit", () => reject(new Error(log)));
    server.stderr.on("data", (chunk) => {
      log += chunk;
      const address = log.match(/Listening on.*address=(127\.0\.0\.1:\d+)\s/)?.[1];
      if (address && log.includes("ready to receive web requests")) resolve(address);
    });
  });
}

// Each series is [name, labels, value].
export async function startPrometheus(series) {
  const folder = temporaryFolder();
  fs.writeFileSync(path.join(folder, "series"), openMetrics(series));
  fs.writeFileSync(path.join(folder, "prometheus.yml"), "");
  run(["promtool", "tsdb", "create-blocks-from", "openmetrics", "series", "data"], { cwd: folder });
  // It ends with this process, even if that is killed.
  const server = spawn(
    "setpriv",
    [
      "--pdeathsig=KILL",
      "prometheus",
      "--config.file=prometheus.yml",
      "--storage.tsdb.path=data",
      "--web.listen-address=127.0.0.1:0",
    ],
    { cwd: folder, stdio: ["ignore", "ignore", "pipe"] },
  );
  const address = await addressOnceReady(server);
  server.unref();
  server.stderr.unref();
  process.prependListener("exit", () => server.kill("SIGKILL"));

  async function ask(route, parameters) {
    const response = await fetch(`http://${address}/api/v1/${route}?${new URLSearchParams(parameters)}`);
    const { data, error } = await response.json();
    if (error) throw new Error(`${error}: ${JSON.stringify(parameters)}`);
    return data;
  }

  return {
    query: async (query) => (await ask("query", { query, time: now })).result,
    labelValues: (label, selector) => ask(`label/${label}/values`, { "match[]": selector }),
  };
}
