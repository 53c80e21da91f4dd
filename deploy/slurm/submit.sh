#!/usr/bin/env bash
# Submits a night as a job array, and a job that merges its shards whatever becomes of them. It prints that job's
# id, and the job's exit status is the night's. FOLDER must be new, and shared by the nodes.
# Usage: submit.sh SHARDS FOLDER CONFIG [FLAGS OF heapsoak run]
set -euo pipefail
here="$(dirname "$(realpath "${BASH_SOURCE[0]}")")"

if (($# < 3)) || [[ ! $1 =~ ^[1-9][0-9]*$ ]]; then
  echo "Usage: $0 SHARDS FOLDER CONFIG [FLAGS OF heapsoak run]" >&2
  exit 2
fi
shards=$1
folder=$2
shift 2
# A shard of an earlier night could otherwise stand in for a lost one.
mkdir -p "$(dirname "$folder")"
mkdir "$folder" || exit 2

array=$(sbatch --parsable --array="0-$((shards - 1))" --output="$folder/shard-%a.log" \
  "$here/shard.sh" "$shards" "$folder" "$@")
sbatch --parsable --dependency="afterany:${array%%;*}" --output="$folder/merge.log" "$here/merge.sh" "$shards" "$folder"
