#!/usr/bin/env bash
# Stores a small run of every sort with a released build, for released_test.cpp to open.
# Usage: store_runs.sh BUILD_FOLDER ARCHIVE. It needs root, for namespaces that hide the host's name and paths.
set -euo pipefail

if [[ $$ != 1 ]]; then
  exec unshare --mount --uts --pid --fork --mount-proc "$0" "$(realpath "$1")" "$(realpath "$2")"
fi
hostname example
mount -t tmpfs none /srv
mkdir /srv/heapsoak /srv/runs
cp -r "$1/heapsoak" "$1/lib" /srv/heapsoak
cp "$(dirname "$0")"/stored*.c /srv/runs
cd /srv/runs
PATH=/srv/heapsoak:/usr/bin:/bin

cc -shared -fPIC -fno-builtin -s stored.c -o stored.so
cc -fno-builtin -s stored_program.c -o program
mkdir inputs
echo one >inputs/a
echo three >inputs/b
cat >soak.yaml <<'END'
allocators: [glibc, {name: one-arena, base: glibc, env: {MALLOC_ARENA_MAX: 1}}]
workloads:
  - {name: steady, module: stored.so, inputs: inputs}
END
cat >leak.yaml <<'END'
allocators: [glibc]
workloads:
  - {name: leaky, module: stored.so, rate: 500}
END
cat >labelled.yaml <<'END'
allocators: [glibc]
workloads:
  - {name: labelled, command: ./program steady --label=q7Zx41kd9, load: sleep 0.2, ready: "output:ready"}
END
echo 'workloads: [{name: replay, trace: recorded.trace}]' >replay.yaml

# A failing verdict is wanted here.
heapsoak run leak.yaml --duration 2s --out run --listen off || [[ $? == 1 ]]
heapsoak exec --duration 2s --allocators glibc --out exec --listen off --env COLOUR=ultramarine \
  -- sh -c 'sleep 60' --password=swordfish || [[ $? == 3 ]]
timeout --foreground --preserve-status 2 heapsoak serve soak.yaml --out serve --listen off
heapsoak compare soak.yaml --duration 1s --out compare
heapsoak run soak.yaml --calls 2000 --checks regression --history history --listen off
heapsoak accept history
heapsoak run soak.yaml --calls 2000 --checks regression --history history --listen off
heapsoak exec --duration 1s --allocators glibc --checks regression --history exec-history --listen off \
  --env COLOUR=ultramarine -- sh -c 'sleep 60' --password=swordfish
heapsoak record -o recorded.trace -- sort inputs/a inputs/b
heapsoak run replay.yaml --allocators glibc --calls 20 --checks budget --out replay --listen off
heapsoak exec --duration 8s --allocators glibc --out exec-leak --listen off -- ./program leak q7Zx41kd9 ||
  [[ $? == 1 ]]
heapsoak explain --duration 10s --allocators glibc --out explain -- ./program leak || [[ $? == 1 ]]
heapsoak tune --duration 10s --allocators glibc,jemalloc --out tune -- ./program steady || [[ $? == 3 ]]
./program leak &
heapsoak watch $! --duration 10s --out watch --listen off || [[ $? == 1 ]]
kill $!
for _ in 1 2; do heapsoak run labelled.yaml --duration 1s --checks regression --history labelled --listen off; done
timeout --foreground --preserve-status 3 \
  heapsoak run labelled.yaml --duration 1h --checks budget --out unfinished --listen off || [[ $? == 3 ]]

find . \( -name 'report.html' -o -name '*.xml' -o -name '*.md' -o -name 'bencher.json' \) -delete
rm stored*.c
tar --create --xz --owner=0 --group=0 --file "$2" .
