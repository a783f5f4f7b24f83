#!/usr/bin/env bash
# Runs a command with a Slurm of its own: one machine, on loopback, gone afterwards. It needs root.
# Usage: scripts/local_slurm.sh COMMAND...
set -euo pipefail
source "$(dirname "$0")/packages.sh"

# Slurm listens on whatever the host's name resolves to. In namespaces of its own, there is only loopback.
if [[ ${1:-} != --inside ]]; then
  install_missing slurm-wlm munge iproute2
  exec unshare --net --uts "$0" --inside "$@"
fi
shift
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # getaddrinfo does not count 127.0.0.1 as having IPv4

folder=$(mktemp -d)
daemons=()
stop() {
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$folder"
}
trap stop EXIT
chmod 755 "$folder"
mkdir "$folder"/{state,spool}

export SLURM_CONF=$folder/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=local
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc)
PartitionName=all Nodes=localhost Default=YES State=UP
END

mungekey --create --keyfile="$folder/munge.key"
munged --foreground --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" \
  --pid-file="$folder/munged.pid" --seed-file="$folder/munged.seed" &>"$folder/munged.log" &
daemons+=($!)
until [[ -S $folder/munge.socket ]] || ! kill -0 $!; do sleep 0.1; done
for daemon in slurmctld slurmd; do
  "$daemon" -D &>"$folder/$daemon.log" &
  daemons+=($!)
done
until [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; do
  if ((SECONDS > 120 || $(jobs -r | wc -l) < ${#daemons[@]})); then
    tail "$folder"/*.log >&2
    exit 1
  fi
  sleep 0.5
done
"$@"
