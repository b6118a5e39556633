#!/bin/sh
# The batch script of `benchlane slurm`: one agent, for as long as its allocation lasts.
# Usage: allocation.sh POOL SCRATCH AGENT [FLAG...]    an empty SCRATCH stands for $TMPDIR
set -eu
pool=$1
scratch=${2:-${TMPDIR:-/tmp}}
shift 2

# Slurm may have given less time than was asked for. With no limit it prints a word.
end=$(SLURM_TIME_FORMAT=%s squeue --noheader --jobs="$SLURM_JOB_ID" --format=%e)
case $end in
  '' | *[!0-9]*) ;;
  *) set -- "$@" --time-left="$((end - $(date +%s)))s" ;;
esac

# Training frameworks would take these to mean that srun has started their workers.
unset SLURM_PROCID SLURM_LOCALID SLURM_NODEID SLURM_NTASKS SLURM_NPROCS

state=$(mktemp -d "$scratch/benchlane-$SLURM_JOB_ID.XXXXXX")
clean_up() {
  # If the agent was killed, its runs may have slipped out of Slurm's sight. A byte stops each.
  for control in "$state"/tasks/*/control; do
    [ ! -p "$control" ] || printf x 1<>"$control"
  done
  chmod -R u+rwX "$state" || true
  rm -rf "$state" || true
}
trap clean_up EXIT
# The agent gets the signal too, and this shell stays to clean up after it.
trap : TERM
"$@" --state="$state" --name="$SLURMD_NODENAME-$SLURM_JOB_ID" --allocation="$pool/$SLURM_JOB_ID"
