#!/usr/bin/env bash
# Builds the WebAssembly examples into build/wasm, each with a config that runs it.
# Usage: examples/wasm/build.sh [parser] [boundary] [rust] [drivers]      (default: all)
# It installs the Debian packages that are missing. OUT names another folder, and EMXX, WASI_CXX and CARGO
# other tools.
set -euo pipefail
here="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"
root="$here/../.."
out="$(realpath --canonicalize-missing "${OUT:-$root/build/wasm}")"
shim="$root/workloads/wasm"
read -r -d '' -a wrap_allocator <"$shim/count.flags" || true

# The compiler must not drop an allocation that it thinks is of no use.
flags=(-O2 -fno-builtin-malloc -fno-builtin-free)
cxx_flags=("${flags[@]}" -std=c++20 -fno-exceptions -I"$root/workloads" -I"$root/workloads/include")
emxx=("${EMXX:-em++}")
# heapsoak's imports are unknown to Emscripten's own library.
standalone=(-O2 --no-entry -sSTANDALONE_WASM -sALLOW_MEMORY_GROWTH -sERROR_ON_UNDEFINED_SYMBOLS=0
  -sWARN_ON_UNDEFINED_SYMBOLS=0)
wasi=("${WASI_CXX:-$(command -v clang++-14 || echo clang++-19)}" --target=wasm32-wasi -mexec-model=reactor "-Wl,--strip-all")

build_parser() {
  local objects="$out/objects" source
  mkdir -p "$objects"
  for source in "$root"/workloads/parser/*.cpp; do
    "${emxx[@]}" "${cxx_flags[@]}" -c "$source" -o "$objects/parser-$(basename "$source").o"
  done
  "${emxx[@]}" "${cxx_flags[@]}" -c "$root/workloads/compute/compute.cpp" -o "$objects/compute.o"
  "${emxx[@]}" -O2 -x c -c "$shim/count.c" -o "$objects/count.o"

  local parser=("${emxx[@]}" "${standalone[@]}" "$objects"/parser-*.o)
  local compute=("${emxx[@]}" "${standalone[@]}" "$objects/compute.o")
  local counting=("$objects/count.o" "${wrap_allocator[@]}")
  "${parser[@]}" -sMALLOC=dlmalloc -o "$out/parser-dlmalloc.wasm"
  "${parser[@]}" -sMALLOC=emmalloc -o "$out/parser-emmalloc.wasm"
  "${parser[@]}" -sMALLOC=dlmalloc -sINITIAL_MEMORY=64MB -o "$out/parser-dlmalloc-64MiB.wasm"
  "${parser[@]}" "${counting[@]}" -o "$out/parser-counting.wasm"
  "${compute[@]}" -o "$out/compute-dlmalloc.wasm"
  "${compute[@]}" "${counting[@]}" -o "$out/compute-counting.wasm"
  "${wasi[@]}" "${cxx_flags[@]}" "$root"/workloads/parser/*.cpp -o "$out/parser-wasi.wasm"

  cp "$here/parser.yaml" "$out"
  "${emxx[@]}" -O2 -x c -c "$here/no_entropy.c" -o "$objects/no_entropy.o"
  if ! "${parser[@]}" "$objects/no_entropy.o" -sMALLOC=mimalloc -o "$out/parser-mimalloc.wasm" 2>"$objects/mimalloc.log"; then
    echo "mimalloc is left out: $(tail -n 1 "$objects/mimalloc.log")"
    sed -i /parser-mimalloc.wasm/d "$out/parser.yaml"
  fi
}

build_boundary() {
  local scale=("${wasi[@]}" "${flags[@]}" -x c "$here/boundary/scale.c")
  "${scale[@]}" -o "$out/scale.wasm"
  "${scale[@]}" "$shim/count.c" "${wrap_allocator[@]}" -o "$out/scale-counting.wasm"
  cp "$here"/boundary/{boundary.yaml,drive.mjs} "$out"
}

build_rust() {
  local feature
  for feature in default slabs counting; do
    OUT="$out" "$here/cargo.sh" build "$here/rust-parser" --release --features "$feature"
    cp "$out/cargo/target/wasm32-unknown-unknown/release/rust_parser.wasm" "$out/rust-parser-$feature.wasm"
  done
  cp "$here/rust-parser/rust-parser.yaml" "$out"
}

build_drivers() {
  cp "$here"/drivers/* "$out"
  npm ci --prefix "$out" --ignore-scripts --no-audit --no-fund --loglevel=error
}

declare -A configs=([parser]=parser [boundary]=boundary [rust]=rust-parser [drivers]=packages)
declare -A packages=([parser]="wasi emscripten" [boundary]=wasi [rust]=rust [drivers]=node)
(($# > 0)) || set -- parser boundary rust drivers
for example in "$@"; do
  if [[ ! -v configs[$example] ]]; then
    echo "There is no example '$example'; expected parser, boundary, rust or drivers." >&2
    exit 2
  fi
  # shellcheck disable=SC2086 # a list of groups
  "$root/deploy/dependencies.sh" node ${packages[$example]} >&2
  mkdir -p "$out"
  "build_$example"
  echo "Built $out/${configs[$example]}.yaml"
done
