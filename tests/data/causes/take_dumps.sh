#!/usr/bin/env bash
# Runs every case on a GPU, and leaves in FOLDER its dump (NAME.core) and what a right report says (NAME.txt).
set -uo pipefail

if (($# != 1)); then
  echo "usage: take_dumps.sh FOLDER    (settings: SOURCES, ONLY, JOBS, BUILD=O|G, WHOLE=1)" >&2
  exit 2
fi
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1/bin"
folder=$(cd "$1" && pwd)
build=${BUILD:-O}
# A kernel that is loaded at its launch may be put where a case has just freed memory.
export folder build CUDA_MODULE_LOADING=EAGER

run_case() {
  local program=$1 name=$2
  local stem=$folder/${name}_$build${WHOLE:+_whole}
  [[ ${WHOLE:-} ]] || export CUDA_COREDUMP_GENERATION_FLAGS=skip_global_memory,skip_constbank_memory
  export CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 CUDA_COREDUMP_FILE=$stem.core
  [[ $name == hang_* ]] && export CUDA_ENABLE_USER_TRIGGERED_COREDUMP=1 CUDA_COREDUMP_PIPE=$stem.pipe
  timeout -k 1 25 "$program" "$name" >"$stem.txt" 2>&1 </dev/null &
  if [[ $name == hang_* ]]; then
    until [[ -p $stem.pipe ]] || ! kill -0 $!; do sleep 0.1; done
    sleep 2
    timeout 5 dd if=/dev/zero of="$stem.pipe" bs=1M count=1 conv=nocreat status=none
  fi
  wait
  rm -f "$stem.pipe"
}
export -f run_case

flags=(-O3 -lineinfo)
[[ $build == G ]] && flags=(-g -G)
read -ra sources <<<"${SOURCES:-tensor_copies causes variants}"
for source in "${sources[@]}"; do
  [[ -x $folder/bin/${source}_$build ]] ||
    (cd "$here" && nvcc -std=c++17 -gencode arch=compute_90a,code=sm_90a "${flags[@]}" -o "$folder/bin/${source}_$build" "$source.cu" -lcuda) &
done
wait

for source in "${sources[@]}"; do
  program=$folder/bin/${source}_$build
  "$program" | grep -E "${ONLY:-.}" | while read -r name; do printf '%s\0' "$program" "$name"; done
done | xargs -r -0 -n 2 -P "${JOBS:-4}" bash -c 'run_case "$@"' run_case 2>/dev/null
