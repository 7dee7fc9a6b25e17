#!/usr/bin/env bash
# ringtrace-bench: the benchmark as the packages carry it, already compiled.
set -euo pipefail
prefix=$(dirname "$(readlink -f "$0")")/..
programs=$prefix/libexec/ringtrace
command=$prefix/bin/ringtrace
# shellcheck source=bench/parts.sh
source "$programs/parts.sh"

parts=(spans tail lossless memory tiny idle kernel truth)
usage="usage: ringtrace-bench [--no-peers] [--rounds N] [PART...]

Prints what ringtrace costs on this machine, as a Markdown table. Keep the
machine quiet meanwhile. With no part, it runs all of these:
$common_parts
Only when named:
  soak          peak memory on 8 threads

$common_flags"

read_arguments "$@"
measure describe_machine "the package's Clang"
