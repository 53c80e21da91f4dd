#!/usr/bin/env bash
#SBATCH --job-name=heapsoak-shard
#SBATCH --exclusive
#SBATCH --no-requeue
# One task of the array that submit.sh makes. Arguments: SHARDS FOLDER CONFIG [FLAGS]
set -euo pipefail
exec "${HEAPSOAK:-heapsoak}" run "${@:3}" --shard "$SLURM_ARRAY_TASK_ID/$1" --out "$2/shard-$SLURM_ARRAY_TASK_ID" --listen off
