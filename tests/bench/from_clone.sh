#!/usr/bin/env bash
# Clones the repository by its URL, builds it as the README says, and runs the tests of the package on that build.
set -euo pipefail
source_dir="$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")"
folder="$(mktemp -d)"
trap 'rm -rf "$folder"' EXIT

git clone --quiet "file://$source_dir" "$folder/clone"
cmake -S "$folder/clone" -B "$folder/clone/build"
cmake --build "$folder/clone/build" --parallel "$(nproc)"
HEAPSOAK_BUILD_DIR="$folder/clone/build" node "$source_dir/tests/deploy/package.test.mjs"
