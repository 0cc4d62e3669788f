#!/usr/bin/env bash
# One shard of the gate on a suite, as one task of a Slurm job array. docs/tasks/cluster.md has the rest.
#
#   sbatch --array=0-15 scripts/suite.sbatch 16 shards --lit llvm/test/Transforms --baseline lit.json
#
# The arguments are the number of shards, a folder that all nodes share, and flags for `thimble gate`. THIMBLE names
# the binary, unless it is on the PATH. The number is not taken from the array, so that an array can redo some shards.
#
#SBATCH --job-name=thimble
#SBATCH --cpus-per-task=1
#SBATCH --requeue
#SBATCH --output=thimble-%A_%a.log
#SBATCH --open-mode=append
set -euo pipefail

if [ -z "${SLURM_ARRAY_TASK_ID:-}" ] || [ $# -lt 3 ]; then
    echo "usage: sbatch --array=0-LAST suite.sbatch SHARDS FOLDER --lit PATH... [FLAG...]" >&2
    exit 2
fi
shards=$1
folder=$2
shift 2
mkdir -p "$folder"

# A shard that starts again finds its verdicts in the cache, so Slurm's signals need no handler.
exec "${THIMBLE:-thimble}" gate --shard "$SLURM_ARRAY_TASK_ID/$shards" --jobs "$SLURM_CPUS_PER_TASK" \
    --cache "$folder/cache" --out "$folder/shard-$SLURM_ARRAY_TASK_ID" --junit "$folder/shard-$SLURM_ARRAY_TASK_ID.xml" "$@"
