#!/usr/bin/env bash
# On a machine with an sm_90 GPU: take_dumps.sh FOLDER. Hangs each kernel at -G and -O3, and has the driver dump it.
# dumps.tar.xz is that folder's *.core.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && cd "$1"

# take PROGRAM NAME BUILD
take() {
  local dump=$PWD/$2_$3 flags=skip_global_memory,skip_constbank_memory,skip_local_memory
  case $2 in
    too_many_blocks) flags+=,skip_shared_memory ;;
    host_flag | look_back) flags=skip_local_memory ;;
    poll_in_helper | barrier_helper | barrier_count) flags=skip_global_memory,skip_constbank_memory ;;
  esac
  CUDA_ENABLE_USER_TRIGGERED_COREDUMP=1 CUDA_COREDUMP_PIPE=$dump.pipe CUDA_COREDUMP_FILE=$dump.core \
    CUDA_COREDUMP_GENERATION_FLAGS=$flags timeout -s KILL 15 "./$1_$3" "$2" 2>&1 | {
    read -r _ && sleep 0.5 && timeout 5 dd if=/dev/zero of="$dump.pipe" bs=1M count=1 status=none
    cat
  } >"$dump.log" 2>&1 || true
}
export -f take

for program in waits library_waits; do
  nvcc -arch=sm_90 -g -G -o "${program}_G" "$here/$program.cu" &
  nvcc -arch=sm_90 -O3 -lineinfo -o "${program}_O" "$here/$program.cu" &
done
wait
for program in waits library_waits; do
  grep -oP 'if \(is\("\K\w+' "$here/$program.cu" | sed "s/.*/$program & G\n$program & O/"
done | xargs -L 1 -P 14 bash -c 'take "$@"' take
