// Loads Grafana's packages without a browser. What only draws is left out of the install: package.json
// overrides each such package with one that has no code, and here it gets a stand-in.
import Module, { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const leftOut = Object.keys(require("../../package.json").overrides);

// Can be called, extended and read to any depth, which is all that loading a component does with it.
function standIn(members = {}) {
  return new Proxy(function () {}, {
    get(target, key) {
      if (key in members) return members[key];
      if (key === "prototype") return target.prototype;
      return key === Symbol.toPrimitive ? () => "" : standIn();
    },
    apply: () => standIn(),
  });
}

// The parts of @grafana/runtime that a server would supply.
const runtime = {
  config: { featureToggles: {}, bootData: { user: {} }, buildInfo: require("@grafana/data/package.json") },
  DataSourceWithBackend: class {},
  getRunRequest: () => (_, request, query) =>
    query(request).pipe(rxjs.map((response) => ({ state: "Done", series: response.data }))),
};

const load = Module._load;
Module._load = (name, ...rest) => {
  if (name === "@grafana/runtime") return standIn(runtime);
  const isLeftOut = leftOut.some((each) => name === each || name.startsWith(`${each}/`));
  // The panels' defaults are published as ES modules only.
  return isLeftOut || name.startsWith("@grafana/schema/dist/esm/") ? standIn() : load(name, ...rest);
};
globalThis.window = standIn({ grafanaBootData: undefined, Intl });
globalThis.navigator ??= { languages: ["en"] };
globalThis.IntersectionObserver = standIn();

export const data = require("@grafana/data");
export const prometheus = require("@grafana/prometheus");
export const scenes = require("@grafana/scenes");
export const rxjs = createRequire(require.resolve("@grafana/data"))("rxjs");
Module._load = load;
