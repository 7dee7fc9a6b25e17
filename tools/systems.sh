#!/usr/bin/env bash
# Tries ringtrace on the systems that docs/building.md lists, each made afresh.
# Run it before a release. It needs an x86-64 Debian, root or sudo, and for one
# check micromamba. Arguments select checks:
#
#   tools/systems.sh [debian11] [debian12] [debian13] [debian13_library]
#                    [ubuntu22_abseil] [armv6] [packages] [clang]
set -euo pipefail
# shellcheck source=tools/debian.sh
source "$(dirname "$0")/debian.sh"

work=$root/build-systems
mkdir -p "$work"

# copy_project SYSTEM: its files as they are now, committed or not.
copy_project() {
  as_root rm -rf "$1/ringtrace"
  as_root mkdir -p "$1"/{ringtrace,dev,proc,sys,tmp}
  tar -C "$root" -c --exclude={./build,'./build-*',./.git,node_modules} . |
    as_root tar -C "$1/ringtrace" -x
}

# fresh_system RELEASE: sets `system` to a new, minimal Debian with the project.
fresh_system() {
  local mirror
  install_packages debootstrap
  mirror=$(debian_mirror)
  system=$work/$1
  as_root rm -rf "$system"
  as_root debootstrap --variant=minbase "$1" "$system" "$mirror" >/dev/null
  copy_project "$system"
  # For npm, behind a proxy that this machine has been told to trust.
  as_root cp /etc/ssl/certs/ca-certificates.crt "$system/trusted.crt"
}

# inside COMMAND...: runs it in the project's folder on `system`. The mounts are
# in a namespace of their own, so none outlives it.
inside() {
  # shellcheck disable=SC2016  # The inner shell expands them.
  as_root unshare --mount bash -ec '
    for name in dev proc sys; do mount --rbind "/$name" "$0/$name"; done
    exec chroot "$0" env -i -C /ringtrace "$@"' "$system" \
    HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin NODE_EXTRA_CA_CERTS=/trusted.crt "$@"
}

readme_commands() {
  fresh_system "$1"
  inside tools/demo.sh
  inside tools/test.sh "${strict_options[@]}"
}

check_debian12() { readme_commands bookworm; }

check_debian13() { readme_commands trixie; }

# The part of it that is quick enough for CI.
check_debian13_library() {
  system=$work/trixie-library
  make_sysroot "$system" trixie amd64 base-files bash coreutils dash findutils grep sed \
    g++ cmake make ninja-build pkgconf libabsl-dev libconcurrentqueue-dev libprotozero-dev
  ln -sf gcc "$system/usr/bin/cc"
  copy_project "$system"
  inside bash tests/systems/from_source.sh --library
}

# The oldest of all: glibc 2.31, GCC 9 and CMake 3.18. It has no CLI11, and its
# abseil and simdjson are too old, so those come from source.
check_debian11() {
  "$root/tools/package.sh" amd64
  fresh_system bullseye
  inside bash -c "source tools/common.sh
    install_packages g++ g++-9 cmake make ninja-build pkg-config ${command_libraries[*]}"
  as_root cp -r "$root"/build-package/sources "$root"/build-release/packages/*_amd64.deb "$system"
  inside bash -c 'bash tests/systems/deb.sh /*.deb'
  inside env CXX=g++-9 bash tests/systems/from_source.sh \
    -DFETCHCONTENT_SOURCE_DIR_{ABSEIL=/sources/abseil,CLI11=/sources/cli11,SIMDJSON=/sources/simdjson}
}

check_ubuntu22_abseil() {
  install_packages "${build_programs[@]}" "${command_libraries[@]}" make pkg-config
  has micromamba || die "this abseil comes from conda-forge, which needs micromamba"
  rm -rf "$work/abseil"
  micromamba create --yes --quiet --prefix "$work/abseil" --no-deps \
    --override-channels --channel conda-forge abseil-cpp=20210324.2
  bash "$root/tests/systems/from_source.sh" "-DCMAKE_PREFIX_PATH=$work/abseil" \
    "-DCMAKE_INSTALL_RPATH=$work/abseil/lib" | tee "$work/abseil.log"
  grep -q 'Using abseil 20210324' "$work/abseil.log" || die "it used another abseil"
}

# With the flags that the compiler of 32-bit Raspberry Pi OS has by default.
check_armv6() {
  local sysroot=$work/armv6-sysroot build=$work/armv6
  install_packages "${build_programs[@]}" g++-arm-linux-gnueabihf qemu-user
  make_sysroot "$sysroot" '' armhf "${demo_libraries[@]}" libatomic1
  cmake -S "$root" --preset armhf -B "$build" -DBUILD_TESTING=OFF -DRINGTRACE_WERROR=ON \
    "-DCMAKE_SYSROOT=$sysroot" "-DCMAKE_CXX_FLAGS=-march=armv6 -mfpu=vfp -marm -Wno-psabi"
  cmake --build "$build" -j "$jobs" --target ringtrace_cli run_small_demo
  qemu-arm -L "$sysroot" "$build/tools/cli/ringtrace" report "$build/demo.chrome.json" | grep Conv2D
}

# All the tests, with the compiler and the libraries that the packages have.
check_clang() {
  install_packages "${build_programs[@]}" "${test_programs[@]}" "${test_libraries[@]}" clang
  get_sources "$root/build-package/sources"
  cmake -S "$root" --preset release -B "$work/clang" "${strict_options[@]}" \
    -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
    "-DCMAKE_CXX_FLAGS_RELEASE=-O2 -DNDEBUG" "${source_options[@]}"
  cmake --build "$work/clang" -j "$jobs"
  ctest --test-dir "$work/clang" -j "$jobs" --output-on-failure --no-tests=error
}

check_packages() {
  local architecture
  "$root/tools/package.sh" -DRINGTRACE_WERROR=ON
  install_packages binutils make pkg-config qemu-user
  for architecture in amd64 arm64 armhf; do
    make_sysroot "$work/glibc-$architecture" bullseye $architecture libc6
    make_sysroot "$work/new-$architecture" trixie $architecture libstdc++-14-dev libabsl-dev
    bash "$root/tests/systems/packaged.sh" $architecture "$work/glibc-$architecture" \
      "$root/build-package/debian11-$architecture" "$work/new-$architecture"
  done
}

(($# > 0)) || set -- packages clang debian11 debian12 debian13 ubuntu22_abseil armv6
run_steps check "$@"
