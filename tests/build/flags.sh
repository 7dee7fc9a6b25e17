# shellcheck shell=bash
# The headers work under whatever flags a host is built with.

# shellcheck source=tests/build/common.sh
source "$(dirname "$0")/common.sh"
needs_command "$CXX"
library=("$LIBRARY" "-Wl,-rpath,${LIBRARY%/*}")

# expect_level LEVEL FLAG...
expect_level() {
  compile "$here/consumer/main.cc" "${@:2}" -o program
  expect_eq "${*:2}" "$(observe ./program)" "${at_level[$1]}"
}

on() {
  needs_shared_library
  expect_level 3 -O0 -DRINGTRACE_ENABLE= "${library[@]}"
  expect_level 3 -O2 -DRINGTRACE_ENABLE -MD -MF headers "${library[@]}"
  # So a host's own abseil, first on its include path, cannot matter.
  grep -q ringtrace/macros.h headers || fail "no list of headers"
  ! grep -E '/(absl|concurrentqueue|protozero)/' headers ||
    fail "a public header includes a dependency"
}

# The inlined write has assembly in it, and a host chooses the dialect.
intel_syntax() {
  needs_shared_library
  [[ $("$CXX" -dumpmachine) == x86_64-* ]] || skip "only x86-64 has two dialects"
  expect_level 3 -O2 -DRINGTRACE_ENABLE -masm=intel "${library[@]}"
}

jumps() { compile -O2 -DRINGTRACE_ENABLE -c "$here/jumps.cc" -o jumps.o; }

levels() {
  needs_shared_library
  expect_level 1 -DRINGTRACE_ENABLE -DRINGTRACE_LEVEL=1 "${library[@]}"
  expect_level 2 -DRINGTRACE_ENABLE -DRINGTRACE_LEVEL=2 "${library[@]}"
}

off() {
  expect_level 0 -O0
  expect_level 0 -O2 -DRINGTRACE_ENABLE=0 -DRINGTRACE_LEVEL=3
}

no_code() {
  compile -O2 -ffunction-sections -c "$here/probes.cc" -o probes.o
  "$NM" -S probes.o | tee symbols
  # Every symbol is a probe, and as long as the one with nothing in it.
  local nothing
  nothing=$(awk '$4 == "ProbeNothing" { print $2 }' symbols)
  [[ -n $nothing ]] || fail "no ProbeNothing"
  expect_eq "symbols with more in them" \
    "$(grep -vE " $nothing T Probe" symbols)" ""
}

mixed() {
  needs_shared_library
  local mode flags order
  for mode in -O0 "-O2 -flto"; do
    read -ra flags <<<"$mode"
    compile "${flags[@]}" -c "$here/mixed_unit.cc" -o off.o
    compile "${flags[@]}" -c "$here/mixed_unit.cc" -o on.o -DRINGTRACE_ENABLE
    for order in "on.o off.o" "off.o on.o"; do
      "$CXX" "${flags[@]}" -Werror "${order% *}" "${order#* }" "${library[@]}" \
        -o program
      expect_eq "$mode $order" "$(observe ./program)" \
        "onop_mark onrun_mark onscope_mark"
    done
  done
}

alone() {
  local header include=$root/core/include
  for header in "$include"/ringtrace/{,adapters/,compat/}*.h; do
    # That needs ggml's headers, and tests/runtimes compiles it.
    [[ $header != */ggml.h ]] || continue
    echo "#include <${header#"$include"/}>" >unit.cc
    # nntrainer's interface throws, and asks for the types of listeners.
    local flags=(-fsyntax-only)
    [[ $header != */nntrainer.h ]] || flags+=(-fexceptions -frtti)
    compile "${flags[@]}" unit.cc
    compile "${flags[@]}" unit.cc -DRINGTRACE_ENABLE
  done
}

"$1"
