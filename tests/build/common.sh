# shellcheck shell=bash
# What these tests share. CMakeLists.txt sets the variables in capitals and
# names the function to run. Each test starts in an empty folder.

set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(cd "$here/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export LC_ALL=C
unset "${!RINGTRACE_@}" TRACE_FILEPATH TRACING_MODE

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

skip() {
  echo "SKIPPED: $*"
  exit 77
}

# expect_eq WHAT ACTUAL EXPECTED
expect_eq() {
  [[ $2 == "$3" ]] || fail "$1: got '$2', expected '$3'"
}

needs_command() {
  command -v "$1" >/dev/null || skip "$1 is not installed"
}

needs_shared_library() {
  [[ $LIBRARY != *.a ]] || skip "this build's library is static"
}

# Runs the compiler with the strictest flags that hosts use.
compile() {
  "$CXX" -std=c++17 -fno-exceptions -fno-rtti -Wall -Wextra -Wpedantic -Wshadow \
    -Wconversion -Werror -I "$root/core/include" "$@"
}

# What goes before the path of a program for another system.
launcher=()

# Runs a program, and prints its output and then the names in its timeline that
# end in "_mark", if it wrote one.
observe() {
  rm -f trace.*
  RINGTRACE_OUTPUT=trace "${launcher[@]}" "$1" || echo "exit status $?"
  [[ -e trace.chrome.json ]] || return 0
  grep -oE '[a-z]+_mark' trace.chrome.json | sort -u | xargs
}

# What `observe` prints for consumer/main.cc at each level.
# shellcheck disable=SC2034  # For the scripts that source this one.
at_level=(
  'evaluated 0 0 0'
  $'evaluated 1 0 0\nrun_mark'
  $'evaluated 1 3 0\nop_mark run_mark step_mark'
  $'evaluated 1 3 4\ncounter_mark instant_mark op_mark run_mark scope_mark step_mark'
)
