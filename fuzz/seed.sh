#!/usr/bin/env bash
# seed.sh FOLDER: fills FOLDER/TARGET with real inputs, for each fuzz target to start from.
set -euo pipefail
corpus=$1
cd "$(dirname "$0")/.."

# seed TARGET FILE...
seed() {
  local folder=$corpus/$1_fuzz file
  shift
  mkdir -p "$folder"
  for file in "$@"; do xz -dcf "$file" >"$folder/$(basename "$file" .xz)"; done
}

# seed_lines TARGET: each line of the input is a seed.
seed_lines() {
  mkdir -p "$corpus/$1_fuzz"
  sort -u | split -l 1 -a 4 - "$corpus/$1_fuzz/line"
}

seed dump tests/data/dumps/{trap_O,pipeline_O,then_work_O}.core.xz
seed job_evidence tests/data/sanitizer/*
seed profiles tests/data/ncu/*
seed scenario examples/*.scenario
seed recording examples/*.recording
xz -dc tests/data/transcripts/{hello,diverge}.mi.xz | sed -n 's/^[0-9.]* < //p' | seed_lines mi
xz -dc tests/data/transcripts/diverge.mi.xz | grep -o 'value="[^"]*"' | cut -d'"' -f2 | seed_lines variables
xz -dc tests/data/transcripts/*_O.mi.xz | grep -o 'inst="[^"]*"' | cut -d'"' -f2 | seed_lines sass
cat examples/*.scenario | cut -d' ' -f2- | seed_lines command
