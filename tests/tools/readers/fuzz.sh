#!/usr/bin/env bash
# Runs libFuzzer on one parser and the statistics, from the project's samples.
#
#   tests/tools/readers/fuzz.sh PARSER [SECONDS]
#
# PARSER is json, benchmark, mediapipe, capture, box or exec-time. The corpus,
# and any input that fails, stay in build-fuzz/. Once a fault is fixed, move its
# input to tests/writers/capture/files/, all of which the tests replay.
set -euo pipefail

cd "$(dirname "$0")/../../.."
corpus=build-fuzz/corpus/${1:?which parser?}
mkdir -p "$corpus"
case $1 in
  json) cp tests/tools/readers/files/*.json tests/releases/*/*.chrome.json "$corpus" ;;
  benchmark) cp tests/tools/readers/files/benchmark_model.* "$corpus" ;;
  mediapipe) cp tests/tools/readers/files/*.binarypb "$corpus" ;;
  capture) cp tests/writers/capture/files/*.rtrace tests/releases/*/*.rtrace "$corpus" ;;
  exec-time) cp tests/writers/compat/*.exec_time.json "$corpus" ;;
  box)
    for box in tests/writers/live/black_box_v?; do
      for file in "$box"/{state.json,definitions.jsonl,ring-*}; do
        printf BOX: && cat "$file"
      done >"$corpus/${box##*/}"
    done
    ;;
  *) echo "no parser is called $1" >&2 && exit 2 ;;
esac

if [[ ! -e build-fuzz/build.ninja ]]; then
  CC=clang CXX=clang++ cmake -G Ninja -B build-fuzz -DCMAKE_BUILD_TYPE=Release \
    -DBUILD_TESTING=ON -DRINGTRACE_TEST_FOLDERS=tools/readers \
    -DFETCHCONTENT_FULLY_DISCONNECTED=ON \
    -DCMAKE_CXX_FLAGS_RELEASE='-O1 -gline-tables-only -DNDEBUG -D_GLIBCXX_ASSERTIONS' \
    -DCMAKE_CXX_FLAGS='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
fi
cmake --build build-fuzz --target readers_fuzzer
build-fuzz/tests/tools/readers/readers_fuzzer -max_total_time="${2:-60}" \
  -timeout=25 -artifact_prefix=build-fuzz/ "$corpus"
