#!/bin/sh
# Collects all that Schedarium reads of a Slurm site into one folder. It changes nothing.
# Usage: sh collect.sh [FOLDER] [DAYS]. The files name users, accounts and jobs' commands.
set -u
folder=${1:-slurm-export}
since=now-${2:-30}days
export TZ=UTC SLURM_BITSTR_LEN=0
unset SLURM_TIME_FORMAT SQUEUE_USERS SQUEUE_ACCOUNT SQUEUE_PARTITION SQUEUE_STATES
mkdir -p "$folder" || exit 1

# An export that fails is left out: all but the log and the nodes are optional.
save() {
  name=$1
  shift
  if ! "$@" > "$folder/$name" || ! [ -s "$folder/$name" ]; then
    rm -f "$folder/$name"
    echo "left out $name" >&2
  fi
}

# Of the columns given, those that this version of sacct has.
known() {
  all=$(sacct --helpformat)
  for column in "$@"; do
    if echo "$all" | grep -qw "$column"; then printf '%s,' "$column"; fi
  done | sed 's/,$//'
}

columns=$(known JobID JobIDRaw Cluster User Account Partition QOS Submit Eligible Start End Elapsed \
  Suspended State Timelimit NNodes NCPUS ReqCPUS ReqMem ReqTRES AllocTRES NodeList Priority Flags \
  Reservation Licenses TotalCPU TRESUsageInTot Constraints ConsumedEnergyRaw JobName SubmitLine)
# Only the steps say what jobs used. With -X the file is a third of the size, and replays as well.
save sacct.psv sacct -a -D -P -S "$since" -E now -o "$columns"
# Only tres-alloc has the GPUs that were asked for by job or by task. Free text comes last.
queue=$(printf '%s:|,' JobArrayID UserName Account Partition QOS State SubmitTime StartTime TimeUsed TimeLimit \
  NumNodes NumCPUs tres-per-node tres-alloc Reservation Licenses PriorityLong Dependency NodeList Reason Feature)
save squeue.psv squeue -a -O "${queue}Name:"
save sshare.psv sshare -a -l -m -P

group=GrpJobs,GrpJobsAccrue,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpSubmit,GrpWall
each=MaxTRES,MaxTRESPerNode,MaxTRESMins,MaxWall,MinPrioThres
save assoc.psv sacctmgr -P show assoc \
  "format=Cluster,Account,User,Partition,ParentName,Share,Priority,$group,$each,MaxJobs,MaxJobsAccrue,MaxSubmit"
qos=Name,Priority,GraceTime,Preempt,PreemptExemptTime,PreemptMode,Flags,UsageThres,UsageFactor,$group,$each,MinTRES
qos=$qos,MaxTRESPU,MaxJobsPU,MaxJobsAccruePU,MaxSubmitPU,MaxTRESPA,MaxJobsPA,MaxJobsAccruePA,MaxSubmitPA
for newer in LimitFactor MaxTRESRunMinsPU,MaxTRESRunMinsPA; do
  if sacctmgr -P show qos "format=$newer" > /dev/null 2>&1; then qos=$qos,$newer; fi
done
save qos.psv sacctmgr -P show qos "format=$qos"
save events.psv sacctmgr -P show event event=node "start=$since" format=Cluster,NodeName,Start,End,State
save reservations.psv sacctmgr -P show reservation "start=$since" format=Cluster,Name,TRES,Start,End,NodeName,Flags

save scontrol-config.txt scontrol show config
save scontrol-nodes.txt scontrol -a show nodes
save scontrol-partitions.txt scontrol -a show partitions
save scontrol-reservations.txt scontrol show reservations
echo "wrote $folder; open it with: schedarium inspect $folder" >&2
