#!/usr/bin/env bash
# Records the sessions of this folder again. It needs a GPU: record.sh WARPSIGHT FOLDER
set -euo pipefail
warpsight=$(realpath "$1")
tests=$(realpath "$(dirname "$0")/../..")
mkdir -p "$2"
cd "$2"
cp "$tests/data/programs/attn.cu" "$tests/nan/jobs/chain.cu" .
nvcc -arch=native -O3 -lineinfo chain.cu -o chain_O &
nvcc -arch=native -g -G attn.cu -o attn_G
wait

# record NAME COMMAND...
record() {
  local name=$1 command flags=()
  for command in "${@:2}"; do flags+=(-ex "$command"); done
  "$warpsight" --batch --record "$name.recording" "${flags[@]}" "./$name"
}

record chain_O 'tbreak chain.cu:26' run 'info args' 'next 5' next backtrace step step step next
record attn_G 'break attn.cu:51' run 'continue' 'condition 1 t0 == 64' 'continue' 'print -lanes score' 'print acc' \
  'print t0' stepi 'print lane' delete 'continue' 'save-scenario -force attn_G.scenario'
