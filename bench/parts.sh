# shellcheck shell=bash
# The parts of the benchmark that need no compiler. Each part_ function prints
# lines for table.awk. The script that sources this one sets these:
#
#   programs   the folder of the bench_ programs
#   command    the path of ringtrace
#   parts      the parts to run when none is named
#   usage      what --help prints
# shellcheck disable=SC2154

# shellcheck disable=SC2034
common_parts="  spans         the mean cost of each macro, on 1 and 2 threads
  tail          the p99.9 of a span
  lossless      wall time per op until the files are complete
  memory        peak memory at 10 and 100 million spans, and with 50,000 ops
  tiny          a network of 500 tiny ops
  idle          the flusher beside an idle host
  kernel        what the kernel's records add to a page fault and a switch
  truth         reported figures beside true ones, when sessions compete"

# shellcheck disable=SC2034
common_flags="  --no-peers    measure ringtrace alone
  --rounds N    N rounds for each figure, for a quick look

It writes up to 2 GB under TMPDIR. It fails if an event is lost, but not for a
missed target."

peers=true

note() { printf 'note\t%s\n' "$*"; }

# bursts mean|tail NAME...: with the peers, each of which has its own floor.
bursts() {
  local names=("${@:2}")
  ! $peers || names+=(queue mutex)
  "$programs/bench_span_cost" "$1" "${names[@]}"
  [[ $(type -t other_peers) != function ]] || other_peers "$1"
}

part_spans() { bursts mean scope op step token c_token alloc packet; }

part_tail() { bursts tail scope op; }

part_lossless() { "$programs/bench_whole_cost" lossless "$scratch"; }

part_tiny() { "$programs/bench_whole_cost" tiny "$scratch"; }

part_idle() { "$programs/bench_whole_cost" idle "$scratch"; }

part_kernel() { "$programs/bench_kernel_cost"; }

part_truth() { "$programs/bench_truth" "$scratch" "$command"; }

# peak_memory THREADS
peak_memory() {
  local millions
  for millions in 10 100; do
    RINGTRACE_OUTPUT=$scratch/soak "$programs/bench_soak" "$1" $millions
    rm "$scratch"/soak.*
  done
}

part_memory() {
  peak_memory 1
  RINGTRACE_OUTPUT=$scratch/soak "$programs/bench_soak" 1 2 50001
  rm "$scratch"/soak.*
}

part_soak() { peak_memory 8; }

# describe_machine COMPILER
describe_machine() {
  local processor board clock variable
  processor=$(LC_ALL=C lscpu | sed -n 's/^ *Model name: *//p' | paste -sd +)
  board=$(tr -d '\0' 2>/dev/null </proc/device-tree/model) || true
  ! grep -qw hypervisor /proc/cpuinfo || board="a virtual machine"
  clock=$(cat /sys/devices/system/clocksource/*/current_clocksource) || true
  printf 'about\t%s\n' \
    "Hardware: ${board:+$board, }${processor:-$(uname -m)}, $(nproc) cores, Linux $(uname -r), clock source ${clock:-unknown}" \
    "Compiler: $1, with the benchmarks at -O2"
  for variable in "${!RINGTRACE_@}" "${!BENCH_ROUNDS@}"; do
    printf 'about\tNot the default: %s\n' "$variable=${!variable}"
  done
  "$programs/bench_whole_cost" floor
}

refuse() {
  echo "$0: $*" >&2
  exit 1
}

read_arguments() {
  local named=()
  while (($# > 0)); do
    case $1 in
      --no-peers) peers=false ;;
      --rounds)
        [[ ${2-} =~ ^[1-9][0-9]{0,3}$ ]] || refuse "--rounds takes 1 to 9999"
        export BENCH_ROUNDS=$2
        shift
        ;;
      -h | --help) echo "$usage" && exit ;;
      *)
        [[ $(type -t "part_$1") == function ]] || refuse "what is '$1'? $usage"
        named+=("$1")
        ;;
    esac
    shift
  done
  ((${#named[@]} == 0)) || parts=("${named[@]}")
  [[ " ${parts[*]} " =~ \ (spans|tail)\  ]] || peers=false
}

# measure COMMAND...: runs it, then each part, and prints the table.
measure() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  # It would come before the path to the library that the programs were made for.
  unset LD_LIBRARY_PATH
  local part
  {
    "$@"
    for part in "${parts[@]}"; do
      echo "Measuring: $part" >&2
      "part_$part"
    done
  } >"$scratch/figures"
  LC_ALL=C awk -f "$(dirname "${BASH_SOURCE[0]}")/table.awk" "$scratch/figures"
}
