#!/usr/bin/env bash
# What is too slow or too noisy for CI, in parts of under an hour. Run it on a quiet machine. It goes on after a
# missed target, and fails at the end. Usage: tests/long.sh PART... | all
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

missed=()
check() {
  printf '\n== %s\n' "$*"
  "$@" || missed+=("$*")
}
bench() { check "build/tests/bench_$1" "${@:2}"; }

part_probe() {
  bench probe floor
  bench probe ways
  bench probe twin
  bench probe programs
}
part_traces() { bench traces; }
part_crowd() {
  bench crowd 500
  bench crowd 1000
  bench runaway
}
part_harness() {
  bench overhead 60
  bench pattern_engine
  check build/tests/bench/runtime/bench_runtime
  check cmake --build build --target runtime_race_test
  check setarch --addr-no-randomize build/tests/runtime/runtime_race_test
}
part_compare() {
  bench differences copies
  bench differences planted
}
part_wasm() {
  bench wasm_host
  bench differences copies 1 100 build/wasm
  bench differences planted 1 20 build/wasm
  check build/heapsoak run build/wasm/parser.yaml --workloads parser-arena --calls 20000 --listen off
}
part_detector() {
  bench trend_speed
  bench trend_accuracy
  bench forecasts
}
part_forecasts() { bench real_forecasts; }
part_servers() { bench real_servers; }
part_runtimes() {
  for way in healthy planted explained; do bench runtimes "$way"; done
}
part_services() {
  bench services unchanged
  bench services planted
}
part_go() { check tests/bench/go_versions.sh 1.20 1.22 1.24 1.26; }
part_verdicts() {
  bench verdicts planted
  bench verdicts healthy
}
part_overload() {
  bench overload healthy
  bench overload planted
}
part_cases() { bench cases; }
part_tune_cases() { bench tuning cases; }
part_tune_healthy() {
  bench tuning command 2 "$PWD/build/test-programs/batches" endless
  bench tuning healthy
  check tests/bench/newer_allocators.sh
}
part_explain() { bench explaining; }
part_isolate() {
  for way in planted healthy; do bench isolating "$way" 2; done
}
part_bisect() { bench bisecting; }
part_watch() {
  for way in accuracy cost mappings throughput; do bench watching "$way"; done
  for suite in trixie sid; do check tests/bench/newer_glibc.sh "$suite"; done
}
part_host() { bench host; }
part_daemon() {
  bench alert_delay
  bench report_size
  bench month
}
part_itself() { check tests/bench/soak_itself.sh 55m; }
part_unchanged_nights() {
  bench nights unchanged
  bench nights wide 40
}
part_changed_nights() {
  bench nights planted
  bench nights smallest 20
  bench nights pull-request
}
part_server_nights() { bench server_nights; }
part_systems() {
  check tests/bench/slurm.sh
  check tests/bench/from_clone.sh
}
part_debian_13() { check tests/bench/debian_13.sh build/debian-13; }
part_debian_sid() { check tests/bench/debian_sid.sh build/debian-sid; }
part_image() { check tests/bench/image.sh build/image; }
part_kubernetes() { check tests/bench/api_server.sh build/kubernetes; }
part_fuzz() { check tests/fuzz/run.sh; }
part_analyser() { check tests/lint.sh --checks='-*,clang-analyzer-*'; }

mapfile -t known < <(compgen -A function part_ | sed 's/^part_//; s/_/-/g')
parts=("$@")
[[ $* == all ]] && parts=("${known[@]}")
for part in "${parts[@]:-}"; do
  declare -F "part_${part//-/_}" >/dev/null && continue
  echo "Usage: tests/long.sh PART... | all. The parts are: ${known[*]}" >&2
  exit 2
done

deploy/dependencies.sh build allocators monitoring node wasi emscripten rust tests benchmarks
tests/node_tools.sh
cmake -S . -B build -DHEAPSOAK_TESTS=ON
cmake --build build --target all benchmarks --parallel "$(nproc)"
for part in "${parts[@]}"; do
  began=$SECONDS
  "part_${part//-/_}"
  echo "The part $part took $(((SECONDS - began + 59) / 60)) min."
done

if ((${#missed[@]} > 0)); then
  printf 'Missed: %s\n' "${missed[@]}"
  exit 1
fi
echo "Every target is met."
