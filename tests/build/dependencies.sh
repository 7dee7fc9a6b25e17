# shellcheck shell=bash
# What CMake does where a library is missing, too old or unfit. Nothing here
# reaches the network. tools/systems.sh builds with the pinned releases.

# shellcheck source=tests/build/common.sh
source "$(dirname "$0")/common.sh"

# configure OPTION...: leaves what CMake said in `said`, on one line.
configure() {
  local status=0
  "$CMAKE" -S "$root" -B build -DBUILD_TESTING=OFF -DFETCHCONTENT_FULLY_DISCONNECTED=ON \
    "$@" >log 2>&1 || status=$?
  said=$(tr -s ' \n' ' ' <log)
  return $status
}

expect_said() { [[ $said == *"$1"* ]] || fail "'$1' is not in: $said"; }

too_old() {
  mkdir -p old/lib/cmake/absl
  echo 'message(FATAL_ERROR "It was loaded")' >old/lib/cmake/absl/abslConfig.cmake
  echo 'set(PACKAGE_VERSION 20200923)' >old/lib/cmake/absl/abslConfigVersion.cmake
  ! configure "-DCMAKE_FIND_ROOT_PATH=$PWD/old" -DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY \
    -DCMAKE_PREFIX_PATH=/ || fail "it took that abseil"
  expect_said "needs abseil 20210324 or later: the system's is too old (20200923)"
  expect_said "set FETCHCONTENT_SOURCE_DIR_ABSEIL to"
}

optional() {
  mkdir other
  echo '// Another interface.' >other/xnnpack.h
  configure "-DXNNPACK_INCLUDE_DIR=$PWD/other" || fail "$said"
  expect_said "Leaving out the demo: missing an XNNPACK that it can use"
  grep -q tools/cli/main.cc build/compile_commands.json || fail "the command is left out too"

  configure -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON || fail "$said"
  expect_said "Leaving out the command: missing cli11 2.1.2 or later: the system has none"

  mkdir -p local/include
  configure "-DFETCHCONTENT_SOURCE_DIR_CLI11=$PWD/local" || fail "$said"
  grep -q "$PWD/local/include .*tools/cli/main.cc" build/compile_commands.json ||
    fail "the command is not built with the local folder"
}

# choose INSTALLED FILE SHA256: prints the folder's note, or else the reason.
choose() {
  cat >choose.cmake <<EOF
cmake_minimum_required(VERSION 3.18)
set(PROJECT_BINARY_DIR "$PWD")
include("$root/cmake/fetch.cmake")
ringtrace_choose(thing "$1" 1.10 libthing-dev "file://$PWD/$2" $3)
if(thing_source)
  file(READ "\${thing_source}/note" note)
endif()
message("\${note}\${thing_missing}")
EOF
  { "$CMAKE" -P choose.cmake >/dev/null; } 2>&1
}

download() {
  mkdir thing-2.0
  echo -n pinned >thing-2.0/note
  tar -czf thing.tar.gz thing-2.0
  local sum
  read -r sum _ < <(sha256sum thing.tar.gz)
  expect_eq "with one that is new enough" "$(choose 1.10 thing.tar.gz "$sum")" ""
  said=$(choose '' absent.tar.gz "$sum")
  expect_said "the system has none, and fetching it failed"
  said=$(choose 1.9 thing.tar.gz "${sum//?/0}")
  expect_said "too old (1.9), and the fetched file has the wrong SHA-256"
  expect_eq "with an old one" "$(choose 1.9 thing.tar.gz "$sum")" pinned
  expect_eq "the next time" "$(choose '' absent.tar.gz "$sum")" pinned
}

"$1"
