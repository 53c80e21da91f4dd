#!/usr/bin/env bash
# Tunes under conda-forge's mimalloc 3 and gperftools, and checks that only the settings that they read are offered.
# It needs micromamba, and the build that tests/run.sh makes.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

newer=$PWD/build/newer-allocators
[[ -d $newer ]] || micromamba create --yes --quiet --prefix "$newer" --channel conda-forge 'mimalloc>=3' gperftools
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# conda-forge builds mimalloc without the names of malloc, so a small library forwards those.
for name in malloc calloc realloc free memalign aligned_alloc posix_memalign malloc_usable_size; do
  printf '.globl %s\n.type %s, @function\n%s: jmp mi_%s@PLT\n' "$name" "$name" "$name" "$name"
done | cc -shared -Wa,--noexecstack -x assembler - -o "$folder/libmimalloc.so" -L"$newer/lib" -Wl,-rpath,"$newer/lib" -lmimalloc

cat >"$folder/soak.yaml" <<YAML
allocators:
  - {name: mimalloc-3, library: $folder/libmimalloc.so}
  - {name: gperftools, library: $newer/lib/libtcmalloc_minimal.so}
workloads: [{name: batches, command: [$PWD/build/test-programs/batches, endless]}]
YAML
build/heapsoak tune "$folder/soak.yaml" --duration 30s --out "$folder/out"
tried=$(grep -oE '(MI|TC)MALLOC_[A-Z_]+' "$folder/out/report.json" | sort -u | xargs)
echo "Tried: $tried"
[[ $tried == *MIMALLOC_PURGE_DELAY* && $tried == *TCMALLOC_RELEASE_RATE* && $tried != *DECOMMIT_DELAY* ]]

sed -i 's/libmimalloc.so}/libmimalloc.so, env: {MIMALLOC_DECOMMIT_DELAY: 0}}/' "$folder/soak.yaml"
build/heapsoak check "$folder/soak.yaml" 2>&1 | grep "'MIMALLOC_DECOMMIT_DELAY' is not a setting"
