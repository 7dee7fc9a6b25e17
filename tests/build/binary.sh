# shellcheck shell=bash
# What the machine code and the shared library must and must not contain.

# shellcheck source=tests/build/common.sh
source "$(dirname "$0")/common.sh"

# Prints what the object $1 has that the recording path must not.
faults() {
  # ringtrace_name_get is for a site's first use; the rest are the linker's.
  "$NM" -u "$1" | grep -vE " (ringtrace_\w+_v[13]|ringtrace_name_get|$calls|_GLOBAL_OFFSET_TABLE_|__aeabi_unwind_cpp_pr[01])\$" || true
  # A helper that was not inlined would be a call too.
  "$NM" "$1" | grep -E ' [TtWw] ' | grep -v ' Probe' || true
  "$OBJDUMP" -d --no-show-raw-insn "$1" | grep -E ":\s+($banned)" || true
}

hot_path() {
  local clock calls=NONE
  case $("$CXX" -dumpmachine) in
    x86_64*)
      clock=rdtsc
      banned='lock|xchg.*\(|[lms]fence|i?div|syscall|(call|jmp)q?\s+\*'
      ;;
    aarch64*)
      clock=cntvct_el0
      banned='(lda?|stl?)x[rp]|cas|swp|(ld|st)(add|clr|eor|set)|[su]div|svc|bl?r\s'
      ;;
    arm*)
      clock=clock_gettime calls='(__)?clock_gettime(64)?'
      banned='(ldr|str|lda|stl)ex|swp|[su]div|svc|blx\s+(r[0-9]|ip)'
      ;;
    *) skip "no list of instructions for this architecture" ;;
  esac

  compile -O2 -fPIC -fno-stack-protector -DRINGTRACE_ENABLE \
    -c "$here/probes.cc" -o probes.o
  "$OBJDUMP" -dr --no-show-raw-insn probes.o >listing
  grep -q "$clock" listing || fail "the macros do not read $clock"
  expect_eq "on the recording path" "$(faults probes.o)" ""

  # The check itself must be able to fail.
  local bad
  for bad in '__atomic_fetch_add(p, 1, 0)' '*p / p[1]' '*p + Other()'; do
    echo "unsigned Other(); extern \"C\" unsigned long long Probe(unsigned long long* p) {
      return 1 + $bad; }" | compile -O2 -x c++ -c - -o bad.o
    [[ -n $(faults bad.o) ]] || fail "the check lets '$bad' through"
  done
}

exports() {
  needs_shared_library
  "$NM" -D --defined-only "$LIBRARY" | awk '{ print $3 }' | sort >exported
  # The headers' declarations, on one line each.
  cat "$root"/core/include/ringtrace/{*.h,internal/abi.h} | grep -vE '^\s*(#|//)' |
    tr '\n;' ' \n' | grep RINGTRACE_API | sed -E 's/__attribute__.*|\(.*//' |
    awk '{ print $NF }' | tr -d '*' | sort >declared
  ! grep -v '^ringtrace_' exported || fail "those are exported"
  diff declared exported || fail "the headers (<) and the library (>) differ"
}

# These are behind absl::StrFormat; core/model/printed.h says what is wrong.
no_fatal_formatting() {
  needs_shared_library
  "$NM" -D "$LIBRARY" >symbols
  ! grep -E 'FormatPack|AppendPack' symbols || fail "use Printed"
}

# Initial-exec storage comes out of a small reserve, or dlopen fails.
tls() {
  needs_shared_library
  local size pointer=4
  [[ $("$READELF" -h "$LIBRARY") != *ELF64* ]] || pointer=8
  size=$("$READELF" -lW "$LIBRARY" | awk '$1 == "TLS" { print $6 }')
  "$READELF" -sW "$LIBRARY" | grep ' TLS ' || true
  if [[ $("$READELF" -d "$LIBRARY") == *libabsl* ]]; then
    # The cursor, and the one that programs built with 0.1.0 look for.
    expect_eq "bytes of thread-local storage" "$((size))" "$((2 * pointer))"
  else
    # An abseil or a libstdc++ that is inside brings a few variables of its own.
    ((size <= 64)) || fail "it has $((size)) bytes of thread-local storage"
  fi
}

link_flags() {
  needs_shared_library
  "$READELF" -d "$LIBRARY" >dynamic
  grep -q NODELETE dynamic || fail "no NODELETE"
  ! grep SYMBOLIC dynamic || fail "linked with -Bsymbolic"
  "$READELF" -rW "$LIBRARY" >relocations
  grep -q ringtrace_generation_v1 relocations ||
    fail "the library would not see an executable's copy of the generation"
}

"$1"
