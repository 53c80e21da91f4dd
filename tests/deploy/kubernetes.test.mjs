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
  const group = apiVersion === "v1" ? "core/v1" : apiVersion.replace(".k8s.io", "");
  return `import("${modules}/kubernetes-types/${group}").${kind}`;
}

const errorsIn = (checked) =>
  typeErrors(checked.map((each) => `(${JSON.stringify(each)}) satisfies ${typeOf(each)};`));

test("they fit their schemas", () => assert.deepEqual(errorsIn(manifests), []));

test("a wrong key in any of them would be noticed", () => {
  const broken = manifests.map((each) => ({ ...each, spec: { ...each.spec, misspelt: 1 } }));
  assert.equal(errorsIn(broken).filter((error) => error.includes("misspelt")).length, manifests.length);
});

test("the DaemonSet serves only metrics, and only to Prometheus", () => {
  const specOf = (kind) =>
    manifests.find((each) => each.kind === kind && each.metadata.name === "heapsoak-watch").spec;
  const { metadata, spec: pod } = specOf("DaemonSet").template;
  assert.ok(pod.containers[0].args.includes("--metrics-only"));
  assert.ok(!pod.hostNetwork, "no NetworkPolicy applies on the host's network");
  const policy = specOf("NetworkPolicy");
  assert.deepEqual(policy.podSelector.matchLabels, metadata.labels);
  assert.deepEqual([policy.policyTypes, policy.egress], [["Ingress", "Egress"], undefined]);
  assert.equal(policy.ingress.length, 1);
  const [{ from, ports }] = policy.ingress;
  assert.deepEqual(ports, [{ port: pod.containers[0].ports[0].name }]);
  // As two entries, either selector alone would let a pod in.
  assert.deepEqual(from.map(Object.keys), [["namespaceSelector", "podSelector"]]);
});
