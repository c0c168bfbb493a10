#!/usr/bin/env bash
# Records the example scenarios again. It needs a GPU, nvcc and cuda-gdb, and the program from ./dev build.
set -euo pipefail
cd "$(dirname "$0")"
mapfile -t scenarios < <(grep -l '^needs gpu' -- *.scenario)
exec "${WARPSIGHT_BUILD:-../build}/warpsight" test --require-gpu --update-recordings "$@" "${scenarios[@]}"
