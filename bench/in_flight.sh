#!/usr/bin/env bash
# Prints the flusher's instructions for each run, by how many runs are open at
# once and the order in which they end. It needs valgrind, and an optimised
# build.
#
#   bench/in_flight.sh build-release/bench/bench_in_flight
set -euo pipefail
shopt -s inherit_errexit

program=${1:?usage: bench/in_flight.sh PATH_OF_BENCH_IN_FLIGHT}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# instructions OPEN_RUNS RUNS ORDER: of all threads but the one that records.
instructions() {
  rm -f "$scratch"/counts*
  RINGTRACE_USAGE=off valgrind --quiet --tool=callgrind --separate-threads=yes \
    --callgrind-out-file="$scratch/counts" "$program" "$scratch" "$@"
  rm "$scratch/counts-01"
  awk '$1 == "summary:" { sum += $2 } END { printf "%.0f\n", sum }' \
    "$scratch"/counts-*
}

# The difference between two lengths leaves out the start and the end.
runs=20000
for order in oldest random; do
  for open in 4 256 4000; do
    short=$(instructions $open $runs $order)
    long=$(instructions $open $((2 * runs)) $order)
    printf '%s\t%s\t%s\n' $order $open $(((long - short) / runs))
  done
done
