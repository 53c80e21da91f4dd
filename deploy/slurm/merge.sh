#!/usr/bin/env bash
#SBATCH --job-name=heapsoak-merge
# The last job that submit.sh makes. Arguments: SHARDS FOLDER. HEAPSOAK_PUSH can name a Pushgateway.
set -euo pipefail
folders=()
for ((index = 0; index < $1; index++)); do folders+=("$2/shard-$index"); done
exec "${HEAPSOAK:-heapsoak}" report "${folders[@]}" --out "$2" ${HEAPSOAK_PUSH:+--push "$HEAPSOAK_PUSH"}
