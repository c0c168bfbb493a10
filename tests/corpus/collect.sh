#!/usr/bin/env bash
# Runs the corpus on a GPU, and leaves what judge.py reads in FOLDER: for each case and build, the program's own account
# of its bad accesses (NAME.MODE.txt) and a dump, a report or compute-sanitizer's output.
set -uo pipefail

if (($# < 2)); then
  echo "usage: collect.sh FOLDER MODE...    (modes: light, whole, live, sanitizer; settings: ONLY, JOBS, WARPSIGHT)" >&2
  exit 2
fi
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1/bin"
folder=$(cd "$1" && pwd)
shift
warpsight=${WARPSIGHT:-$here/../../build/warpsight}
export folder warpsight

build() {
  local source=$1 suffix=$2 program
  shift 2
  program=$folder/bin/$(basename "$source" .cu)_$suffix
  [[ $program -nt $source ]] || nvcc -std=c++17 -arch="${ARCH:-native}" "$@" -o "$program" "$source"
}

# run_case MODE PROGRAM CASE
run_case() {
  local mode=$1 program=$2 name=$3
  local stem=$folder/${name}_${program##*_}.$mode
  case $mode in
    light | whole)
      [[ $mode == light ]] && export CUDA_COREDUMP_GENERATION_FLAGS=skip_global_memory,skip_constbank_memory
      CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 CUDA_COREDUMP_FILE=$stem.core timeout 30 "$program" "$name"
      ;;
    live) timeout 40 "$warpsight" --batch -ex run -ex 'explain --json' --args "$program" "$name" ;;
    sanitizer) timeout 30 compute-sanitizer --show-backtrace device --print-limit 200 "$program" "$name" ;;
  esac >"$stem.txt" 2>&1 </dev/null
  return 0
}
export -f run_case

for source in "$here"/*.cu; do
  build "$source" O -O3 -lineinfo &
  build "$source" G -g -G &
done
wait

for mode in "$@"; do
  for program in "$folder"/bin/*_O "$folder"/bin/*_G; do
    "$program" | grep -E "${ONLY:-.}" | while read -r name; do printf '%s\0' "$mode" "$program" "$name"; done
  done | xargs -0 -n 3 -P "${JOBS:-8}" bash -c 'run_case "$@"' run_case
done
