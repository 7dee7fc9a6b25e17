#!/usr/bin/env bash
# Measures ringtrace's overhead through the installed shared library, and prints
# a Markdown table of figures, targets and peers. Run it on a quiet machine.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/../tools/common.sh"

usage="usage: bench/run.sh [--tracy] [--no-peers] [--rounds N] [PART...]

With no part, all of these, which take a few minutes:
  spans         the mean cost of each macro, on 1 and 2 threads
  tail          the p99.9 of a span
  instructions  instruction counts, on x86-64
  lossless      wall time per op until the files are complete
  memory        peak memory at 10 and 100 million spans
  model         the demo's MobileNetV2
  tiny          a network of 500 tiny ops
  idle          the flusher beside an idle host
  kernel        what the kernel's records add to a page fault and a switch
  truth         reported figures beside true ones, when sessions compete
Only when named:
  real          two pretrained models in TensorFlow Lite, which it fetches.
                From then on, truth has them too
  soak          peak memory on 8 threads
  read          the speed of \`ringtrace report\`

  --tracy       fetch Tracy with micromamba, and run it in a network namespace
  --no-peers    measure ringtrace alone
  --rounds N    N rounds for each figure, for a quick look

It writes up to 2 GB under TMPDIR. It fails if an event is lost, but not for a
missed target."

bench=$root/bench
library=$root/build-release
prefix=$root/build-bench/prefix
programs=$root/build-bench/programs

note() { printf 'note\t%s\n' "$*"; }

# Each part_ function prints lines for table.awk.

# bursts mean|tail NAME...: with the peers, each of which has its own floor.
bursts() {
  local names=("${@:2}")
  ! $peers || names+=(queue mutex)
  "$programs/bench_span_cost" "$1" "${names[@]}"
  ! $lttng || "$bench/peers/isolated.sh" "$bench/peers/lttng.sh" "$scratch" \
    "$programs/bench_lttng" "$1"
  [[ -z $tracy_prefix ]] || "$bench/peers/isolated.sh" "$bench/peers/tracy.sh" \
    "$tracy_prefix" "$programs/bench_tracy" "$1"
}

part_spans() { bursts mean scope op step token c_token alloc packet; }

part_tail() { bursts tail scope op; }

part_instructions() {
  if [[ -x $programs/bench_instructions ]]; then
    "$programs/bench_instructions" | sed '1d; s/^/instructions\t/'
  else
    note "Instructions are left out: they are counted on x86-64 only."
  fi
}

part_lossless() { "$programs/bench_whole_cost" lossless "$scratch"; }

part_tiny() { "$programs/bench_whole_cost" tiny "$scratch"; }

part_idle() { "$programs/bench_whole_cost" idle "$scratch"; }

part_model() {
  if [[ -x $programs/bench_model_cost ]]; then
    "$programs/bench_model_cost" "$scratch"
  else
    note "MobileNetV2 is left out: it needs libxnnpack-dev and libpthreadpool-dev."
  fi
}

part_kernel() { "$programs/bench_kernel_cost"; }

part_truth() {
  cmake --build "$library" -j "$jobs" --target bench_truth ringtrace_cli >&2
  "$library/bench/bench_truth" "$scratch" "$library/tools/cli/ringtrace"
}

part_real() {
  local runtimes
  runtimes=$("$root/tools/get_runtimes.sh" tflite)
  configure release "-DRINGTRACE_RUNTIMES=$runtimes" >/dev/null
  cmake --build "$library" -j "$jobs" --target bench_real_cost >&2
  "$library/bench/bench_real_cost" "$scratch"
}

# peak_memory THREADS
peak_memory() {
  local millions
  for millions in 10 100; do
    RINGTRACE_OUTPUT=$scratch/soak "$programs/bench_soak" "$1" $millions
    rm "$scratch"/soak.*
  done
}

part_memory() { peak_memory 1; }

part_soak() { peak_memory 8; }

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
        "$library/tools/cli/ringtrace" report "$file" >/dev/null
      cat "$scratch/read.time"
      rm "$scratch"/read.*
    done
  done
}

can_isolate() { "$bench/peers/isolated.sh" true; }

no_namespace="unshare and ip (iproute2) could not give it a network namespace"

choose_tracy() {
  if ! $tracy; then
    note "Tracy is left out: --tracy adds it."
  elif ! can_isolate; then
    note "Tracy is left out: $no_namespace."
  elif ! tracy_prefix=$("$bench/peers/get_tracy.sh"); then
    note "Tracy is left out: micromamba is missing or could not install it."
  fi
}

# It is not installed unasked, since Debian's package starts a system service.
choose_lttng() {
  if [[ ! -x $programs/bench_lttng ]] || ! has lttng || ! has babeltrace2; then
    note "LTTng is left out: it needs liblttng-ust-dev 2.13 or later," \
      "lttng-tools and babeltrace2."
  elif ! can_isolate; then
    note "LTTng is left out: $no_namespace."
  elif ! "$bench/peers/isolated.sh" "$bench/peers/lttng.sh" "$scratch" >&2; then
    note "LTTng is left out: its session daemon did not start."
  else
    lttng=true
  fi
}

build() {
  install_packages "${build_programs[@]}" "${demo_libraries[@]}" libbenchmark-dev
  configure release >/dev/null
  cmake --build "$library" -j "$jobs" --target ringtrace
  rm -rf "$prefix"
  # The top folder's rules alone, so that the command need not be built.
  cmake -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LOCAL_ONLY=ON \
    -P "$library/cmake_install.cmake" >/dev/null
  cmake -S "$bench" -B "$programs" -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG" -DCMAKE_PREFIX_PATH="$prefix" \
    -DTRACY_PREFIX="$tracy_prefix" >/dev/null
  cmake --build "$programs" -j "$jobs"
}

describe_machine() {
  local processor board compiler clock variable
  processor=$(LC_ALL=C lscpu | sed -n 's/^ *Model name: *//p' | paste -sd +)
  board=$(tr -d '\0' 2>/dev/null </proc/device-tree/model) || true
  ! grep -qw hypervisor /proc/cpuinfo || board="a virtual machine"
  clock=$(cat /sys/devices/system/clocksource/*/current_clocksource) || true
  compiler=$(sed -n 's/^CMAKE_CXX_COMPILER:[A-Z]*=//p' "$programs/CMakeCache.txt")
  printf 'about\t%s\n' \
    "Hardware: ${board:+$board, }${processor:-$(uname -m)}, $(nproc) cores, Linux $(uname -r), clock source ${clock:-unknown}" \
    "Compiler: $("$compiler" --version | sed -n 1p), with the benchmarks at -O2"
  for variable in "${!RINGTRACE_@}" "${!BENCH_ROUNDS@}"; do
    printf 'about\tNot the default: %s\n' "$variable=${!variable}"
  done
  "$programs/bench_whole_cost" floor
}

peers=true tracy=false lttng=false tracy_prefix='' parts=()
while (($# > 0)); do
  case $1 in
    --tracy) tracy=true ;;
    --no-peers) peers=false ;;
    --rounds)
      [[ ${2-} =~ ^[1-9][0-9]{0,3}$ ]] || die "--rounds takes 1 to 9999"
      export BENCH_ROUNDS=$2
      shift
      ;;
    -h | --help) echo "$usage" && exit ;;
    *)
      has "part_$1" || die "what is '$1'? $usage"
      parts+=("$1")
      ;;
  esac
  shift
done
((${#parts[@]} > 0)) ||
  parts=(spans tail instructions lossless memory model tiny idle kernel truth)
[[ " ${parts[*]} " =~ \ (spans|tail)\  ]] || peers=false

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# It would come before the path to the library that was just installed.
unset LD_LIBRARY_PATH

{
  ! $peers || choose_tracy
  build >&2
  ! $peers || choose_lttng
  describe_machine
  for part in "${parts[@]}"; do
    echo "Measuring: $part" >&2
    "part_$part"
  done
} >"$scratch/figures"
LC_ALL=C awk -f "$bench/table.awk" "$scratch/figures"
