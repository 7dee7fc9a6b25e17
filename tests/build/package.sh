# shellcheck shell=bash
# Each package, unpacked outside the tree, is all that a user needs.

# shellcheck source=tests/build/use_consumer.sh
source "$(dirname "$0")/use_consumer.sh"

# pack GENERATOR: leaves the package in the folder `packed`.
pack() {
  "$CPACK" --config "$BUILD/CPackConfig.cmake" -G "$1" -B "$PWD/packed"
}

# with_local_paths FILE_OR_FOLDER: lists the files that name one of our folders.
with_local_paths() {
  grep -rlP "(?<![\w.}])(\Q$root/\E|\Q$BUILD\E|\Q$scratch\E)" "$1"
}

# check_prefix FOLDER
check_prefix() {
  local shipped='bin/ringtrace|include/ringtrace/.*\.h|share/doc/ringtrace/.*\.(md|png)'
  shipped+='|lib[^/]*(/[^/]+)?/(libringtrace\.[.a-z0-9]+|pkgconfig/ringtrace\.pc'
  shipped+='|ringtrace/libringtrace_(preload|attach)\.so|ringtrace/python/.*\.(pyi?|typed|so)'
  shipped+='|cmake/ringtrace/.*\.cmake)|share/doc/ringtrace/notices/.*/LICENSE.*'
  expect_eq "files that do not belong" \
    "$(find "$1" ! -type d -printf '%P\n' | grep -vxE "$shipped")" ""
  diff -r "$root/core/include" "$1/include"
  diff -r "$root/docs" "$1/share/doc/ringtrace/docs"
  cmp "$root/README.md" "$1/share/doc/ringtrace/README.md"
  expect_eq "files with a path of this machine" "$(with_local_paths "$1")" ""
  [[ -n $(with_local_paths "$BUILD/CMakeCache.txt") ]] || fail "that check is blind"

  use_prefix "$1"
  profile_consumer "$1/bin/ringtrace"
  attach_to_stand_in "$1/bin/ringtrace" cc
}

tarball() {
  pack TGZ
  mkdir unpacked
  tar -xf packed/ringtrace-*.tar.gz -C unpacked
  check_prefix "$PWD"/unpacked/ringtrace-*
}

deb() {
  needs_shared_library
  needs_command dpkg-shlibdeps
  needs_command file
  pack DEB
  dpkg-deb -R packed/ringtrace_*_"$(dpkg --print-architecture)".deb unpacked
  expect_eq "top folders" "$(cd unpacked && echo *)" "DEBIAN usr"
  local needed
  for needed in libc6:- libstdc++6:- libabsl:abseil libsimdjson:simdjson zlib1g:zlib; do
    grep '^Depends:' unpacked/DEBIAN/control | grep -qF " ${needed%:*}" ||
      [[ -d unpacked/usr/share/doc/ringtrace/notices/${needed#*:} ]] ||
      fail "it neither depends on ${needed%:*} nor has it inside"
  done
  expect_eq "triggers" "$(cat unpacked/DEBIAN/triggers)" "activate-noawait ldconfig"
  check_prefix "$PWD/unpacked/usr"
}

"$1"
