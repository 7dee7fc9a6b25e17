#!/usr/bin/env bash
# Measures how often `ringtrace diff` errs on a program, on this machine. It
# records that many processes, for diff_accuracy.cc to judge.
#
#   bench/diff_accuracy.sh BUILD_DIR PROCESSES PROGRAM...
set -euo pipefail

(($# > 2)) || { echo "usage: $0 BUILD_DIR PROCESSES PROGRAM..." >&2 && exit 2; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for i in $(seq -w "$2"); do
  "$1/tools/cli/ringtrace" record -o "$work/$i" --formats capture --warmup 1 -- "${@:3}" \
    >"$work/log" 2>&1 || { cat "$work/log" >&2 && exit 2; }
done
for each in 5 1; do
  echo "Processes a side: $each"
  "$1/bench/bench_diff_accuracy" $each "$work"/*.rtrace
done
