#!/usr/bin/env bash
# Fetches TensorFlow Lite and MediaPipe's face and hand models, runs the two side
# by side, and prints the report.
#
#   tools/tflite_demo.sh [--runs N] [--no-xnnpack]
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"

runtimes=$("$root/tools/get_runtimes.sh" tflite)
install_packages "${build_programs[@]}" "${command_libraries[@]}"
build=$root/build-release
configure release -DRINGTRACE_REQUIRE_ALL=OFF "-DRINGTRACE_RUNTIMES=$runtimes"
cmake --build "$build" -j "$jobs" --target ringtrace_tflite_demo ringtrace_cli
echo

output=$build/tflite_demo
RINGTRACE_OUTPUT=$output RINGTRACE_FORMATS=capture,chrome,html RINGTRACE_WARMUP=1 \
  "$build/tools/tflite_demo/ringtrace_tflite_demo" "$@" \
  "face=$runtimes/models/face_detection_short_range.tflite" \
  "hand=$runtimes/models/hand_landmark_lite.tflite"
echo
"$build/tools/cli/ringtrace" report --top 8 "$output.rtrace"
printf '\nPage:      %s\nTimeline:  %s (for ui.perfetto.dev)\n' \
  "$output.html" "$output.chrome.json"
