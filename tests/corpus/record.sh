#!/usr/bin/env bash
# Records a part of the corpus anew, for corpus_test.cpp to judge. Each takes about 7 minutes.
#   record.sh BUILD_FOLDER   the runs of cases.sh. It needs root, to hide the host's name and paths.
#   record.sh series         the resident sizes of bench/record_programs.sh
set -euo pipefail

here=$(dirname "$(realpath "$0")")
pack() { tar --create --xz --sort=name --owner=0 --group=0 --directory "$1" --file "$here/$2.tar.xz" .; }
if [[ $1 == series ]]; then
  work=$(mktemp -d)
  "$here/../bench/record_programs.sh" "$work/series" 6
  pack "$work" series
  exec rm -r "$work"
elif [[ $$ != 1 ]]; then
  exec unshare --mount --uts --pid --fork --mount-proc "$here/record.sh" "$(realpath "$1")"
fi
hostname example
mount -t tmpfs none /dev/shm
work=$(mktemp -d)
chmod 755 "$work"
mount --bind "$work" /srv
mkdir /srv/heapsoak /srv/programs /srv/corpus /srv/work
cp -r "$1/heapsoak" "$1/lib" /srv/heapsoak
cp -r "$1"/test-programs/* "$1/test-modules/heaps.so" "$here"/../programs/{leaky.py,leaky.mjs,runtimes} \
  "$here"/../bench/servers/* /srv/programs
javac -d /srv/programs "$here/../programs/Leaky.java" "$here/../programs/runtimes/Service.java"
go build -trimpath -o /srv/programs/go-service /srv/programs/runtimes/service.go
PATH=/srv/heapsoak:/srv/programs:/usr/bin:/bin
echo run,truth,leak_bytes_per_second,known_by >/srv/corpus/truth.csv

# Only what the rules read stays. Findings that stood while it ran would be those of today's rules.
keep() {
  mkdir "/srv/corpus/$1"
  sqlite3 out/run.db "UPDATE processes SET state = json_remove(state, '\$.profile', '\$.standing');
    UPDATE samples SET aligned_allocations = NULL,
      recent_p99_ticks = NULL, recent_slowest_ticks = NULL, time_ns = time_ns / 1000000 * 1000000,
      running_ns = running_ns / 1000000 * 1000000;
    UPDATE samples SET minor_faults = NULL, major_faults = NULL WHERE cpu_ns IS NULL;
    VACUUM INTO '/srv/corpus/$1/run.db'"
}

running=()
finish() {
  for each in "${running[@]}"; do wait "$each"; done
  running=()
}

# add NAME TRUTH[:BYTES_A_SECOND] KNOWN_BY COMMAND... starts a run. The command stores it in `out`.
add() {
  local name=$1 truth=${2%:*} rate=
  [[ $2 != *:* ]] || rate=${2#*:}
  echo "$name,$truth,$rate,$3" >>/srv/corpus/truth.csv
  ((${#running[@]} < 14)) || finish
  mkdir "/srv/work/$name"
  (
    cd "/srv/work/$name"
    "${@:4}" >log 2>&1 || [[ $? != 2 ]] || cat log >&2
    keep "$name"
  ) &
  running+=($!)
}

# shellcheck source=tests/corpus/cases.sh
source "$here/cases.sh"
finish
pack /srv/corpus runs
rm -r "$work"
