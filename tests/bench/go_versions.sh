#!/usr/bin/env bash
# Holds what `watch` reads of a stripped Go program against that program's own runtime/metrics, for Debian's Go and for
# each of conda-forge's that is named. It needs micromamba. Usage: tests/bench/go_versions.sh VERSION...
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
compilers=(go)
for version in "$@"; do
  [[ -x build/go/$version/bin/go ]] ||
    micromamba create --yes --quiet --prefix "$PWD/build/go/$version" --channel conda-forge "go-nocgo=$version"
  compilers+=("build/go/$version/bin/go")
done

status=0
for go in "${compilers[@]}"; do
  CGO_ENABLED=0 GOTOOLCHAIN=local "$go" build -ldflags='-s -w' -o "$work/service" tests/programs/runtimes/service.go
  coproc "$work/service" tell
  read -r live goroutines <&"${COPROC[0]}"
  build/heapsoak watch "$COPROC_PID" --duration 2s --listen off --out "$work/out" >/dev/null 2>&1 || true
  kill "$COPROC_PID"
  wait || true
  python3 - "$("$go" env GOVERSION)" "$live" "$goroutines" "$work/out/report.json" <<'END' || status=1
import json, sys
cell = json.load(open(sys.argv[4]))["cells"][0]
heap = abs(cell["runtime_heap"]["live_bytes"] / int(sys.argv[2]) - 1)
goroutines = abs(cell["resources"]["goroutines"]["count"] / int(sys.argv[3]) - 1)
print(f"{sys.argv[1]}: the live heap is {heap:.3%} off (limit 1%), and the goroutines {goroutines:.2%} (limit 2%)")
sys.exit(heap > 0.01 or goroutines > 0.02)
END
  rm -r "$work/out"
done
exit "$status"
