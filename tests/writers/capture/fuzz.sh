#!/usr/bin/env bash
# Runs libFuzzer on the capture reader, the assembler and the statistics.
#
#   tests/writers/capture/fuzz.sh [SECONDS]
#
# An input that fails is left in build-fuzz/. Once the fault is fixed, move it
# to files/ beside this script, all of which the tests replay.
set -euo pipefail

cd "$(dirname "$0")/../../.."
out=build-fuzz
mkdir -p "$out/corpus"
# One translation unit compiles several times faster.
printf '#include "%s"\n' core/model/*.cc core/stats/{,*/}*.cc \
  writers/capture/format.cc tools/readers/capture/{decoder,entries}.cc \
  tools/readers/reader.cc tests/writers/capture/fuzz.cc >"$out/all.cc"
read -ra libraries <<<"$(pkg-config --libs absl_{flat_hash_map,statusor,str_format})"
# NDEBUG keeps abseil's containers as the installed library has them.
# reader.cc is there for Notes alone, so the other readers stay unresolved.
clang++ -std=c++17 -O1 -gline-tables-only -DNDEBUG -DRINGTRACE_ENABLE \
  -D_GLIBCXX_ASSERTIONS -I. -Icore/include \
  -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  -no-pie -Wl,--unresolved-symbols=ignore-in-object-files \
  "$out/all.cc" "${libraries[@]}" -o "$out/fuzz"
"$out/fuzz" -max_total_time="${1:-60}" -max_len=4096 -timeout=10 \
  -artifact_prefix="$out/" "$out/corpus" tests/writers/capture/files
