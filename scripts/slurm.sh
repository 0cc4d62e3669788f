#!/usr/bin/env bash
# Runs a command beside a one-node Slurm, which it starts before and stops after. It needs root.
#
#   sudo scripts/slurm.sh sinfo
#
# The daemons listen on loopback alone, and their key, settings and state are in a scratch folder.
set -euo pipefail

# Slurm binds to what the host's name resolves to, so the daemons get a namespace in which that is `localhost`.
if [ "$(hostname)" != localhost ]; then
    exec unshare --uts sh -c 'hostname localhost && exec "$@"' sh "$0" "$@"
fi

scratch=$(mktemp -d)
export SLURM_CONF=$scratch/slurm.conf
daemons=()

await() {
    for _ in $(seq 300); do
        "$@" && return
        sleep 0.2
    done
    echo "error: gave up waiting for: $*" >&2
    return 1
}

is_idle() {
    [ "$(sinfo --noheader --format=%T 2>/dev/null)" = idle ]
}

stop() {
    local status=$?
    [ $status -eq 0 ] || tail -n 20 "$scratch"/*.log >&2
    if [ -n "${is_up:-}" ]; then
        scancel --user=root && await is_idle || status=1
    fi
    kill "${daemons[@]}" || true
    wait
    rm -rf "$scratch"
    exit $status
}
trap stop EXIT

read -r controller_port node_port < <(python3 -c '
import socket
sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
print(*(each.getsockname()[1] for each in sockets))')

# `cred_expire` is also how long a requeued job waits.
cat >"$SLURM_CONF" <<END
ClusterName=scratch
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$scratch/munge.socket,cred_expire=10
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=3
PartitionName=all Nodes=ALL Default=YES
END

chmod 755 "$scratch"
mkdir "$scratch/state" "$scratch/spool"
mungekey --create --keyfile="$scratch/munge.key"
munged --foreground --key-file="$scratch/munge.key" --socket="$scratch/munge.socket" --pid-file="$scratch/munged.pid" \
    --seed-file="$scratch/munge.seed" >"$scratch/munged.log" 2>&1 &
daemons+=($!)
await test -S "$scratch/munge.socket"
for daemon in slurmctld slurmd; do
    $daemon -D >"$scratch/$daemon.log" 2>&1 &
    daemons+=($!)
done
await is_idle
is_up=yes

"$@"
