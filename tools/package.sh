#!/usr/bin/env bash
# Builds a tarball and a Debian package for each architecture, or for those that
# are named. They need nothing but glibc 2.31 or later.
#
#   tools/package.sh [amd64] [arm64] [armhf] [-DCMAKE_OPTION=VALUE...]
set -euo pipefail
# shellcheck source=tools/debian.sh
source "$(dirname "$0")/debian.sh"

architectures=() options=()
for argument in "$@"; do
  case $argument in
    amd64 | arm64 | armhf) architectures+=("$argument") ;;
    -D*) options+=("$argument") ;;
    *) die "usage: [amd64] [arm64] [armhf] [-DCMAKE_OPTION=VALUE...]" ;;
  esac
done
((${#architectures[@]} > 0)) || architectures=(amd64 arm64 armhf)

install_packages cmake ninja-build clang lld llvm xz-utils "${package_programs[@]}"
work=$root/build-package
get_sources "$work/sources"
umask 022 # Other users must be able to enter the packages' folders.
for architecture in "${architectures[@]}"; do
  # Debian 11 has glibc 2.31, and a C++ library that needs no later one.
  make_sysroot "$work/debian11-$architecture" bullseye "$architecture" \
    libstdc++-10-dev libpython3-dev
  cmake -S "$root" -B "$work/$architecture" -G Ninja \
    --toolchain "$root/tools/toolchains/clang.cmake" \
    "-DRINGTRACE_ARCHITECTURE=$architecture" \
    "-DCMAKE_SYSROOT=$work/debian11-$architecture" \
    -DRINGTRACE_SELF_CONTAINED=ON -DBUILD_TESTING=OFF \
    "-DCMAKE_CXX_FLAGS_RELEASE=-O2 -DNDEBUG" "${source_options[@]}" "${options[@]}"
  cmake --build "$work/$architecture" -j "$jobs"
  cpack --config "$work/$architecture/CPackConfig.cmake" -B "$root/build-release/packages"
done
