#!/bin/sh
# Extracts features in N shards, one for each task of a Slurm array:
#
#   sbatch --array=0-7 slurm-extract.sh 8 shards --model resnet50.onnx --data photos/
#   rmtfeat analyze --features shards
#
# N is an argument, and not the array's size, so that --array=3 redoes shard 3 alone.
# A requeued task resumes from the cache, if its new node can see that folder too.
#
#SBATCH --job-name=rmtfeat
#SBATCH --cpus-per-task=8
#SBATCH --mem=4G
#SBATCH --time=2:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -eu

usage="usage: sbatch --array=0-LAST slurm-extract.sh N OUTDIR --model M --data DIR"
index=${SLURM_ARRAY_TASK_ID:?$usage}
count=${1:?$usage}
out=${2:?$usage}
shift 2

exec rmtfeat extract "$@" --threads "$SLURM_CPUS_PER_TASK" --shard "$index/$count" --out "$out/$index-of-$count.npz"
