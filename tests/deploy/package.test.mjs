// The Debian package and an installed tree, outside the checkout, and the CI examples on a project that uses them.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import YAML from "yaml";

import { buildDir, inSource, readText, readYaml, run, temporaryFolder } from "../support/project.mjs";

const folder = temporaryFolder();
run(["cpack", "-G", "DEB", "--config", path.join(buildDir, "CPackConfig.cmake"), "-B", folder], {
  cwd: folder,
});
const deb = path.join(
  folder,
  fs.readdirSync(folder).find((name) => name.endsWith(".deb")),
);
run(["dpkg-deb", "--extract", deb, path.join(folder, "un packed")]);
const prefix = path.join(folder, "un packed/usr");
const env = { ...process.env, PATH: `${prefix}/bin:${process.env.PATH}`, SOAK_TIME: "3s" };

function newProject() {
  const project = temporaryFolder();
  fs.cpSync(inSource("tests/deploy/project"), project, { recursive: true });
  fs.mkdirSync(path.join(project, "corpus"));
  fs.writeFileSync(path.join(project, "corpus/a"), "text");
  fs.writeFileSync(
    path.join(project, "soak.yaml"),
    "duration: 3s\nallocators: [glibc]\nworkloads: [{name: codec, module: build/codec_soak.so, tolerance: {time: 900%}}]",
  );
  return project;
}

function setAllocations(project, count) {
  const source = readText("tests/deploy/project/codec.c").replace("ALLOCATIONS 3", `ALLOCATIONS ${count}`);
  fs.writeFileSync(path.join(project, "codec.c"), source);
}

function filesTouchedBy(program) {
  const trace = path.join(temporaryFolder(), "trace");
  const config = path.join(path.dirname(program), "../share/heapsoak/config/nightly.yaml");
  const flags = "--checks budget --calls 3 --listen off --allocators glibc,jemalloc".split(" ");
  run(["strace", "--follow-forks", "--trace=%file", "--output", trace, program, "run", config, ...flags], {
    cwd: folder,
  });
  return fs.readFileSync(trace, "utf8");
}

test("the package names its dependencies, and holds what a user needs", () => {
  const depends = run(["dpkg-deb", "--field", deb, "Depends"]);
  for (const name of ["libc6", "libsqlite3-0", "libyaml-cpp", "libdw1", "libcurl4", "zlib1g"])
    assert.ok(depends.includes(name), name);
  assert.doesNotMatch(depends, /jemalloc|-dev/);
  for (const file of [
    "include/heapsoak/workload.h",
    "lib/systemd/system/heapsoak.service",
    "lib/systemd/system/heapsoak-nightly.timer",
    "share/heapsoak/config/cases/pinned-top.yaml",
    "share/heapsoak/dashboards/nights.json",
    "share/heapsoak/deploy/prometheus/rules.yml",
  ])
    assert.ok(fs.existsSync(path.join(prefix, file)), file);
});

test("it and a tree that was moved run the built-ins, and touch nothing of the build", () => {
  run(["cmake", "--install", buildDir, "--prefix", path.join(folder, "first")]);
  fs.renameSync(path.join(folder, "first"), path.join(folder, "moved"));
  for (const tree of [prefix, path.join(folder, "moved")]) {
    const touched = filesTouchedBy(path.join(tree, "bin/heapsoak"));
    assert.ok(touched.includes(`${tree}/lib/heapsoak/workloads/parser.so`));
    assert.ok(!touched.includes(path.resolve(buildDir)));
  }
});

test("it records a program and replays it", () => {
  const cwd = temporaryFolder();
  run(["heapsoak", "record", "-o", "ls.trace", "--", "ls", "-R", prefix], { cwd, env });
  fs.writeFileSync(path.join(cwd, "soak.yaml"), "workloads: [{name: ls, trace: ls.trace}]");
  const replay = "heapsoak run soak.yaml --checks budget --calls 200 --listen off --allocators glibc";
  assert.match(run(replay.split(" "), { cwd, env }), /laps of ls\.trace/);
});

test("find_package gives a workload whose budget is a test", () => {
  const cwd = newProject();
  const ctest = (status) => {
    run(["sh", "-c", "cmake -S . -B build && cmake --build build"], { cwd, env });
    return run(["ctest", "--test-dir", "build", "--output-on-failure", "--no-tests=error"], {
      cwd,
      statuses: [status],
    });
  };
  ctest(0);
  setAllocations(cwd, 4);
  assert.match(ctest(8), /allocations_per_call is 4, over its budget of 3/);
});

// Building all of heapsoak again takes minutes, which tests/bench/from_clone.sh spends.
test("FetchContent gives the same workload and test", () => {
  const cwd = newProject();
  const commit = run(["git", "rev-parse", "HEAD"]).trim();
  const source = [`-DHEAPSOAK_URL=file://${inSource(".")}`, `-DHEAPSOAK_COMMIT=${commit}`];
  run(["cmake", "-S", ".", "-B", "build", "-G", "Unix Makefiles", ...source], { cwd });
  run(["make", "-j1", "-C", "build", "codec", "codec_soak/fast"], { cwd });
  const fetched = path.join(cwd, "build/_deps/heapsoak-build/heapsoak");
  fs.symlinkSync(path.join(prefix, "bin/heapsoak"), fetched);
  assert.match(
    run(["ctest", "--test-dir", "build", "--no-tests=error"], { cwd }),
    /heapsoak.codec_soak .*Passed/,
  );
  assert.match(
    fs.readFileSync(path.join(cwd, "build/CMakeCache.txt"), "utf8"),
    /^CMAKE_BUILD_TYPE:STRING=$/m,
  );
});

