// The container files, as far as they can be checked with no container engine.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import YAML from "yaml";

import {
  buildDir,
  filesIn,
  inSource,
  readText,
  readYaml,
  run,
  temporaryFolder,
} from "../support/project.mjs";

const { services } = YAML.parse(run(["docker-compose", "--file", "deploy/compose.yaml", "config"]));
const dockerfile = readText("deploy/Dockerfile");

// Compose 1 prints mounts and ports as text, and later versions as objects.
const mountsOf = (service) =>
  service.volumes.map((each) => (each.source ? [each.source, each.target] : each.split(":")));
const portsOf = (service) =>
  service.ports.map((each) =>
    (each.target ? [each.host_ip, each.published, each.target] : each.replace("/tcp", "").split(":")).map(
      String,
    ),
  );

// The file of the project that a container sees at a path.
function mounted(service, inside) {
  const [source, target] = mountsOf(service).find((mount) => `${inside}/`.startsWith(`${mount[1]}/`)) ?? [];
  assert.ok(source && fs.existsSync(source + inside.slice(target.length)), `nothing is at ${inside}`);
  return source + inside.slice(target.length);
}

const configOf = (service) =>
  mounted(service, service.command.find((word) => word.startsWith("--config.file=")).split("=")[1]);
const addressOf = (name) => `${name}:${portsOf(services[name])[0][2]}`;

test("every port is published on loopback only", () => {
  assert.deepEqual(Object.keys(services).sort(), ["alertmanager", "grafana", "heapsoak", "prometheus"]);
  for (const service of Object.values(services)) {
    assert.equal(service.network_mode, undefined);
    assert.deepEqual(
      portsOf(service).map(([host]) => host),
      ["127.0.0.1"],
    );
  }
});

test("the services find their files and each other", () => {
  assert.equal(configOf(services.alertmanager), inSource("deploy/alertmanager/alertmanager.yml"));
  const prometheus = readYaml(configOf(services.prometheus));
  assert.deepEqual(prometheus.scrape_configs[0].static_configs[0].targets, [addressOf("heapsoak")]);
  assert.deepEqual(prometheus.alerting.alertmanagers[0].static_configs[0].targets, [
    addressOf("alertmanager"),
  ]);

  const provisioned = (kind) =>
    readYaml(mounted(services.grafana, `/etc/grafana/provisioning/${kind}/heapsoak.yml`));
  const [source] = provisioned("datasources").datasources;
  assert.equal(source.url, `http://${addressOf("prometheus")}`);
  assert.equal(source.jsonData.timeInterval, prometheus.global.scrape_interval);
  assert.equal(
    mounted(services.grafana, provisioned("dashboards").providers[0].options.path),
    inSource("dashboards"),
  );
  mounted(services.grafana, services.grafana.environment.GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH);
});

test("the image has one tag, which is the program's version", () => {
  const files = ["deploy/Dockerfile", "deploy/compose.yaml", ...filesIn("deploy/kubernetes")];
  const tags = files.map((file) => readText(file).match(/(?:image:|-t) heapsoak:?(\S*)/)[1]);
  assert.deepEqual(
    new Set(tags),
    new Set(run([path.join(buildDir, "heapsoak"), "--version"]).match(/\d+\.\d+\.\d+/)),
  );
});

test("the sources that the image copies are enough to configure the build", () => {
  const folder = temporaryFolder();
  const admitted = readText("deploy/Dockerfile.dockerignore").split("\n");
  for (const source of [...dockerfile.matchAll(/^COPY (?!--)(.*) \S+$/gm)].flatMap((match) =>
    match[1].split(" "),
  )) {
    assert.ok(admitted.includes(`!${source.split("/")[0]}`), `${source} is not in the build's context`);
    fs.cpSync(inSource(source), path.join(folder, source), { recursive: true });
  }
  run(["cmake", "-S", folder, "-B", path.join(folder, "build")]);
});

test("what the image installs runs its config, and links only what its packages have", () => {
  const prefix = temporaryFolder();
  run(["cmake", "--install", buildDir, "--prefix", prefix]);
  const config = mounted(services.heapsoak, services.heapsoak.command[1]);
  run(
    [
      path.join(prefix, "bin/heapsoak"),
      "run",
      config,
      "--calls",
      "20",
      "--checks",
      "budget",
      "--allocators",
      "glibc",
      "--listen",
      "off",
    ],
    { cwd: prefix },
  );

  const runtime = run(["deploy/dependencies.sh", "--list", "runtime"]).trim().split("\n");
  assert.ok(runtime.includes("ca-certificates"));
  const files = run(["dpkg", "--listfiles", "libc6", "libgcc-s1", "libstdc++6", ...runtime]);
  const programs = run(["find", prefix, "-type", "f", "-not", "-name", "*.h"]).trim().split("\n");
  const needed = [
    ...run(["readelf", "--dynamic", ...programs], { statuses: [0, 1] }).matchAll(/NEEDED.*\[(.*)\]/g),
  ];
  assert.ok(needed.length > 0);
  for (const [, library] of needed) assert.ok(files.includes(`/${library}\n`), `[runtime] lacks ${library}`);
});
