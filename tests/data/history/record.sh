#!/bin/sh
# Records the dumps of this folder, on a machine with a GPU and PyTorch. usage: record.sh WARPSIGHT FOLDER
set -eu
warpsight=$1
folder=$2
sources=$(dirname "$0")
work=$(mktemp -d)
nvcc -O3 -g -lineinfo -arch=native "$sources/pages.cu" -o "$work/pages" &
nvcc -O3 -lineinfo -arch=native -shared -Xcompiler -fPIC "$sources/experts.cu" -o "$work/experts.so"
wait

record() {
  name=$1
  shift
  "$warpsight" run --dump "$work/$name.core" -- "$@" || true
  xz -c "$work/$name.core" >"$folder/$name.core.xz"
}

for mistake in row reuse share; do
  record "experts_$mistake" python3 "$sources/experts.py" "$work/experts.so" $mistake &
done
for way in streams graph pool; do
  record "pages_$way" "$work/pages" $way
done
wait
rm -r "$work"
