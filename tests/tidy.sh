#!/usr/bin/env bash
# Runs clang-tidy on source and tests. Arguments go to clang-tidy.
#
# Nearly all of its time goes to library headers, so a folder's files are checked as one, several times faster.
# If that fails, if only because two files use one private name, they are checked one by one.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

linter=$(command -v clang-tidy-16 || echo clang-tidy-19)
tidy() { "$linter" -p build/tidy --quiet "${flags[@]}" "$@" "${compiler[@]}" 2> >(grep -v 'warnings\? generated' >&2); }

tidy_folder() {
  local files file others=() status=0
  mapfile -t files < <(git ls-files --cached --others --exclude-standard -- ":(glob)$1/*.c" ":(glob)$1/*.cpp")
  # CMake has no commands for what is compiled to WebAssembly, or for a user's project.
  compiler=()
  if [[ $1 =~ ^(examples/wasm|workloads/wasm|tests/wasm) ]]; then
    compiler=(-- --target=wasm32-wasi -Iworkloads/include -Itests)
  fi
  if [[ $1 == tests/deploy/project || $1 == tests/released || $1 == tests/programs/runtimes ]]; then compiler=(-- -Iworkloads/include); fi
  for file in "${files[@]:1}"; do others+=(--extra-arg=-include "--extra-arg=$PWD/$file"); done
  # The analyser looks at the main file alone, and these folders hold one program a file.
  if [[ ${flags[*]} != *clang-analyzer* && ! $1 =~ ^tests/(bench|bench/runtime/modules|fuzz|modules|programs|wasm)$ ]]; then
    if tidy "${files[0]}" "${others[@]}" >/dev/null 2>&1; then return; fi
    echo "Checking $1 file by file."
  fi
  for file in "${files[@]}"; do tidy "$file" || status=1; done
  return "$status"
}

if [[ ${1-} == --folder ]]; then
  flags=("${@:3}")
  tidy_folder "$2"
else
  # It needs a command for each file, and cannot read the headers that g++ has precompiled.
  cmake -S . -B build/tidy -DHEAPSOAK_TESTS=ON -DHEAPSOAK_UNITY=OFF -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON >/dev/null
  git ls-files --cached --others --exclude-standard -- '*.c' '*.cpp' | xargs dirname | sort -ur |
    xargs -P "$(nproc)" -I '{}' tests/tidy.sh --folder '{}' "$@"
fi
