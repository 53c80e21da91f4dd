// The manifests against the types that are generated from Kubernetes's and the Prometheus Operator's schemas.
import assert from "node:assert/strict";
import { test } from "node:test";
import YAML from "yaml";

import { filesIn, inSource, readText } from "../support/project.mjs";
import { typeErrors } from "../support/types.mjs";

const manifests = filesIn("deploy/kubernetes").flatMap((file) =>
  YAML.parseAllDocuments(readText(file)).map((each) => each.toJS()),
);

function typeOf({ apiVersion, kind }) {
  const modules = inSource("tests/node_modules");
  if (kind === "ServiceMonitor")
    return `import("${modules}/@kubernetes-models/prometheus-operator/${apiVersion}/${kind}").I${kind}`;
  return `import("${modules}/kubernetes-types/${apiVersion === "v1" ? "core/v1" : apiVersion}").${kind}`;
}

const errorsIn = (checked) =>
  typeErrors(checked.map((each) => `(${JSON.stringify(each)}) satisfies ${typeOf(each)};`));

test("they fit their schemas", () => assert.deepEqual(errorsIn(manifests), []));

test("a wrong key in any of them would be noticed", () => {
  const broken = manifests.map((each) => ({ ...each, spec: { ...each.spec, misspelt: 1 } }));
  assert.equal(errorsIn(broken).filter((error) => error.includes("misspelt")).length, manifests.length);
});
