#!/usr/bin/env bash
# Holds `watch` against mallinfo2 under the glibc of a Debian suite, which it takes from this system's own mirror.
# It needs the benchmarks to be built. Usage: tests/bench/newer_glibc.sh SUITE
set -euo pipefail
suite=$1
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

newer=$PWD/build/glibc-$suite
libraries=$newer/usr/lib/x86_64-linux-gnu
if [[ ! -d $libraries ]]; then
  mkdir -p "$newer/lists/partial"
  # shellcheck disable=SC2016  # apt fills in these fields
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$newer/sources.list"
  apt=(apt-get -qq -o "Dir::Etc::SourceList=$newer/sources.list" -o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$newer/lists" -o "Dir::Cache=$newer")
  "${apt[@]}" update
  (cd "$newer" && "${apt[@]}" download "libc6/$suite" && dpkg-deb --extract libc6_*.deb .)
fi
"$libraries/ld-linux-x86-64.so.2" --version | sed -n 1p
build/tests/bench_watching accuracy "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries"
