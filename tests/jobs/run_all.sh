#!/bin/bash
# Runs each failing job here once under `warpsight run`, and keeps its output and report: run_all.sh WARPSIGHT FOLDER
# It needs a GPU, nvcc, PyTorch, CuPy and JAX. Each job starts with its true cause and the right answer.
set -u
warpsight=$(realpath "$1")
mkdir -p "$2"
results=$(realpath "$2")
cd "$(dirname "$0")" || exit

for file in *.cu *.py; do
  name=${file%.*}
  case $name:$(head -n 1 "$file") in
    one_gpu:*) continue ;;
    *'Two ranks.') command=(torchrun --nproc-per-node 2 --master-addr 127.0.0.1 "$file") ;;
    *'Three ranks.') command=(torchrun --nproc-per-node 3 --master-addr 127.0.0.1 "$file") ;;
    *:'#'*) command=(python3 "$file") ;;
    *)
      nvcc -O3 -lineinfo -g -arch=native "$file" -o "$results/$name" -lcuda || exit
      command=("$results/$name")
      ;;
  esac
  timeout 120 "$warpsight" run --no-dump --hang-after 4s --report "$results/$name.json" -- "${command[@]}" \
    >"$results/$name.txt" 2>&1
  echo "$name: exit code $?"
done
