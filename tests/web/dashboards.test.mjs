// The dashboards against Grafana's published schema, and what that schema cannot see.
// integration/monitoring_test.cpp runs their queries, and dashboards_in_use.test.mjs follows their links.
import assert from "node:assert/strict";
import { test } from "node:test";

import { filesIn, inSource, readText } from "../support/project.mjs";
import { typeErrors } from "../support/types.mjs";

const dashboards = filesIn("dashboards").map((file) => JSON.parse(readText(file)));
const panelsOf = (dashboard) => dashboard.panels.filter(({ type }) => type !== "row");

const plugins = {
  bargauge: "BarGauge",
  heatmap: "Heatmap",
  stat: "Stat",
  "state-timeline": "StateTimeline",
  table: "Table",
  timeseries: "TimeSeries",
};

// JSON has an enum's values and not its members, and Grafana fills in the keys that are left out.
const asSaved = `
  type Saved<T> = unknown extends T ? T
    : T extends string ? \`\${T}\`
    : T extends (infer Item)[] ? Saved<Item>[]
    : T extends object ? { [Key in keyof T]?: Saved<T[Key]> }
    : T;`;

function declarationsOf(dashboard) {
  const declarations = [];
  const declare = (type, value) => declarations.push(`(${JSON.stringify(value)}) satisfies Saved<${type}>;`);
  const { panels, ...rest } = dashboard;
  declare("schema.Dashboard", rest);
  for (const panel of panels) {
    declare(panel.type === "row" ? "schema.RowPanel" : "schema.Panel", panel);
    if (panel.type === "row") continue;
    const plugin = plugins[panel.type];
    assert.ok(plugin, `add the panel type ${panel.type} to this test`);
    const types = `import("@grafana/schema/dist/esm/raw/composable/${plugin.toLowerCase()}/panelcfg/x/${plugin}PanelCfg_types.gen")`;
    declare(`${types}.Options`, panel.options);
    const overrides = panel.fieldConfig.overrides.flatMap(({ properties }) => properties);
    const fieldType = panel.type === "table" ? "schema.TableFieldOptions" : `${types}.FieldConfig`;
    if (panel.fieldConfig.defaults.custom) declare(fieldType, panel.fieldConfig.defaults.custom);
    for (const { id, value } of overrides) {
      declare(id.startsWith("custom.") ? fieldType : "schema.FieldConfig", {
        [id.replace("custom.", "")]: value,
      });
    }
  }
  return declarations;
}

function schemaErrors(schemaPackage, checked) {
  const lines = [
    'import type * as schema from "@grafana/schema";',
    asSaved,
    ...checked.flatMap(declarationsOf),
  ];
  const folder = inSource("tests/node_modules", schemaPackage);
  return typeErrors(lines, { "@grafana/schema": [folder], "@grafana/schema/*": [`${folder}/*`] });
}

for (const schemaPackage of ["grafana-schema-10", "grafana-schema-latest"]) {
  test(`they fit ${schemaPackage}`, () => {
    assert.deepEqual(schemaErrors(schemaPackage, dashboards), []);
  });

  test(`${schemaPackage} finds a wrong key and a wrong value`, () => {
    const broken = structuredClone(dashboards[0]);
    const panel = broken.panels.find(({ type }) => type === "timeseries");
    panel.gridPos.wide = 1;
    panel.options.legend.placement = "underneath";
    assert.match(schemaErrors(schemaPackage, [broken]).join(" "), /"wide".*"underneath"/s);
  });
}

test("their ids stay", () => {
  const ids = dashboards.map(({ uid }) => uid);
  for (const id of ["overview", "cell", "allocators", "nights", "host"])
    assert.ok(ids.includes(`heapsoak-${id}`), id);
  assert.equal(new Set(ids).size, ids.length);
  assert.ok(dashboards.every(({ id, __inputs }) => id === undefined && __inputs === undefined));
});

// The unit that follows from a query's metrics, where the name of the first one tells.
function unitOf(expression) {
  const [metric, divisor] = expression.match(/\b(heapsoak_\w+|ALERTS)/g);
  if (metric.endsWith("_bucket") && !expression.includes("histogram_quantile"))
    return metric.includes("_bytes") ? "bytes" : "s";
  if (metric.includes("_bytes")) return divisor?.includes("_bytes") ? "percentunit" : "bytes";
  if (metric.includes("_seconds")) return "s";
  if (metric === "heapsoak_boundary_ratio") return "percentunit";
  if (metric.endsWith("_per_call")) return "short";
  if (metric.endsWith("_ratio")) return "suffix:×";
  if (metric.endsWith("_total")) return divisor || expression.startsWith("increase(") ? "short" : "cps";
  return "none";
}

for (const dashboard of dashboards) {
  const variables = dashboard.templating.list.filter(({ hide }) => !hide).map(({ name }) => name);

  test(`${dashboard.uid} has its variables, and every query follows them`, () => {
    assert.deepEqual(variables, ["datasource", "instance", "workload", "allocator"]);
    for (const panel of panelsOf(dashboard)) {
      for (const user of [panel, ...panel.targets])
        assert.equal(user.datasource.uid, "${datasource}", panel.title);
      for (const { expr } of panel.targets) {
        for (const [selector] of expr.matchAll(/\b(heapsoak_\w+|ALERTS)(\{[^}]*\})?/g)) {
          const wanted = /_info|_night_(end|verdict)/.test(selector) ? ["instance"] : variables.slice(1);
          for (const name of wanted) {
            const { multi } = dashboard.templating.list.find((variable) => variable.name === name);
            assert.ok(selector.includes(`${name}${multi ? "=~" : "="}"$${name}`), `${panel.title}: ${name}`);
          }
        }
      }
    }
  });

  test(`${dashboard.uid} describes each panel and gives it the right unit`, () => {
    for (const panel of panelsOf(dashboard)) {
      assert.ok(panel.title && panel.description, panel.title);
      const unit = panel.type === "heatmap" ? panel.options.yAxis.unit : panel.fieldConfig.defaults.unit;
      for (const { expr } of panel.targets) assert.equal(unit, unitOf(expr), panel.title);
    }
  });

  test(`${dashboard.uid} has distinct panels that do not overlap`, () => {
    assert.equal(new Set(dashboard.panels.map(({ id }) => id)).size, dashboard.panels.length);
    const squares = dashboard.panels.flatMap(({ gridPos: { x, y, w, h } }) => {
      assert.ok(x + w <= 24);
      return Array.from({ length: w * h }, (_, at) => (y + Math.floor(at / w)) * 24 + x + (at % w));
    });
    assert.equal(new Set(squares).size, squares.length);
  });

  test(`${dashboard.uid} links to the others, and to nothing else`, () => {
    const linked = (part) =>
      new Set([...JSON.stringify(part).matchAll(/"url":"\/d\/([\w-]+)/g)].map((match) => match[1]));
    const others = dashboards.map(({ uid }) => uid).filter((uid) => uid !== dashboard.uid);
    assert.deepEqual(linked(dashboard.links), new Set(others));
    assert.deepEqual(linked(dashboard), new Set(others));
  });
}
