// Opens an address as Grafana would. Its packages do the work; this joins them as its server and panels do.
import { filesIn, readText } from "../../support/project.mjs";
import { data, prometheus, rxjs, scenes } from "./packages.mjs";

export const dashboards = filesIn("dashboards").map((file) => JSON.parse(readText(file)));

const theme = data.createTheme();
data.standardTransformersRegistry.setInit(() =>
  [...new Set(Object.values(data.standardTransformers))].map((each) => ({
    id: each.id,
    transformation: each,
  })),
);
const fieldConfigRegistry = new data.FieldConfigOptionsRegistry(() =>
  ["unit", "decimals", "displayName", "noValue", "mappings", "links"].map((id) => ({
    id,
    path: id,
    process: (value) => value,
    shouldApply: () => true,
  })),
);

function variableOf({ name, type, query, multi, includeAll, allValue, current, hide, skipUrlSync }, source) {
  if (type === "datasource") return new scenes.CustomVariable({ name, query: "default,other" });
  const { value = "", text = "" } = current ?? {};
  const state = { name, query, includeAll, allValue, value, text, hide, skipUrlSync, datasource: source };
  return new scenes.QueryVariable({ ...state, isMulti: multi, defaultToAll: includeAll });
}

// A frame for each series, as the server's half of the data source makes them.
function frameOf({ metric, value: [time, value] }, { refId, legendFormat }) {
  const config = legendFormat ? { displayNameFromDS: data.renderLegendFormat(legendFormat, metric) } : {};
  return data.createDataFrame({
    refId,
    fields: [
      { name: "Time", type: "time", values: [time * 1000] },
      { name: "Value", type: "number", values: [Number(value)], labels: metric, config },
    ],
  });
}

// What a stat draws in each of its modes.
function statText({ title = "", ...value }, mode) {
  const text = data.formattedValueToString(value);
  return { name: title, value: text, value_and_name: `${title} ${text}`.trim() }[mode];
}

class OpenDashboard {
  constructor(address, server) {
    this.url = new URL(address, "http://grafana.invalid");
    this.json = dashboards.find(({ uid }) => this.url.pathname === `/d/${uid}`);
    this.panels = this.json.panels.filter(({ type }) => type !== "row");
    this.server = server;
    this.replace = (...rest) => scenes.sceneGraph.interpolate(this.scene, ...rest);
    this.source = new prometheus.PrometheusDatasource(
      { jsonData: {} },
      { replace: this.replace },
      { queryLabelValues: (_, label, selector) => server.labelValues(label, selector) },
    );
    this.variables = this.json.templating.list.map((variable) => variableOf(variable, this.source));
    this.scene = new scenes.EmbeddedScene({
      $timeRange: new scenes.SceneTimeRange(this.json.time),
      $variables: new scenes.SceneVariableSet({ variables: this.variables }),
      body: new scenes.SceneFlexLayout({ children: [] }),
    });
  }

  async loadVariables() {
    const parameters = data.urlUtil.parseKeyValue(this.url.search.slice(1));
    for (const [key, values] of Object.entries(parameters))
      if (values.length === 1) parameters[key] = values[0];
    for (const variable of this.variables) variable.urlSync.updateFromUrl(parameters);
    for (const variable of this.variables) await rxjs.lastValueFrom(variable.validateAndUpdate());
  }

  // What each variable's picker says.
  chosen() {
    const shown = this.variables.filter(({ state }) => !state.hide);
    return Object.fromEntries(shown.map((each) => [each.state.name, each.getValueText()]));
  }

  // The addresses of the links at the top, by title.
  links() {
    const addressOf = ({ url, keepTime, includeVars }) =>
      [keepTime && "${__url_time_range}", includeVars && "${__all_variables}"]
        .filter(Boolean)
        .reduce((address, more) => data.urlUtil.appendQueryToUrl(address, more), url);
    return Object.fromEntries(this.json.links.map((link) => [link.title, this.replace(addressOf(link))]));
  }

  panel(title) {
    return this.panels.find((panel) => panel.title === title);
  }

  async frames({ targets, transformations = [], fieldConfig }) {
    const series = [];
    for (const target of targets) {
      const { expr } = this.source.applyTemplateVariables(target, { __rate_interval: { value: "5m" } });
      series.push(...(await this.server.query(expr)).map((each) => frameOf(each, target)));
    }
    const shaped = prometheus.transformV2({ data: series }, { targets }, {}).data;
    const transformed = await rxjs.lastValueFrom(data.transformDataFrame(transformations, shaped));
    const replaceVariables = this.replace;
    return data.applyFieldOverrides({
      data: transformed,
      fieldConfig,
      fieldConfigRegistry,
      replaceVariables,
      theme,
    });
  }

  // The texts of a table's rows, each by its columns' headings.
  async rows(panel) {
    const [frame] = await this.frames(panel);
    const cellOf = (field, row) => [
      data.getFieldDisplayName(field, frame),
      data.formattedValueToString(field.display(field.values[row])),
    ];
    return Array.from({ length: frame?.length ?? 0 }, (_, row) =>
      Object.fromEntries(frame.fields.map((field) => cellOf(field, row))),
    );
  }

  async stats(panel) {
    const { fieldConfig, options } = panel;
    const { reduceOptions, textMode } = options;
    const frames = await this.frames(panel);
    return data
      .getFieldDisplayValues({
        data: frames,
        fieldConfig,
        reduceOptions,
        replaceVariables: this.replace,
        theme,
      })
      .map(({ display }) => statText(display, textMode));
  }

  // The addresses behind all values of a panel.
  async dataLinks(panel) {
    const fields = (await this.frames(panel)).flatMap((frame) => frame.fields);
    return fields
      .filter(({ type }) => type !== "time")
      .flatMap((field) => field.values.flatMap((_, valueRowIndex) => field.getLinks({ valueRowIndex })))
      .map(({ href }) => href);
  }
}

export async function openDashboard(address, server) {
  const dashboard = new OpenDashboard(address, server);
  await dashboard.loadVariables();
  return dashboard;
}
