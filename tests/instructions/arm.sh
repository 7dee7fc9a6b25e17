#!/usr/bin/env bash
# Counts the instructions that each inlined macro adds to a loop on AArch64 and
# ARMv7, by following it under qemu. Fails if one is over its ceiling.
#
#   tests/instructions/arm.sh [--model]
#
# With --model it also gives the cycles that llvm-mca expects on three cores.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/../../tools/common.sh"

probes=(Floor Scope Op Step Tokens)
# For g++ 12. On ARMv7 the clock is a call, whose inside is not counted.
declare -A ceilings=(
  [aarch64]='2 34 36 22 51'
  [arm]='16 60 63 36 90'
)
cores=(cortex-a53 cortex-a55 neoverse-n1) # The last is the Cortex-A76's twin.

packages=(g++-{aarch64-linux-gnu,arm-linux-gnueabihf} qemu-user)
[[ ${1-} != --model ]] || packages+=(llvm-19)
install_packages "${packages[@]}" >&2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# follow ARCHITECTURE TRIPLET: leaves the instructions of each probe's last
# pass in a file of its name.
follow() {
  "$2-g++" -std=c++17 -O2 -fPIE -static -DRINGTRACE_ENABLE -I"$root"{,/core/include} \
    -Wall -Werror -Wl,--unresolved-symbols=ignore-all \
    "$root"/tests/instructions/arm_{probes,main}.cc -o probes
  "$2-objdump" -d --no-show-raw-insn probes >listing
  QEMU_SINGLESTEP=1 QEMU_ONE_INSN_PER_TB=1 "qemu-$1" -d exec,nochain -D log ./probes ||
    die "on $1, a macro left the inlined path or recorded nothing"
  awk '
    NR == FNR { at = $1; $1 = ""; code[at] = $0; next }
    $NF ~ /^Probe/ {
      split($4, fields, "/")
      sub(/^0+/, "", fields[2])
      pass = pass code[fields[2] ":"] "\n"
      probe = substr($NF, 6)
    }
    $NF == "HostWork" { last[probe] = pass; pass = "" }
    END { for (probe in last) printf "%s", last[probe] >probe }
  ' listing log
}

# cycles PROBE CORE: for a thousand passes, without the call of the host's work.
cycles() {
  sed -E '/^ blr/d; s/[0-9a-f]+ <.*/./' "$1" |
    llvm-mca-19 -mtriple=aarch64 "-mcpu=$2" -iterations=1000 |
    awk '/^Total Cycles/ { print $3 }'
}

failed=false
for target in aarch64:aarch64-linux-gnu arm:arm-linux-gnueabihf; do
  arch=${target%:*}
  follow "$arch" "${target#*:}"
  read -ra most <<<"${ceilings[$arch]}"
  for i in "${!probes[@]}"; do
    probe=${probes[i]}
    count=$(($(wc -l <"$probe") - $(wc -l <Bare)))
    line="$arch $probe: $count instructions (at most ${most[i]})"
    if [[ ${1-} == --model && $arch == aarch64 ]]; then
      for core in "${cores[@]}"; do
        more=$(($(cycles "$probe" "$core") - $(cycles Bare "$core")))
        line+=", $core $(((more + 500) / 1000)) cycles"
      done
    fi
    echo "$line"
    ((count > 0 && count <= most[i])) || failed=true
  done
done
! $failed || die "a count is over its ceiling"
