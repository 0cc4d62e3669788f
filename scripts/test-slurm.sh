#!/usr/bin/env bash
# Runs a campaign as a job array on a one-node Slurm, and ends two of its shards midway: one as a preemption does, with
# SIGTERM, and one with SIGKILL. Once they are requeued, the merged result must be that of an uninterrupted campaign.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/install.sh

if [ "${1:-}" != --on-slurm ]; then
    install_packages slurmctld slurmd slurm-client munge python3
    build_thimble
    as_root env THIMBLE="$THIMBLE" scripts/slurm.sh scripts/test-slurm.sh --on-slurm
    exit
fi

batch=$PWD/scripts/campaign.sbatch
work=$(mktemp -d)
trap '[ $? -eq 0 ] || tail "$work"/*.log >&2; rm -rf "$work"' EXIT
cd "$work"

fail() {
    echo "error: $1" >&2
    exit 1
}

await() {
    for _ in $(seq 600); do
        "$@" && return
        sleep 0.2
    done
    fail "gave up waiting for: $*"
}

queue_is_empty() {
    [ -z "$(squeue --noheader "$@")" ]
}

# Merges a folder of shards, which have findings.
merge() {
    local status=0
    "$THIMBLE" merge "$1" --out "$1-merged" 2>merge.log || status=$?
    [ $status -eq 1 ] || fail "merging ended with $status"
}

# An optimizer with a bug. While the file `hold` exists it stalls on a late case of shards 1 and 2, so that they are
# midway when the signals come, however fast the machine is.
cat >optimizer <<'END'
#!/bin/sh
module=$(cat)
case $module in *@f250\(* | *@f251\(*) while [ -e hold ]; do sleep 0.2; done ;; esac
printf '%s\n' "$module" | sed 's/icmp slt/icmp sle/'
END
chmod +x optimizer
flags=(--seed 3 --cases 420 --shrink 1 --timeout 300 --against ./optimizer)

touch hold
job=$(sbatch --parsable --array=0-2 "$batch" 3 interrupted "${flags[@]}")
await grep -qs '"complete": true' interrupted/shard-0/campaign.json
for shard in 1 2; do
    await grep -qs '"stage"' interrupted/shard-$shard/campaign.json
done
scancel --full --signal=KILL "${job}_2"
await queue_is_empty --jobs="${job}_2"
merge interrupted
grep -qx 'of 3 shards, unfinished: 1-2' merge.log || fail "the unfinished shards are not named"

scontrol requeuehold "${job}_1"
await queue_is_empty --states=RUNNING,COMPLETING
rm hold
scontrol release "${job}_1"
scontrol requeue "${job}_2"
sbatch --quiet --array=0-2 "$batch" 3 whole "${flags[@]}"
await queue_is_empty
for shard in 1 2; do
    grep -q '^resuming in .* after [1-9]' "thimble-${job}_$shard.log" || fail "shard $shard did not resume"
done
[ "$(squeue --noheader --array --states=COMPLETED | wc -l)" -eq 6 ] || fail "a job failed"

merge whole
merge interrupted
! grep 'shards,' merge.log || fail "a shard is lacking"
diff --recursive --ignore-matching-lines='"seconds"' whole-merged interrupted-merged
echo "The interrupted campaign equals the uninterrupted one: $(head -n 1 merge.log)"
