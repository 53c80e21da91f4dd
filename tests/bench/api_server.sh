#!/usr/bin/env bash
# Has a real Kubernetes API server, on loopback and with no node, accept every manifest and the pods that they would
# make. It needs micromamba. Usage: tests/bench/api_server.sh PREFIX_FOR_ITS_PROGRAMS
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source tests/bench/podman.sh
programs=$(realpath -m "$1")
[[ -x $programs/bin/kube-apiserver ]] ||
  micromamba create --yes --quiet --prefix "$programs" --channel conda-forge kubernetes-server kubernetes-client etcd
folder=$(mktemp -d)
# shellcheck disable=SC2046  # a word for each
trap 'kill -9 $(jobs -p); wait 2>/dev/null; rm -rf "$folder"' EXIT

read -r store peers port < <(python3 -c 'import socket
held = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
print(*(each.getsockname()[1] for each in held))')
"$programs/bin/etcd" --data-dir "$folder/etcd" --listen-peer-urls "http://127.0.0.1:$peers" \
  --listen-client-urls "http://127.0.0.1:$store" --advertise-client-urls "http://127.0.0.1:$store" 2>"$folder/etcd.log" &
token=$(openssl rand -hex 16)
echo "$token,tester,tester,system:masters" >"$folder/tokens.csv"
openssl genrsa -out "$folder/accounts.key" 2048
"$programs/bin/kube-apiserver" --etcd-servers "http://127.0.0.1:$store" --bind-address 127.0.0.1 --secure-port "$port" \
  --advertise-address 127.0.0.1 --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24 \
  --cert-dir "$folder" --token-auth-file "$folder/tokens.csv" --service-account-issuer https://127.0.0.1 \
  --service-account-key-file "$folder/accounts.key" --service-account-signing-key-file "$folder/accounts.key" \
  2>"$folder/server.log" &
kubectl() {
  KUBECONFIG=/dev/null "$programs/bin/kubectl" --server "https://127.0.0.1:$port" --token "$token" \
    --certificate-authority "$folder/apiserver.crt" --cache-dir "$folder/cache" "$@"
}
is_ready() { kubectl get --raw /readyz &>/dev/null; }
eventually is_ready
kubectl version
eventually kubectl create serviceaccount default

# The Prometheus Operator's own definition is not at hand. kubernetes.test.mjs checks the monitors' fields.
kubectl apply --filename - <<END
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: servicemonitors.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: ServiceMonitor, plural: servicemonitors}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
END
kubectl wait --for condition=Established customresourcedefinition/servicemonitors.monitoring.coreos.com

strictly=(--validate=strict --warnings-as-errors)
kubectl apply "${strictly[@]}" --filename deploy/kubernetes
kubectl create job night --from cronjob/heapsoak-nightly
for name in daemon nightly watch; do
  node tests/bench/pod_of.mjs "deploy/kubernetes/$name.yaml" "$name" state:/state | kubectl apply "${strictly[@]}" --filename -
done
if sed 's/hostPID/hostPid/' deploy/kubernetes/watch.yaml | kubectl apply "${strictly[@]}" --filename - &>/dev/null; then
  echo "A misspelt key was accepted." >&2
  exit 1
fi
echo "Every manifest was accepted."
