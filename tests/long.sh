#!/usr/bin/env bash
# What is too slow or too noisy for CI: every benchmark, fuzzing, and clang's static analyser. Run it on a quiet
# machine. It goes on after a missed target, and fails at the end.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

deploy/dependencies.sh build allocators monitoring node wasi emscripten rust tests benchmarks
cmake -S . -B build -DHEAPSOAK_TESTS=ON
cmake --build build --target all benchmarks --parallel "$(nproc)"

missed=()
check() {
  printf '\n== %s\n' "$*"
  "$@" || missed+=("$*")
}

check build/tests/bench_overhead 60
check build/tests/bench_probe
check build/tests/bench_traces
check build/tests/bench_wasm_host
check build/tests/bench_differences copies
check build/tests/bench_differences planted
check build/tests/bench_differences copies 1 100 build/wasm
check build/tests/bench_differences planted 1 20 build/wasm
check build/heapsoak run build/wasm/parser.yaml --workloads parser-arena --calls 20000 --listen off
check build/tests/bench_trend_speed
check build/tests/bench_trend_accuracy
check build/tests/bench_forecasts
check build/tests/bench_real_forecasts
check build/tests/bench_real_servers
check build/tests/bench_verdicts planted
check build/tests/bench_verdicts healthy
check build/tests/bench_overload healthy
check build/tests/bench_overload planted
check build/tests/bench_pattern_engine
check build/tests/bench_cases
check build/tests/bench_tuning cases
check build/tests/bench_tuning command 2 "$PWD/build/test-programs/batches" endless
check build/tests/bench_tuning healthy
check build/tests/bench_explaining
check tests/bench/newer_allocators.sh
check build/tests/bench_alert_delay
check build/tests/bench_report_size
check build/tests/bench/runtime/bench_runtime
check build/tests/bench_watching accuracy
check build/tests/bench_watching cost
check build/tests/bench_watching throughput
check tests/bench/newer_glibc.sh
check build/tests/bench_runaway
check build/tests/bench_month
check cmake --build build --target runtime_race_test
check setarch --addr-no-randomize build/tests/runtime/runtime_race_test
check build/tests/bench_nights unchanged
check build/tests/bench_nights wide 40
check build/tests/bench_nights planted
check build/tests/bench_nights smallest 20
check build/tests/bench_nights pull-request
check build/tests/bench_server_nights
check tests/bench/slurm.sh
check tests/bench/from_clone.sh
check tests/bench/soak_itself.sh
check tests/fuzz/run.sh
check tests/lint.sh --checks='-*,clang-analyzer-*'

if ((${#missed[@]} > 0)); then
  printf 'Missed: %s\n' "${missed[@]}"
  exit 1
fi
echo "Every target is met."
