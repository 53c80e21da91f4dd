#!/usr/bin/env bash
# Runs the README's two commands on the last commit, in a new Debian 13 that stays in FOLDER. It needs root.
# Usage: tests/bench/debian_13.sh FOLDER [CTEST FLAGS]
set -euo pipefail
tree=$(realpath "$1")
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source tests/bench/debian_tree.sh

[[ -d $tree ]] || make_debian_tree trixie "$tree"
[[ -d $tree/heapsoak ]] || git clone --quiet "file://$PWD" "$tree/heapsoak"
git -C "$tree/heapsoak" pull --quiet
cp /etc/hosts /etc/resolv.conf "$tree/etc/"

inside() { in_debian_tree "$tree" /heapsoak "$@"; }
inside deploy/quickstart.sh --listen off
inside tests/run.sh "${@:2}"
