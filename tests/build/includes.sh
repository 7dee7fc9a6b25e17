# shellcheck shell=bash
# The build keeps folders from including upward. This looks within them.

# shellcheck source=tests/build/common.sh
source "$(dirname "$0")/common.sh"

# Prints "a b" for each include of b.h in a.h or a.cc, below the folder $1.
edges() {
  (cd "$1" && grep -rE --include='*.h' --include='*.cc' '^#include "' core writers tools) |
    sed -E 's,^core/include/,,; s,\.(h|cc):#include ", ,; s,(\.h)?".*,,'
}

no_loop() {
  edges "$root" >pairs
  [[ -s pairs ]] || fail "found no includes"
  tsort pairs >/dev/null || fail "those files include each other"

  # The check itself must be able to fail.
  mkdir -p bad/{core,writers,tools}
  echo '#include "tools/b.h"' >bad/core/a.cc
  echo '#include "core/a.h"' >bad/tools/b.h
  ! edges bad | tsort &>/dev/null || fail "the check lets a loop through"
}

"$1"
