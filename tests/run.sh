#!/usr/bin/env bash
# Installs what is missing, builds everything, and runs every test. With --quick it runs only the unit tests and the
# corpus. Other arguments go to ctest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

chosen=()
if [[ ${1-} == --quick ]]; then
  chosen=(--tests-regex "^($(find tests/unit -mindepth 1 -maxdepth 1 -printf '%f|')integration\.Corpus)\.")
  shift
fi

deploy/dependencies.sh build allocators monitoring node wasi emscripten rust tests
tests/node_tools.sh
cmake -S . -B build -DHEAPSOAK_TESTS=ON -DHEAPSOAK_WERROR="${HEAPSOAK_WERROR:-OFF}"
cmake --build build --parallel "$(nproc)"
# Most tests wait for a soak, so two share a core.
ctest --test-dir build --parallel "$((2 * $(nproc)))" --output-on-failure --no-tests=error "${chosen[@]}" "$@"
