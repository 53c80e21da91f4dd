#!/usr/bin/env bash
# Runs deploy/slurm for real, on a one-node cluster with a network of its own that has only loopback. It needs root.
# The nights pass, regress, and lose a shard.
set -euo pipefail
script="$(realpath "${BASH_SOURCE[0]}")"
source_dir="$(dirname "$script")/../.."
export HEAPSOAK="${HEAPSOAK_BUILD_DIR:-$source_dir/build}/heapsoak"

if [[ ${1:-} != --inside ]]; then
  "$source_dir/deploy/dependencies.sh" slurm
  exec unshare --net "$script" --inside
fi
ip link set lo up
# With no address but 127.0.0.1, Slurm's resolver finds none at all.
ip address add 127.0.0.2/8 dev lo
cd "$(mktemp -d)"
chmod 755 .
servers=()
trap 'kill "${servers[@]}"; wait' EXIT

export SLURM_CONF=$PWD/slurm.conf
cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$PWD/munge.socket
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=1
PartitionName=all Nodes=ALL Default=YES
END
mungekey --create --keyfile munge.key
munged --foreground --socket "$PWD/munge.socket" --key-file "$PWD/munge.key" --pid-file "$PWD/munge.pid" \
  --seed-file "$PWD/munge.seed" 2>munge.log &
servers+=($!)

await() {
  local deadline=$((SECONDS + 180))
  until "$@"; do
    if ((SECONDS > deadline)); then echo "Gave up on: $*; the logs are in $PWD" >&2 && exit 1; fi
    sleep 0.5
  done
}
node_is_idle() { [[ $(sinfo --noheader --format=%T 2>/dev/null) == idle ]]; }
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }

await test -S munge.socket
slurmctld -D 2>slurmctld.log &
servers+=($!)
slurmd -D 2>slurmd.log &
servers+=($!)
await node_is_idle

cat >soak.yaml <<END
allocators: [glibc, jemalloc]
workloads:
  - {name: own, module: own.so}
  - {name: compute, builtin: compute}
  - {name: parse, builtin: parser}
END

# NAME ALLOCATIONS STATUS TEXT [SHARD TO CANCEL]
night() {
  cc -O2 -shared -fPIC -fno-builtin -DALLOCATIONS="$2" "$source_dir/tests/deploy/project/"{codec,soak}.c \
    -I "$source_dir/workloads/include" -o own.so
  local merge
  merge=$("$source_dir/deploy/slurm/submit.sh" 3 "$1" soak.yaml --calls 500 --checks budget,regression --history history)
  if [[ ${5:-} ]]; then scancel "$((merge - 1))_$5"; fi
  await queue_is_empty
  scontrol show job "$merge" | grep --only-matching "ExitCode=$3:0"
  grep "$4" "$1/merge.log"
}

night first 3 0 'pass: of 6 cells'
night second 3 0 'pass: of 6 cells'
night worse 4 1 'own on glibc: regression'
night lossy 3 3 'Shard 2/3 is missing, and with it parse' 2
echo "Slurm ran four nights as expected."
