#!/usr/bin/env bash
# Builds the image with podman, on a base from debootstrap, and runs it: by itself, and as the pods of the Kubernetes
# manifests. It needs root. FOLDER keeps the base and the layers for another time. Usage: tests/bench/image.sh FOLDER
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source tests/bench/debian_tree.sh
source tests/bench/podman.sh
mkdir -p "$1"
folder=$(realpath "$1")
image=heapsoak:0.3.0

deploy/dependencies.sh systems
use_podman_in "$folder"
trap 'podman rm --all --force --time 0 >/dev/null' EXIT
if ! podman image exists localhost/base; then
  make_debian_tree bookworm "$folder/base"
  tar -C "$folder/base" -c . | podman import --quiet - localhost/base
  rm -rf "$folder/base"
fi
podman build --network host --pull-never --build-arg BASE=localhost/base --ignorefile deploy/Dockerfile.dockerignore \
  --file deploy/Dockerfile --tag "$image" .

podman run --rm --network none --entrypoint test "$image" -s /etc/ssl/certs/ca-certificates.crt
podman run --rm --network none "$image" run /etc/heapsoak/demo.yaml --listen off

# With its own command it serves, and ends well within the ten seconds that an engine waits.
podman run --detach --network none --name daemon "$image"
eventually page_of daemon /-/ready
page_of daemon /metrics | grep '^heapsoak_calls_total'
podman stop daemon
[[ $(podman wait daemon) == 0 ]]
podman rm daemon

tests/bench/pods.sh "$folder"
