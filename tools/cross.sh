#!/usr/bin/env bash
# Cross-compiles for ARM, then runs the tests and the demo under qemu-user.
#
#   tools/cross.sh aarch64|armhf [-DCMAKE_OPTION=VALUE...]
set -euo pipefail
# shellcheck source=tools/debian.sh
source "$(dirname "$0")/debian.sh"

arch=${1-}
case $arch in
  aarch64) debian_arch=arm64 triplet=aarch64-linux-gnu ;;
  armhf) debian_arch=armhf triplet=arm-linux-gnueabihf ;;
  *) die "usage: aarch64|armhf [-DCMAKE_OPTION=VALUE...]" ;;
esac
shift

install_packages "${build_programs[@]}" "${test_programs[@]}" \
  "g++-$triplet" qemu-user
install_viewer
make_sysroot "$root/build-sysroot/$arch" '' "$debian_arch" "${test_libraries[@]}"
build_and_test "$arch" "$@"
cmake --build "$root/build-$arch" --target run_small_demo
echo "Those times are qemu's, and say nothing about a board."
