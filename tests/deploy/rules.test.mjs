// deploy/prometheus/rules.yml under promtool, and what every alert must have.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { filesIn, readText, readYaml, run, temporaryFolder } from "../support/project.mjs";

const rules = readYaml("deploy/prometheus/rules.yml").groups.flatMap((group) => group.rules);
const caseFiles = filesIn("tests/deploy/rules");

for (const file of caseFiles) test(path.basename(file), () => void run(["promtool", "test", "rules", file]));

test("every alert has a severity, a wait, a summary, a runbook, and cases that fire and do not", () => {
  const cases = caseFiles
    .flatMap((file) => readYaml(file).tests)
    .flatMap((each) => each.alert_rule_test ?? []);
  const runbook = readText("docs/alerts.md");
  for (const { alert, labels, annotations, for: wait } of rules.filter((rule) => rule.alert)) {
    assert.ok(
      ["critical", "warning", "info"].includes(labels.severity) && wait && annotations.summary,
      alert,
    );
    assert.equal(annotations.runbook, `docs/alerts.md#${alert.toLowerCase()}`);
    assert.ok(runbook.includes(`\n### ${alert}\n`), `${alert} has no runbook`);
    assert.ok(
      runbook.includes(`(#${alert.toLowerCase()}) | ${labels.severity} | ${wait} |`),
      `${alert} is not in the table`,
    );
    const outcomes = cases
      .filter(({ alertname }) => alertname === alert)
      .map((each) => each.exp_alerts.length > 0);
    assert.deepEqual(new Set(outcomes), new Set([true, false]), alert);
  }
});

test("one line sets the start of every runbook_url", () => {
  const { url } = rules.find(({ record }) => record === "heapsoak:runbook:info").labels;
  assert.match(new URL(url).pathname, /\/docs\/alerts\.md$/);
  const elsewhere = "https://wiki.example/soak?page=alerts";
  const folder = temporaryFolder();
  const changedRules = path.join(folder, "rules.yml");
  fs.writeFileSync(changedRules, readText("deploy/prometheus/rules.yml").replace(url, elsewhere));
  const checked = new Set();
  for (const file of caseFiles) {
    const cases = readText(file)
      .replaceAll(url, elsewhere)
      .replace(/^rule_files: .*/m, "rule_files: [rules.yml]");
    for (const [, section] of cases.matchAll(/runbook_url: https:.*#(\w+)/g)) checked.add(section);
    fs.writeFileSync(path.join(folder, "cases.yml"), cases);
    run(["promtool", "test", "rules", path.join(folder, "cases.yml")]);
  }
  assert.deepEqual(checked, new Set(rules.flatMap(({ alert }) => alert?.toLowerCase() ?? [])));
});

test("an alert adds no label but its severity, so no figure can change its identity", () => {
  for (const { alert, labels } of rules.filter((rule) => rule.alert))
    assert.deepEqual(Object.keys(labels), ["severity"], alert);
});

test("every recording rule is documented", () => {
  for (const { record } of rules.filter((rule) => rule.record)) {
    assert.ok(readText("docs/alerts.md").includes(`| \`${record}\` |`), record);
  }
});

test("Alertmanager's and Prometheus's configs are valid", () => {
  run(["amtool", "check-config", "deploy/alertmanager/alertmanager.yml"]);
  for (const name of ["prometheus.yml", "prometheus-compose.yml"]) {
    assert.match(
      run(["promtool", "check", "config", `deploy/prometheus/${name}`]),
      new RegExp(`${rules.length} rules found`),
    );
  }
});
