# shellcheck shell=bash
# What tools/package.sh made for the architecture $1 works with glibc 2.31 alone,
# and beside newer libraries. The other arguments are sysroots: Debian 11's libc6,
# Debian 11's C++ library, and Debian 13's with its abseil.

set -euo pipefail
export CMAKE=cmake
# shellcheck source=tests/build/use_consumer.sh
source "$(dirname "$0")/../build/use_consumer.sh"

architecture=$1 bare=$2 old=$3 new=$4
case $architecture in
  amd64) processor=x86_64 triplet=x86_64-linux-gnu qemu=() ;;
  arm64) processor=aarch64 triplet=aarch64-linux-gnu qemu=(qemu-aarch64 -cpu cortex-a53) ;;
  armhf) processor=armv7l triplet=arm-linux-gnueabihf qemu=(qemu-arm -cpu cortex-a7) ;;
esac

# run_in SYSROOT: makes `launcher` run programs with its libraries alone.
run_in() {
  launcher=("${qemu[@]}" -L "$1")
  [[ $architecture == amd64 ]] || return 0
  launcher=("$1/lib64/ld-linux-x86-64.so.2" --inhibit-cache
    --library-path "$1/lib/$triplet:$1/usr/lib/$triplet")
}

# cross SYSROOT ARGUMENT...
cross() {
  clang++ "--target=$triplet" "--sysroot=$1" "--gcc-toolchain=$1/usr" -fuse-ld=lld "${@:2}"
}

packages=$root/build-release/packages
mkdir 'any where'
tar -xf "$packages"/ringtrace-*-linux-"$processor".tar.gz -C 'any where' --strip-components=1
prefix="$PWD/any where"
dpkg-deb -R "$packages"/ringtrace_*_"$architecture".deb deb
diff -r "$prefix" deb/usr
expect_eq "the package's dependencies" "$(grep ^Depends: deb/DEBIAN/control)" \
  "Depends: libc6 (>= 2.31)"
expect_eq "notices" "$(cd "$prefix/share/doc/ringtrace/notices" && dirname ./*/* | uniq | xargs)" \
  "./abseil ./cli11 ./concurrentqueue ./gcc ./protozero ./simdjson ./zlib"
expect_eq "files with a path of this machine" "$(grep -rlF "$root/" "$prefix")" ""

for file in "$prefix"/{lib/libringtrace.so,lib/ringtrace/{,python/ringtrace/}*.so,bin/ringtrace,libexec/ringtrace/bench_*}; do
  expect_eq "what $file loads besides glibc" "$(readelf -d "$file" | grep NEEDED |
    grep -vE '\[(lib(c|m|dl|pthread|rt|ringtrace)\.so|ld-linux)')" ""
done
for check in exports tls link_flags; do
  LIBRARY=$prefix/lib/libringtrace.so NM=llvm-nm READELF=readelf bash "$here/binary.sh" $check
done

run_in "$old"
build_consumer found --toolchain "$root/tools/toolchains/clang.cmake" \
  "-DRINGTRACE_ARCHITECTURE=$architecture" "-DCMAKE_SYSROOT=$old" \
  "-Dringtrace_DIR=$prefix/lib/cmake/ringtrace"
profile_consumer "$prefix/bin/ringtrace"

run_in "$bare"
# Without -r, since pkg-config escapes the space.
# shellcheck disable=SC2162
read -a flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs ringtrace)
cross "$old" --driver-mode=gcc consumer/main.c "${flags[@]}" -o from_c
expect_eq "pkg-config, with glibc alone" "$(observe ./from_c)" c_mark
"${launcher[@]}" "$prefix/bin/ringtrace" report recorded.chrome.json | grep op_mark
# The command looks for its libraries by its own path, which only qemu keeps.
[[ $architecture != amd64 ]] || launcher=()
attach_to_stand_in "$prefix/bin/ringtrace" cross "$old" --driver-mode=gcc
run_in "$bare"
"${launcher[@]}" "$prefix/libexec/ringtrace/bench_whole_cost" floor | grep ^floor

# The command reads stored traces as it does on x86-64.
mkdir native
tar -xf "$packages"/ringtrace-*-linux-x86_64.tar.gz -C native --strip-components=1
for file in "$root"/tests/releases/*/*.{rtrace,chrome.json}; do
  native/bin/ringtrace report "$file" --format json >expected
  "${launcher[@]}" "$prefix/bin/ringtrace" report "$file" --format json | diff expected -
done

run_in "$new"
read -ra abseil < <(PKG_CONFIG_SYSROOT_DIR=$new PKG_CONFIG_LIBDIR=$new/usr/lib/$triplet/pkgconfig \
  pkg-config --libs absl_flat_hash_map absl_status)
cross "$new" -std=c++17 "$root/tests/systems/own_libraries.cc" "${flags[@]}" "${abseil[@]}" -o own
expect_eq "a host with its own libraries" "$(observe ./own 2>stderr)" $'NOT_FOUND: heard 3\nown_mark'
expect_eq "its stderr" "$(cat stderr)" "ringtrace: a listener threw an exception"

if [[ $architecture == armhf ]]; then
  # As the compiler of 32-bit Raspberry Pi OS does.
  run_in "$old"
  cross "$old" -std=c++17 -march=armv6 -mfpu=vfp -marm "$root/tests/systems/observer.cc" \
    "${flags[@]}" -o observer
  expect_eq "a host for ARMv6" "$("${launcher[@]}" ./observer)" "missed 0"
fi
echo "$architecture: the library has $(stat -Lc %s "$prefix/lib/libringtrace.so") bytes"
