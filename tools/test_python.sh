#!/usr/bin/env bash
# The tests that pytest runs, on real runtimes, which this fetches: those of
# `ringtrace record` on programs that nobody edited, and those of the Python
# package, as installed from its wheel. Then it lints all Python.
#
#   tools/test_python.sh [-DCMAKE_OPTION=VALUE...]
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

install_packages "${build_programs[@]}" "${test_programs[@]}" "${test_libraries[@]}"
runtimes=$(tools/get_runtimes.sh tflite llama onnxruntime python)
python=$runtimes/python/bin/python

configure release -DBUILD_TESTING=ON "$@" "-DRINGTRACE_RUNTIMES=$runtimes"
cmake --build build-release -j "$jobs" --target ringtrace_cli attach_programs
RINGTRACE_COMMAND=build-release/tools/cli/ringtrace RINGTRACE_RUNTIMES=$runtimes \
  RINGTRACE_PROGRAMS=build-release/tests/attach "$python" -m pytest tests/attach

# Not optimized, to be quick.
rm -rf build-wheel/{dist,site}
"$python" -m pip wheel --no-build-isolation --no-deps --no-index -w build-wheel/dist . \
  -Cbuild-dir=build-wheel/cmake -Ccmake.build-type=None \
  -Ccmake.define.{CMAKE_UNITY_BUILD,FETCHCONTENT_FULLY_DISCONNECTED,RINGTRACE_WERROR}=ON
"$python" -m pip install --no-index --no-deps --target build-wheel/site \
  build-wheel/dist/ringtrace-*-abi3-*.whl
PYTHONPATH=$root/build-wheel/site "$python" -m pytest tests/python

"$python" -m ruff check
"$python" -m ruff format --check
"$python" -m mypy
