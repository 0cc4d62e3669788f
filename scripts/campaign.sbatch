#!/usr/bin/env bash
# One shard of a campaign, as one task of a Slurm job array. docs/tasks/cluster.md has the rest.
#
#   sbatch --array=0-15 scripts/campaign.sbatch 16 shards --seed 1 --cases 100000000
#
# The arguments are the number of shards, a folder that all nodes share, and flags for `thimble fuzz`. THIMBLE names
# the binary, unless it is on the PATH. The number is not taken from the array, so that an array can redo some shards.
#
#SBATCH --job-name=thimble
#SBATCH --cpus-per-task=1
#SBATCH --requeue
#SBATCH --output=thimble-%A_%a.log
#SBATCH --open-mode=append
set -euo pipefail

refuse() {
    echo "error: $1" >&2
    echo "usage: sbatch --array=0-LAST campaign.sbatch SHARDS FOLDER --seed N [FLAG...]" >&2
    exit 2
}

[ -n "${SLURM_ARRAY_TASK_ID:-}" ] || refuse "this is no task of a job array"
[ $# -ge 2 ] || refuse "the number of shards and their folder are needed"
shards=$1
out=$2/shard-$SLURM_ARRAY_TASK_ID
shift 2
has_seed=
for flag; do
    case $flag in --seed | --seed=*) has_seed=yes ;; esac
done
[ -n "$has_seed" ] || refuse "--seed is needed, or each shard would choose its own"

# A shard that starts again finds its record and resumes, so Slurm's signals need no handler.
while true; do
    status=0
    "${THIMBLE:-thimble}" fuzz --shard "$SLURM_ARRAY_TASK_ID/$shards" --out "$out" --jobs "$SLURM_CPUS_PER_TASK" "$@" ||
        status=$?
    # 1 is for findings, and 3 for a shard that tested too little on its own. `merge` judges those, so they are no
    # failure of a shard that is complete.
    [ $status -eq 1 ] || [ $status -eq 3 ] || exit $status
    grep -q '^  "complete": false' "$out/campaign.json" || exit 0
    # A shard also ends with 1 at a test that hangs, and then goes on past that case. With 3 it was interrupted.
    [ $status -eq 1 ] || exit $status
done
