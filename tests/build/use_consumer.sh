# shellcheck shell=bash
# Builds and runs a copy of the project in consumer/.

# shellcheck source=tests/build/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
cp -r "$here/consumer" .

# build_consumer FOLDER [CMAKE_OPTION...]
build_consumer() {
  "$CMAKE" -S consumer -B "$@"
  "$CMAKE" --build "$1"
  expect_eq "$1, on" "$(observe "$1/with_on")" "${at_level[3]}"
  expect_eq "$1, off" "$(observe "$1/with_off")" "${at_level[0]}"
}

# use_prefix FOLDER: through CMake and pkg-config, from C++ and from C.
use_prefix() {
  needs_command pkg-config
  build_consumer found "-DCMAKE_PREFIX_PATH=$1"

  local pc flags
  pc=$(find "$1" -name ringtrace.pc)
  read -ra flags < <(PKG_CONFIG_PATH=${pc%/*}:${PKG_CONFIG_PATH-} \
    pkg-config --cflags --libs ringtrace)
  flags+=("-Wl,-rpath,${pc%/*}/..")
  "$CXX" -std=c++17 consumer/main.cc "${flags[@]}" -o from_cxx
  expect_eq "pkg-config, C++" "$(observe ./from_cxx)" "${at_level[3]}"
  cc -std=c99 -Wall -Wextra -Wpedantic -Werror consumer/main.c "${flags[@]}" \
    -o from_c
  expect_eq "pkg-config, C" "$(observe ./from_c)" c_mark
}

# attach_to_stand_in RINGTRACE COMPILER...: that command finds its libraries, and
# they count the runs of a runtime of one function.
attach_to_stand_in() {
  local function='int ggml_backend_sched_graph_compute(void* scheduler, void* graph)'
  echo "$function { return 0; }" >runtime.c
  echo "$function; int s; int main() { return ggml_backend_sched_graph_compute(&s, 0); }" >user.c
  "${@:2}" -shared -fPIC runtime.c -o libruntime.so
  "${@:2}" user.c "$PWD/libruntime.so" -o user
  "${launcher[@]}" "$1" record -o attached -- "${launcher[@]}" ./user
  grep -E '0 ggml +\| +1 ' attached.table.md || fail "record did not attach"
}

# profile_consumer RINGTRACE: records the consumer in `found` with that command.
profile_consumer() {
  local ringtrace=("${launcher[@]}" "$1") file
  "${ringtrace[@]}" record -o recorded -- "${launcher[@]}" found/with_on 2>summary
  grep op_mark summary || fail "the summary lacks the op: $(cat summary)"
  for file in recorded.{chrome.json,table.md,snpe.json}; do
    grep -q op_mark "$file" || fail "$file lacks the op"
  done
  "${ringtrace[@]}" report recorded.chrome.json --format csv >report.csv
  grep -E 'op_mark,cpu,2,' report.csv || fail "the op did not run twice: $(cat report.csv)"
}
