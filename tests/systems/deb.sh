# shellcheck shell=bash
# On a system that may be thrown away: installs the package $1 and uses it.

set -euo pipefail
export CMAKE=cmake CXX=g++
# shellcheck source=tests/build/use_consumer.sh
source "$(dirname "$0")/../build/use_consumer.sh"

dpkg -i "$1"
use_prefix /usr/lib
profile_consumer ringtrace
ringtrace-bench --rounds 1 spans | grep RINGTRACE_OP
dpkg -r ringtrace
