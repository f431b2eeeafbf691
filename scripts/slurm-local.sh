#!/usr/bin/env bash
# Runs a command beside a throwaway single-node Slurm that listens on loopback only.
# Needs root, and Debian's slurm-wlm and munge.
set -euo pipefail
[[ $# -gt 0 ]] || { echo "usage: slurm-local.sh COMMAND..." >&2; exit 2; }

# Slurm listens on the address of the host's name, so it gets a name of its own.
if [[ -z ${SLURM_LOCAL_INSIDE:-} ]]; then
  SLURM_LOCAL_INSIDE=1 exec unshare --uts "$0" "$@"
fi
hostname localhost

state=$(mktemp -d) daemons=()
stop() {
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$state"
}
trap stop EXIT
chmod 755 "$state"
export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=local
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/saved
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 State=UNKNOWN
PartitionName=all Nodes=ALL Default=YES State=UP
CONF

start() {
  "$@" >>"$state/log" 2>&1 &
  daemons+=($!)
}
await() {
  for _ in {1..150}; do
    if eval "$1" 2>/dev/null; then return; fi
    sleep 0.2
  done
  cat "$state/log" >&2
  exit 1
}
mungekey --create --keyfile="$state/munge.key"
start munged --foreground --force --key-file="$state/munge.key" --socket="$state/munge.socket" \
  --pid-file="$state/munged.pid" --seed-file="$state/munged.seed"
await '[[ -S $state/munge.socket ]]'
start slurmctld -D
start slurmd -D -N localhost
await '[[ $(sinfo --noheader --format=%T) == idle ]]'
"$@"