// Each job's shell steps, but for installing. `always` ones run after a failure too.
const { jobs: github, env: githubVariables } = readYaml("deploy/ci/github.yml");
const gitlab = readYaml("deploy/ci/gitlab.yml");
const ofGithub = ({ steps }) =>
  steps
    .filter((step) => step.run && step.name !== "Install")
    .map((step) => ({
      line: step.run,
      always: step.if === "always()",
      onFailure: step.if?.startsWith("failure()"),
    }));
const ofGitlab = ({ script, after_script = [] }) => [
  ...script.map((line) => ({ line })),
  ...after_script.map((line) => ({ line, always: true })),
];
const services = {
  GitHub: [github.nightly, github["pull-request"], github.accept].map(ofGithub),
  GitLab: ["nightly", "merge-request", "accept"].map((name) => ofGitlab(gitlab[`heapsoak-${name}`])),
};

services.GitLab[0].push(...ofGitlab(gitlab["heapsoak-bisect"]).map((step) => ({ ...step, onFailure: true })));
const variablesOf = { GitHub: githubVariables, GitLab: gitlab[".heapsoak"].variables };
const summaryOf = { GitHub: "summary", GitLab: gitlab["heapsoak-bisect"].artifacts.reports.junit };

for (const [service, [nightly, request, accept]] of Object.entries(services)) {
  test(`${service}'s jobs pass, regress, bisect, accept and pass`, () => {
    const cwd = newProject();
    const commit = (subject) => {
      const identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"];
      run(["git", ...identity, "commit", "--quiet", "--all", "--allow-empty", "--message", subject], { cwd });
    };
    run(["sh", "-c", "git init --quiet && git add ."], { cwd });
    commit("Begin");
    const history = () => run(["ls", "-R", "heapsoak-history"], { cwd });
    const expect = (steps, status, pattern) => {
      // Only the history outlives a job.
      for (const name of ["build", "night", "gate"])
        fs.rmSync(path.join(cwd, name), { recursive: true, force: true });
      const outcome = { status: 0, output: "" };
      for (const { line, always, onFailure } of steps) {
        if (!always && (outcome.status !== 0) !== Boolean(onFailure)) continue;
        const step = spawnSync("sh", ["-ec", line], {
          cwd,
          env: { ...variablesOf[service], ...env, GITHUB_STEP_SUMMARY: "summary" },
          encoding: "utf8",
        });
        outcome.output += step.stdout + step.stderr;
        if (always) assert.equal(step.status, 0, step.stderr);
        outcome.status ||= step.status;
      }
      assert.equal(outcome.status, status, outcome.output);
      assert.match(outcome.output, pattern);
    };
    expect(request, 2, /holds no run that passed/);
    expect(nightly, 0, /no baseline yet/);
    const before = history();
    setAllocations(cwd, 4);
    commit("Allocate more");
    commit("Go on");
    expect(request, 1, /allocations_per_call is 4, up from 3/);
    assert.equal(history(), before);
    expect(nightly, 1, /1 more than in the baseline\.\n +in +decode \(codec.c:8\)/);
    assert.match(
      fs.readFileSync(path.join(cwd, summaryOf[service]), "utf8"),
      /Commit \w+ brought in .*Allocate more/,
    );
    expect(accept, 0, /is now the baseline/);
    expect(request, 0, /Against the baseline/);
    expect(nightly, 0, /Against the baseline/);
  });
}

test("the script of the Kubernetes job merges its shards, and names a lost one", () => {
  const [, cronJob] = YAML.parseAllDocuments(readText("deploy/kubernetes/nightly.yaml")).map((each) =>
    each.toJS(),
  );
  const { completions, template } = cronJob.spec.jobTemplate.spec;
  const [{ command, env: variables }] = template.spec.containers;
  const cwd = temporaryFolder();
  fs.writeFileSync(
    path.join(cwd, "c.yaml"),
    "calls: 3000\nallocators: [glibc]\nworkloads: [{name: a, builtin: compute}, {name: b, builtin: compute}]",
  );
  const given = Object.fromEntries(variables.map(({ name, value }) => [name, value]));
  const pod = (index, status, more) =>
    run(command, {
      cwd,
      statuses: [status],
      env: {
        ...env,
        ...given,
        CONFIG: "c.yaml",
        NIGHT: "n",
        PATIENCE_SECONDS: "0",
        JOB_COMPLETION_INDEX: String(index),
        ...more,
      },
    });
  for (let index = 1; index < completions - 1; index++) pod(index, 0);
  assert.match(pod(completions - 1, 3), /Shard 0\/4 is missing, and with it a/);
  // A shard whose container was killed has given signs of life, and no sign of its end.
  fs.writeFileSync(path.join(cwd, "n/alive-0"), "7");
  assert.match(
    pod(completions - 1, 3, { PATIENCE_SECONDS: "39600", SILENCE_SECONDS: "2" }),
    /Shard 0\/4 is missing/,
  );
  pod(0, 0);
  assert.match(pod(completions - 1, 0), /of 2 cells, 2 passed/);
});
