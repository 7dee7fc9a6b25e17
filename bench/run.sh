#!/usr/bin/env bash
# Measures ringtrace's overhead through the installed shared library, and prints
# a Markdown table of figures, targets and peers. Run it on a quiet machine.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/../tools/common.sh"

bench=$root/bench
library=$root/build-release
prefix=$root/build-bench/prefix
programs=$root/build-bench/programs
command=$library/tools/cli/ringtrace
# shellcheck source=bench/parts.sh
source "$bench/parts.sh"

parts=(spans tail instructions lossless memory model tiny idle kernel truth)
usage="usage: bench/run.sh [--no-peers] [--rounds N] [PART...]

With no part, all of these, which take a few minutes:
$common_parts
  instructions  instruction counts, on x86-64
  model         the demo's MobileNetV2
Only when named:
  real          two pretrained models in TensorFlow Lite, which it fetches.
                From then on, truth has them too
  record        whole jobs under \`ringtrace record\`, on runtimes that it fetches
  soak          peak memory on 8 threads
  arm           instruction counts on ARM, and modelled cycles
  read          the speed of \`ringtrace report\`

$common_flags"

# other_peers mean|tail
other_peers() {
  ! $lttng || "$bench/peers/isolated.sh" "$bench/peers/lttng.sh" "$scratch" \
    "$programs/bench_lttng" "$1"
}

part_instructions() {
  if [[ -x $programs/bench_instructions ]]; then
    "$programs/bench_instructions" | sed '1d; s/^/instructions\t/'
  else
    note "Instructions are left out: they are counted on x86-64 only."
  fi
}

part_arm() { "$root/tests/instructions/arm.sh" --model | sed 's/^/note\t/'; }

part_model() {
  if [[ -x $programs/bench_model_cost ]]; then
    "$programs/bench_model_cost" "$scratch"
  else
    note "MobileNetV2 is left out: it needs libxnnpack-dev and libpthreadpool-dev."
  fi
}

# Only the main tree builds it.
part_truth() {
  cmake --build "$library" -j "$jobs" --target bench_truth ringtrace_cli >&2
  "$library/bench/bench_truth" "$scratch" "$command"
}

part_real() {
  local runtimes
  runtimes=$("$root/tools/get_runtimes.sh" tflite)
  configure release "-DRINGTRACE_RUNTIMES=$runtimes" >/dev/null
  cmake --build "$library" -j "$jobs" --target bench_real_cost >&2
  # TensorFlow Lite has something to say at each load.
  "$library/bench/bench_real_cost" "$scratch" 2> >(grep -v '^VERBOSE' >&2)
}

stopwatch="2>/dev/null | grep -oP '(session|decode)_us\\D+\\K\\d+'"

# job KEY ROUNDS 'FLAGS OF RECORD' 'PROGRAM': by its stopwatch around its runs.
job() {
  "$programs/bench_job_cost" "record/$1" "$2" "$command record $3 -- $4 $stopwatch" "$4 $stopwatch"
}

part_record() (
  runtimes=$("$root/tools/get_runtimes.sh" llama onnxruntime tflite python)
  configure release "-DRINGTRACE_RUNTIMES=$runtimes" >/dev/null
  cmake --build "$library" -j "$jobs" --target attach_programs ringtrace_cli >&2
  cd "$scratch"
  apps=$library/tests/attach silero=$runtimes/models/silero_vad_v5.onnx
  job silero_1.24 24 '' "$apps/onnxruntime_app $silero 4000 1"
  job silero_1.26 24 '' "$apps/onnxruntime_newer_app $silero 4000 1"
  own="$apps/onnxruntime_newer_app $silero 500 1"
  "$programs/bench_job_cost" record/silero_own 6 "$own profile $stopwatch" "$own $stopwatch"
  job silero_all 6 '--detail all' "$apps/onnxruntime_newer_app $silero 500 1"
  job llama 24 '' "$apps/llama_app 4000 2 tiny.gguf"
  job llama_all 6 '--detail all' "$apps/llama_app 1000 2 tiny.gguf"
  brief="$apps/llama_app 1 1 tiny.gguf >/dev/null 2>&1"
  "$programs/bench_job_cost" record/once 30 "$command record -- $brief" "$brief"
  # shellcheck disable=SC2016  # The shell that it starts expands it.
  starts='for i in $(seq 100); do /bin/true; done'
  "$programs/bench_job_cost" record/start 30 \
    "export LD_PRELOAD=$library/tools/attach/libringtrace_preload.so; $starts" "$starts"
  PYTHONPATH=$library/tools/attach/python "$runtimes/python/bin/python" "$bench/python_scope.py" |
    sed 's/^/note\t/'
)

part_read() {
  local millions format file
  install_packages time >&2
  cmake --build "$library" -j "$jobs" --target ringtrace_cli >&2
  for format in capture:rtrace chrome:chrome.json; do
    for millions in 1 10; do
      file=$scratch/read.${format#*:}
      RINGTRACE_OUTPUT=$scratch/read RINGTRACE_FORMATS=${format%:*} \
        RINGTRACE_PART_MB=4096 "$programs/bench_soak" 1 $millions >/dev/null
      env time -o "$scratch/read.time" \
        -f "read\t${format%:*}\t$millions\t$(stat -c %s "$file")\t%e\t%M" \
        "$command" report "$file" >/dev/null
      cat "$scratch/read.time"
      rm "$scratch"/read.*
    done
  done
}

can_isolate() { "$bench/peers/isolated.sh" true; }

# It is not installed unasked, since Debian's package starts a system service.
choose_lttng() {
  if [[ ! -x $programs/bench_lttng ]] || ! has lttng || ! has babeltrace2; then
    note "LTTng is left out: it needs liblttng-ust-dev 2.13 or later," \
      "lttng-tools and babeltrace2."
  elif ! can_isolate; then
    note "LTTng is left out: unshare and ip (iproute2) could not give it a network namespace."
  elif ! "$bench/peers/isolated.sh" "$bench/peers/lttng.sh" "$scratch" >&2; then
    note "LTTng is left out: its session daemon did not start."
  else
    lttng=true
  fi
}

build() {
  install_packages "${build_programs[@]}" "${demo_libraries[@]}"
  configure release >/dev/null
  cmake --build "$library" -j "$jobs" --target ringtrace
  rm -rf "$prefix"
  # The top folder's rules alone, so that the command need not be built.
  cmake -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LOCAL_ONLY=ON \
    -P "$library/cmake_install.cmake" >/dev/null
  cmake -S "$bench" -B "$programs" -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG" -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
  cmake --build "$programs" -j "$jobs"
}

prepare() {
  local compiler
  build >&2
  ! $peers || choose_lttng
  compiler=$(sed -n 's/^CMAKE_CXX_COMPILER:[A-Z]*=//p' "$programs/CMakeCache.txt")
  describe_machine "$("$compiler" --version | sed -n 1p)"
}

lttng=false arguments=()
for argument in "$@"; do
  if [[ $argument == --tracy ]]; then
    echo "$0: --tracy does nothing; docs/performance.md says why" >&2
  else
    arguments+=("$argument")
  fi
done
read_arguments "${arguments[@]}"
measure prepare
