#!/usr/bin/env bash
# Runs the tests that depend on glibc's insides under the newest glibc: this system's build, in a tree of Debian sid
# that stays in FOLDER. It needs root, and Linux 6.13 for the newer guards of stacks.
# Usage: tests/bench/debian_sid.sh FOLDER [GTEST FILTER]
set -euo pipefail
tree=$(realpath "$1")
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source tests/bench/debian_tree.sh

tests=(
  'Watch.NamesTheClasses*' 'Watch.TellsFragmentation*' 'Watch.AgreesWithMallinfo*' 'Watch.LeavesTheProcess*' 'WatchedHeap.*'
  'Holdings.ThreadsThatAreNeverJoined*' 'Holdings.AnonymousMappings*' 'Explain.TellsWhatHoldsTheRest' 'Probe.CountsExactly*'
)
filter=${2:-$(IFS=: && echo "${tests[*]}"):-*Jvm*}

[[ -d $tree ]] || make_debian_tree sid "$tree"
cp /etc/hosts "$tree/etc/"

# The tests know the project by its path.
mkdir -p "$tree$PWD"
export -f in_debian_tree
inside() {
  # shellcheck disable=SC2016  # the inner shell fills these in
  unshare --mount bash -ec 'mount --bind "$PWD" "$0$PWD"; in_debian_tree "$0" "$PWD" "$@"' "$tree" "$@"
}

# So that only glibc differs, the build takes along the other allocators, sqlite3, and each library that the tree lacks.
libraries=/usr/lib/x86_64-linux-gnu
cp "$libraries"/lib{jemalloc,mimalloc,tbbmalloc,tbbmalloc_proxy,tcmalloc_minimal}.so.? "$tree$libraries/"
cp /usr/bin/sqlite3 "$tree/usr/bin/"
cp "$libraries/libsqlite3.so.0" "$tree/usr/local/lib/"  # it runs only with its own version
ldd build/heapsoak build/lib/heapsoak/heapsoak-{watcher,worker} build/tests/integration_test /usr/bin/sqlite3 |
  awk '$2 == "=>" { print $3 }' | sort -u | while read -r library; do
  [[ -e $tree$libraries/${library##*/} ]] || cp "$library" "$tree/usr/local/lib/"
done
inside ldconfig
inside getconf GNU_LIBC_VERSION
inside build/tests/integration_test --gtest_filter="$filter"
