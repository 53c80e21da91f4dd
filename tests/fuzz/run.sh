#!/usr/bin/env bash
# run.sh [SECONDS [TARGET...]] fuzzes each reader under ASan and UBSan, for 5 minutes by default. Corpora and the
# inputs of faults stay in build-fuzz/TARGET/.
# shellcheck disable=SC2317  # each seed_ function is called by its target's name
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
root=$PWD
seconds=${1-300}
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=(trace import csv config heap)

deploy/dependencies.sh build fuzzing
clang=$(command -v clang-16 || echo clang-19)
cmake -S . -B build-fuzz -DHEAPSOAK_FUZZ=ON -DCMAKE_C_COMPILER="$clang" -DCMAKE_CXX_COMPILER="${clang/clang-/clang++-}"
cmake --build build-fuzz --target fuzzers --parallel "$(nproc)"

seed_trace() { cp "$root/tests/unit/trace/format-1.trace" .; }
seed_heap() { head -c 120 /dev/zero >plain; }
seed_config() { cp "$root"/config/*.yaml "$root"/config/cases/*.yaml "$root"/examples/wasm/{,*/}*.yaml "$root/tests/fuzz/keys.yaml" .; }

seed_import() {
  printf '7: malloc 0xa0 16 1 2\n8: calloc 0xb0 3 10\n8: memalign 0xc0 64 9\n7: realloc 0xd0 0xb0 5\n8: free 0xa0\n8: thread_done 0x0\n' >android
  printf '= Start\n@ ./a:[0x11] + 0x10 0x20\n+ (nil) 0\n< 0x10\n> 0x80 0x100\n! 0x80 0x7f\n- 0x80\n= End\n' >mtrace
  printf 'v 10400 3\nX a b\nI 1000 5e\nt 7f00 0\n+ 11c 1 55d0\nc a\n- 55d0\n' >heaptrack
  printf '5 5 malloc(32)=0x70\n5 6 calloc(2,8)=#1\n9 9 memalign(256,10)=#0\n5 5 realloc(0x70,64)=0x90\n5 valloc(1)=#2\n5 5 free(#1)\n' >logalloc
  gzip -kf android
}

seed_csv() {
  printf 'time,rss (MiB),host\n2024-01-02T03:04:05Z,1.5,a\n2024-01-02T03:05:05+01:00,"1,600",b\n' >long
  printf '# note\nDatum;Zeit;Wert\n01.02.2024;3:04 PM;1,5 GB\n13.02.2024;15:05:01;n/a\n' >dates
  printf '1700000000\t12 ms\t5%%\n1700000060\t1e3 us\t6%%\nMar 3, 2024 10:00\t1\t2\n' >units
  printf 'Tue Jan  2 10:00:00 UTC 2024\nPID STARTED RSS COMMAND\n7 Dec 12 5 a b\nMem: 900 1 2 3 4 5\nweb 3m 5Mi\n' >loop
  printf '10:00:00\n{"Name":"a","MemUsage":"1MiB / 2GiB"}\nNAME   MEM USAGE / LIMIT\nb   1MiB / 2GiB\n' >containers
  printf 'size,rate\n16,2.5\n2 KiB,0.1\n32..64,1\n' >sizes
}

status=0
for target in "${targets[@]}"; do
  mkdir -p "$root/build-fuzz/$target/corpus"
  cd "$root/build-fuzz/$target"
  (cd corpus && "seed_$target")
  # A replay leaves its last lap live.
  ASAN_OPTIONS=detect_leaks=$([[ $target == trace ]] && echo 0 || echo 1) "../tests/fuzz/fuzz_$target" corpus \
    -max_total_time="$seconds" -max_len=4096 -timeout=10 -verbosity=0 -print_final_stats=1 -print_funcs=0 || status=1
done
exit "$status"
