// Prints the pod that a manifest's controller would make, for `podman kube play`, which knows no controller but a
// Deployment. Usage: node pod_of.mjs MANIFEST NAME [VARIABLE=VALUE | VOLUME:FOLDER]...
import YAML from "yaml";

import { readText } from "../support/project.mjs";

const [manifest, name, ...changes] = process.argv.slice(2);
const controller = YAML.parseAllDocuments(readText(manifest))
  .map((each) => each.toJS())
  .find(({ kind }) => ["CronJob", "DaemonSet", "StatefulSet"].includes(kind));
const { spec } = (controller.spec.jobTemplate ?? controller).spec.template;
const [container] = spec.containers;
// podman would publish the ports on the host, and probe them with a curl that the image lacks.
for (const key of ["ports", "startupProbe", "livenessProbe"]) delete container[key];

const put = (list = [], entry) => [...list.filter((each) => each.name !== entry.name), entry];
for (const change of changes) {
  const [, key, sign, value] = change.match(/^(\w+)([=:])(.*)/) ?? [];
  if (sign === "=") container.env = put(container.env, { name: key, value });
  else spec.volumes = put(spec.volumes, { name: key, hostPath: { path: value } });
}
console.log(YAML.stringify({ apiVersion: "v1", kind: "Pod", metadata: { name }, spec }));
