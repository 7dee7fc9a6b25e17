# shellcheck shell=bash
# A project outside the tree uses ringtrace in each of the supported ways.

# shellcheck source=tests/build/use_consumer.sh
source "$(dirname "$0")/use_consumer.sh"

loads_library() { [[ $("$READELF" -d "$1") == *libringtrace* ]]; }

# Installs the build in $1, moves the result, and uses it there.
use_installation() {
  "$CMAKE" --install "$1" --prefix "$PWD/first"
  mv first moved
  use_prefix "$PWD/moved"
}

installed() { use_installation "$BUILD"; }

fetched() {
  needs_command git
  # A repository of the files as they are now, committed or not.
  unset "${!GIT_@}"
  export GIT_CONFIG_GLOBAL=/dev/null
  git init -q -b main repository
  tar -C "$root" -c --exclude node_modules \
    CMakeLists.txt cmake core tests tools writers | tar -C repository -x
  git -C repository add -A
  git -C repository -c user.name=test -c user.email= commit -qm Snapshot

  build_consumer fetched "-DGIT_URL=file://$PWD/repository" \
    -DCMAKE_CXX_FLAGS=-Werror -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0
  loads_library fetched/with_on || fail "the library is not shared by default"
  ! loads_library fetched/with_off || fail "ringtrace::off links the library"
  "$CMAKE" --install fetched --prefix "$PWD/parent"
  [[ ! -e parent ]] || fail "ringtrace added to its parent's installation"

  # The same objects serve the static library, so this compiles nothing twice.
  build_consumer fetched -DBUILD_SHARED_LIBS=OFF -DRINGTRACE_INSTALL=ON
  ! loads_library fetched/with_on || fail "the library is not static"
  use_installation fetched
  ! loads_library found/with_on || fail "the installed library is not static"
}

"$1"
