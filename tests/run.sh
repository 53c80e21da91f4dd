#!/usr/bin/env bash
# Installs what is missing, builds everything, and runs every test. Arguments go to ctest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

deploy/dependencies.sh build allocators monitoring node wasi emscripten rust tests
tests/node_tools.sh
cmake -S . -B build -DHEAPSOAK_TESTS=ON -DHEAPSOAK_WERROR="${HEAPSOAK_WERROR:-OFF}"
cmake --build build --parallel "$(nproc)"
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
