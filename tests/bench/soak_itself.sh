#!/usr/bin/env bash
# heapsoak soaks its own daemon, which meanwhile swaps builds, reloads good and bad configs, restarts crashing
# cells and is scraped. It passes if the daemon with its workers is judged steady. It needs a build with the tests.
# Usage: tests/bench/soak_itself.sh [DURATION]
set -euo pipefail
script="$(realpath "${BASH_SOURCE[0]}")"
build="${HEAPSOAK_BUILD_DIR:-$(dirname "$script")/../../build}"

# The short window fills the daemon's bounded tables within minutes, so that filling is not taken for growth.
write_config() {
  cat >soak.new <<END
trend: {window: 20s}
memory_limit: 256MiB
allocators: [glibc, jemalloc]
workloads:
  - {name: swapped, module: swapped.so, rate: 200}
  - {name: reloading, builtin: compute, rate: 50, reload_every: 200ms}
  - {name: cache, builtin: cache, params: {entries: 500}, rate: 100, schedule: rounds}
  - {name: crashing, module: '$build/test-modules/calls.so', params: {do: crash, n: 100}, rate: 100}
  - {name: passing-$1, builtin: compute, rate: 20}
END
  mv soak.new soak.yaml
}

keep_busy() {
  local builds=(add echo fnv1a uppercase)
  for ((turn = 1; ; turn++)); do
    write_config $((turn / 2 % 3))
    cp "$build/bench-modules/${builds[turn % 4]}.so" swapped.so
    if ((turn % 7 == 0)); then echo 'no: [config' >>soak.yaml; fi
    if ((turn % 11 == 0)); then truncate --size 2000 swapped.so; fi
    kill -HUP "$(<daemon.pid)"
    for path in metrics api/v1/report metrics '' metrics; do
      curl --silent --show-error --fail --output "scraped-${path##*/}" "http://127.0.0.1:$1/$path"
      sleep 1
    done
  done
}

if [[ ${1:-} == --load ]]; then keep_busy "$2"; fi

cd "$(mktemp -d)"
echo "Working in $PWD"
write_config 0
cp "$build/bench-modules/add.so" swapped.so
cat >outer.yaml <<END
allocators: [glibc]
workloads:
  - name: daemon
    command: [sh, -c, 'echo \$\$ >daemon.pid; exec "\$0" serve soak.yaml --out inner --listen "127.0.0.1:\$1"', '$build/heapsoak', '{port}']
    ready: 'http://127.0.0.1:{port}/-/ready'
    load: ['$script', --load, '{port}']
    allow: [crash] # of the cell that is there to crash
END
"$build/heapsoak" run outer.yaml --duration "${1:-1h}" --listen off --out outer
grep --extended-regexp '^heapsoak_(config_reload|cell_restarts|module_reloads)[a-z_]*total' scraped-metrics
grep --quiet '"memory_trend": "steady"' outer/report.json
