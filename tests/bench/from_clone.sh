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

# A project that fetches heapsoak by that URL, and builds it with itself.
cp -r "$source_dir/tests/deploy/project" "$folder/project"
mkdir "$folder/project/corpus"
echo text >"$folder/project/corpus/a"
cmake -S "$folder/project" -B "$folder/project/build" -DHEAPSOAK_URL="file://$source_dir" \
  -DHEAPSOAK_COMMIT="$(git -C "$source_dir" rev-parse HEAD)"
cmake --build "$folder/project/build" --target codec_soak --parallel "$(nproc)"
ctest --test-dir "$folder/project/build" --output-on-failure --no-tests=error
