#!/usr/bin/env bash
# Runs the pods of the Kubernetes manifests with `podman kube play`, from the image that image.sh has left in FOLDER.
# This script stands in for their controllers and volumes. It needs root. Usage: tests/bench/pods.sh FOLDER
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source tests/bench/podman.sh
use_podman_in "$(realpath "$1")"
volumes=$(mktemp -d)
chmod 755 "$volumes"
install -d -o 10001 "$volumes/nights" "$volumes/state"
# The DaemonSet is shown this cgroup in place of the whole host's.
node=/heapsoak-node-$$
clean_up() {
  if (($? != 0)); then podman logs --latest --tail 20 || true; fi
  podman pod rm --all --force --time 0 >/dev/null
  podman rm --all --force --time 0 >/dev/null
  podman volume rm --all >/dev/null
  find /sys/fs/cgroup{,/*}"$node" -depth -type d -delete 2>/dev/null || true
  rm -rf "$volumes"
}
trap clean_up EXIT

play() { node tests/bench/pod_of.mjs "deploy/kubernetes/$1.yaml" "${@:2}" | podman kube play --quiet --network none -; }
has_series() { page_of "$1" /metrics | grep -F "$2"; }

echo "The nightly job: four shards, and their merge."
printf 'calls: 3000\nallocators: [glibc]\nworkloads: [{name: a, builtin: compute}, {name: b, builtin: compute}]\n' \
  >"$volumes/nights/night.yaml"
for index in 0 1 2 3 4; do
  play nightly "night-$index" "nights:$volumes/nights" CONFIG=night.yaml NIGHT=first "JOB_COMPLETION_INDEX=$index"
done
[[ $(podman wait night-4-heapsoak) == 0 ]]
podman logs night-4-heapsoak | grep 'of 2 cells, 2 passed'

echo "The daemon."
play daemon daemon "state:$volumes/state"
eventually page_of daemon-heapsoak /-/ready
podman pod stop daemon
[[ $(podman wait daemon-heapsoak) == 0 ]]

echo "The DaemonSet, with no config, beside a container that leaks and one that does not."
for service in leaky:200000 steady:0; do
  podman run --detach --network none --cgroup-parent "$node" --name "${service%:*}" --entrypoint /program \
    --volume "$PWD/build/test-programs/tiny_service:/program:ro" heapsoak:0.3.0 "${service#*:}"
done
mkdir "$volumes/names"
ln -s /nowhere "$volumes/names/web-0_shop_app-$(podman inspect --format '{{.Id}}' leaky).log"
cgroups=/sys/fs/cgroup/memory$node
[[ -d $cgroups ]] || cgroups=/sys/fs/cgroup$node
# podman 4.3 ignores hostPID, and does not open an emptyDir to everyone as the kubelet does.
sed -i '/^\[containers\]/a pidns = "host"' "$CONTAINERS_CONF"
install -d -m 777 "$volumes/empty"
play watch watch "cgroups:$cgroups" "names:$volumes/names" "state:$volumes/empty"
eventually has_series watch-heapsoak 'heapsoak_finding{workload="shop/web-0/app",allocator="glibc",kind="leak",allowed="false"} 1'
has_series watch-heapsoak 'heapsoak_cell_verdict{workload="steady",allocator="glibc",verdict="fail"} 0'
podman exec watch-heapsoak heapsoak report /var/lib/heapsoak/watch || [[ $? == 1 ]]
echo "Every pod ran."
