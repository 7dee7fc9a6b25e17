# shellcheck shell=bash
# The examples and tables in the README and the docs are true of the product.

# shellcheck source=tests/build/common.sh
source "$(dirname "$0")/common.sh"
library=("$LIBRARY" "-Wl,-rpath,${LIBRARY%/*}")

# extract LANGUAGE PAGE...: writes the Nth block of docs/NAME.md to NAME_N.inc.
extract() {
  awk -v fence="\`\`\`$1" '
    FNR == 1 { page = FILENAME; gsub(/.*\/|\.md$/, "", page); count = 0 }
    /^```/ { file = $0 == fence ? page "_" ++count ".inc" : ""; next }
    file { print >file }' "${@:2}"
}

# expect_in FILE REGEX
expect_in() {
  grep -qE "$2" "$1" || fail "$1 lacks '$2'"
}

# expect_all_included SOURCE
expect_all_included() {
  local block
  for block in *.inc; do expect_in "$1" "^#include \"$block\""; done
}

# prose PAGE: prints the page without its blocks of code.
prose() {
  awk '/^```/ { in_code = !in_code; next } !in_code' "$1"
}

# anchors PAGE: prints the anchor that GitHub gives each heading.
anchors() {
  prose "$1" | sed -nE 's/^#+ +//p' | tr '[:upper:]' '[:lower:]' |
    tr -cd 'a-z0-9_ \n-' | tr ' ' - |
    awk '{ print seen[$0] ? $0 "-" seen[$0] : $0; ++seen[$0] }'
}

# broken_links PAGE...: prints each relative link to a missing file or heading.
broken_links() {
  local page link target
  for page in "$@"; do
    while read -r link; do
      target=${page%/*}/${link%%#*}
      [[ $link != '#'* ]] || target=$page
      if [[ ! -e $target ]] ||
        { [[ $link == *'#'* ]] && ! grep -qxF -- "${link#*#}" <(anchors "$target"); }; then
        echo "${page##*/}: $link"
      fi
    done < <(prose "$page" | grep -oP '\]\(\K(?![a-z]+:)[^) ]+')
  done
}

readme() {
  echo $'# A b\n[1](#a-b) [2](#c) [3](bad.md#a-b) [4](bad.md#c) [5](no.md)' >bad.md
  expect_eq "links known to be broken" "$(broken_links ./bad.md | xargs)" \
    "bad.md: #c bad.md: bad.md#c bad.md: no.md"
  expect_eq "broken links" "$(broken_links "$root/README.md" "$root"/docs/*.md)" ""

  needs_shared_library
  extract cpp "$root/README.md"
  compile -x c++ README_1.inc -x none -DRINGTRACE_ENABLE "${library[@]}" -o example
  RINGTRACE_OUTPUT=trace ./example
  expect_in trace.table.md '0 Conv2D +\| 0 mobilenet_v2 / main +\| +100 '
}

cpp_examples() {
  needs_shared_library
  extract cpp "$root"/docs/*.md
  rm adapters_*.inc # These need the runtimes: see adapter_examples.
  expect_all_included "$here/doc_examples.cc"
  compile "$here/doc_examples.cc" -I . -I "$root" \
    -DRINGTRACE_ENABLE "${library[@]}" -o examples
  ./examples >stdout 2>stderr || fail "exit status $?: $(cat stderr)"
  expect_eq "stderr" "$(cat stderr)" ""
  expect_in stdout '^[$]0 Conv2D [0-9]'
  expect_in exec_time.json '"Gather": \{"0": \[\[0, 2147483647\]\]\}'
  local name
  for name in 'shape\(1 224 224 3\)' '"decode"' '[$]1 Relu' \
    '"frame"' 'frames waiting' 'shutter' 'epoch 1' 'detector GPU_TASK'; do
    expect_in trace.chrome.json "$name"
  done
}

c_examples() {
  needs_shared_library
  extract c "$root"/docs/*.md
  expect_eq "examples" "$(echo *.inc)" "instrumenting_1.inc instrumenting_2.inc"
  local cc=(cc -std=c11 -Wall -Wextra -Wpedantic -Werror -I "$root/core/include")
  "${cc[@]}" -x c instrumenting_1.inc -x none "${library[@]}" -o main
  RINGTRACE_OUTPUT=first ./main
  expect_in first.table.md '0 Conv2D +\| 0 net / main +\| +1 '

  printf '%s\n' '#include <ringtrace/c.h>' '#include <stdio.h>' \
    'int main(void) {' '#include "instrumenting_2.inc"' '}' >control.c
  "${cc[@]}" control.c "${library[@]}" -o control
  expect_eq "output" "$(./control)" ""
  [[ -s trace.table.md ]] || fail "ringtrace_start made no report"
}

# The adapters' examples compile with the real llama.cpp, whose prefix is LLAMA,
# and with ringtrace compiled in or out.
adapter_examples() {
  extract cpp "$root/docs/adapters.md"
  expect_all_included "$here/adapter_examples.cc"
  local flags=(-fsyntax-only -I . -I "$root" -isystem "$LLAMA/include")
  compile "${flags[@]}" "$here/adapter_examples.cc"
  compile "${flags[@]}" "$here/adapter_examples.cc" -DRINGTRACE_ENABLE
}

# The docs have a row for each option, whose field and variable have one name.
options() {
  local rows fields
  rows=$(grep -v '^//' "$root/core/include/ringtrace/option_table.h" | tr -d ' \n' |
    grep -oP 'OPTION\(\w+,\K\w+,\w+')
  fields=$(cut -d, -f1 <<<"$rows" | sort)
  [[ -n $fields ]] || fail "found no fields"
  expect_eq "variables" "$rows" "$(sed -E 's/,.*//; s/.*/&,\U&/' <<<"$rows")"
  expect_eq "docs" "$(grep -oP '^\| .RINGTRACE_\K\w+' "$root/docs/options.md" |
    tr '[:upper:]' '[:lower:]' | sort)" "$fields"
}

"$1"
