# shellcheck shell=bash
# Builds and installs the library with the given CMake options, and the command
# unless the first is --library, and profiles a program with them.

set -euo pipefail
export CMAKE=cmake CXX=${CXX:-g++}
# shellcheck source=tests/build/use_consumer.sh
source "$(dirname "$0")/../build/use_consumer.sh"

targets=(ringtrace ringtrace_cli)
if [[ ${1-} == --library ]]; then
  targets=(ringtrace)
  shift
fi
cmake -S "$root" -B build -G Ninja --log-level=VERBOSE -DBUILD_TESTING=OFF -DRINGTRACE_WERROR=ON \
  -DCMAKE_CXX_FLAGS_RELEASE=-O0 -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
  -DFETCHCONTENT_FULLY_DISCONNECTED=ON "$@"
cmake --build build --target "${targets[@]}"
# The top folder's rules alone, so that the rest need not be built.
cmake "-DCMAKE_INSTALL_PREFIX=$PWD/prefix" -DCMAKE_INSTALL_LOCAL_ONLY=ON \
  -P build/cmake_install.cmake >/dev/null
use_prefix "$PWD/prefix"
((${#targets[@]} == 1)) || profile_consumer build/tools/cli/ringtrace
