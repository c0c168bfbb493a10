#!/usr/bin/env bash
# seed.sh FOLDER: fills FOLDER/TARGET with real inputs, for each fuzz target to start from.
set -euo pipefail
seeds=$1
cd "$(dirname "$0")/.."

# place TARGET NAME: where a seed goes.
place() {
  mkdir -p "$seeds/$1_fuzz"
  echo "$seeds/$1_fuzz/$2"
}

# seed TARGET FILE...
seed() {
  local target=$1 file
  shift
  for file in "$@"; do xz -dcf "$file" >"$(place "$target" "$(basename "$file" .xz)")"; done
}

# seed_lines TARGET: some 300 lines of the input are each a seed.
seed_lines() {
  sort -u | shuf -n 300 --random-source=examples/tour.recording | split -l 1 -a 3 - "$(place "$1" line)"
}

seed_code() {
  local source=tests/data/programs/resources.cu cubin fatbin
  cubin=$(place cubin lines.cubin)
  fatbin=$(place code_containers ptx.fatbin)
  nvcc -w -cubin -arch=sm_90 -lineinfo tests/data/programs/accesses.cu -o "$cubin"
  nvcc -w -cubin -arch=sm_90 -G $source -o "$(place cubin debug.cubin)"
  nvcc -w -cubin -arch=sm_90a $source -o "$(place code_containers plain.cubin)"
  nvcc -w -c -arch=sm_80 -lineinfo $source -o "$(place code_containers object.o)"
  nvcc -w -fatbin -arch=sm_80 -lineinfo $source -o "$fatbin"
  cuobjdump -res-usage "$fatbin" >"$(place code_listings resources)"
  cuobjdump -ptx "$fatbin" >"$(place code_listings ptx)"
  cuobjdump -lelf -lptx "$fatbin" >"$(place code_listings units)"
  cuobjdump -sass "$cubin" | sed -n 's|^ */\*[0-9a-f]*\*/ *\([^;]*\);.*|\1|p' | split -l 64 - "$(place sass code)"
  nvcc -w -cubin -arch=sm_90 -lineinfo $source -o "$(place cubin resources.cubin)"
  nvdisasm -c -gi "$(place cubin resources.cubin)" >"$(place code_listings sass)"
}

seed_code
seed dump tests/data/dumps/{trap_O,pipeline_O,then_work_O,hang_O,wild_read_O_bare}.core.xz
cp tests/data/dumps/assert_O.core.xz "$(place dump packed)"
seed job_evidence tests/data/sanitizer/* /proc/self/{stat,status}
printf 'Thread 0x7f01 (most recent call first):\n  File "train.py", line 7 in step\n' >"$(place job_evidence python)"
seed profiles tests/data/ncu/*
valgrind --quiet --tool=cachegrind --cache-sim=yes --cachegrind-out-file=/dev/stdout true 2>/dev/null |
  sed -n 1,60p >"$(place profiles cachegrind)"
seed scenario examples/*.scenario
seed recording examples/held_warp.recording
for name in assert illegal_address; do tail -n +2 examples/$name.recording | zstd -dc >"$(place recording $name)"; done
seed console examples/{held_warp.cu,triton_wild.py} fuzz/console_state.json
xz -dc tests/data/transcripts/{hello,diverge}.mi.xz | sed -n 's/^[0-9.]* < //p' | seed_lines mi
xz -dc tests/data/transcripts/diverge.mi.xz | grep -o 'value="[^"]*"' | cut -d'"' -f2 | seed_lines variables
{ cat examples/*.scenario && grep -o "\`[a-z][^\`]*\`" docs/commands.md | tr -d '`'; } | seed_lines command
