#!/usr/bin/env bash
# Builds the image with buildah, on a base from debootstrap, and runs the demo in it. It needs root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source tests/bench/debian_tree.sh
folder="$(mktemp -d)"
trap 'rm -rf "$folder"' EXIT

make_debian_tree bookworm "$folder/base"
export BUILDAH_ISOLATION=chroot
builder=(buildah --root "$folder/images" --runroot "$folder/run" --storage-driver vfs)
empty=$("${builder[@]}" from scratch)
"${builder[@]}" add --quiet "$empty" "$folder/base" /
"${builder[@]}" commit --quiet --rm "$empty" localhost/base
"${builder[@]}" build --pull-never --build-arg BASE=localhost/base --ignorefile deploy/Dockerfile.dockerignore \
  --file deploy/Dockerfile --tag heapsoak:0.3.0 .
container=$("${builder[@]}" from --pull-never heapsoak:0.3.0)
"${builder[@]}" run "$container" test -s /etc/ssl/certs/ca-certificates.crt
"${builder[@]}" run "$container" heapsoak run /etc/heapsoak/demo.yaml --listen off
