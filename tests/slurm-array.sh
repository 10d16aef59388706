#!/usr/bin/env bash
# Runs a sweep as a job array on a real one-node Slurm, and compares it with the same sweep run here.
# The daemons live in namespaces of their own that hold only loopback, and end with this script.
set -euo pipefail

if [ "${1:-}" != inside ]; then
  [ "$(id -u)" = 0 ] || { echo "this test starts Slurm's daemons, which needs root" >&2; exit 1; }
  if ! command -v slurmctld slurmd ip | wc -l | grep -qx 3; then
    apt-get update -q && apt-get install -y -q slurm-wlm iproute2
  fi
  exec unshare --net --pid --mount --uts --ipc --fork --kill-child --mount-proc bash "$0" inside
fi

schedarium=$(realpath "${CARGO_TARGET_DIR:-target}/release/schedarium")
work=$(mktemp -d)
trap 'kill $(jobs -p); wait; rm -rf "$work"' EXIT
cd "$work"
mkdir state spool
hostname localhost
ip link set lo up
# With 127.0.0.1 as the only address, getaddrinfo finds none.
ip address add 127.0.0.2/8 dev lo

export SLURM_CONF=$work/slurm.conf
printf '%s\n' ClusterName=test 'SlurmctldHost=localhost(127.0.0.1)' SlurmUser=root AuthType=auth/none CredType=cred/none \
  "StateSaveLocation=$work/state" "SlurmdSpoolDir=$work/spool" "SlurmctldPidFile=$work/controller.pid" "SlurmdPidFile=$work/node.pid" \
  ProctrackType=proctrack/linuxproc SelectType=select/cons_tres SelectTypeParameters=CR_Core SlurmdParameters=config_overrides \
  SchedulerParameters=batch_sched_delay=0 CommunicationParameters=NoInAddrAny,NoCtldInAddrAny MailProg=/bin/true \
  'NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=2' 'PartitionName=all Nodes=node Default=YES' > "$SLURM_CONF"
echo CgroupPlugin=cgroup/v1 > cgroup.conf
slurmctld -D > controller.log 2>&1 &
slurmd -D -N node > node.log 2>&1 &

sweep=(sweep example:backfill --vary 'policy=fcfs,easy,conservative' --vary processors=128..160:16 --set jitter_s=60 --seeds 2)
"$schedarium" "${sweep[@]}" --json > local.json
"$schedarium" "${sweep[@]}" --slurm=4 --out shards > array.sh
submit() { timeout 120 sbatch --wait array.sh || { tail controller.log node.log ./schedarium-*.log; exit 1; }; }
submit
"$schedarium" merge shards/*.json --json | cmp - local.json

rm shards/shard-2-of-4.json
submit
"$schedarium" merge shards/*.json --json | cmp - local.json
[ "$(cat schedarium-*.log | grep -c 'finished already')" = 3 ]
echo "the job array gave the local sweep's results, and its rerun skipped the three finished shards"
