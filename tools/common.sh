# shellcheck shell=bash
# What the scripts share: the packages, and how to install, build and test.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

# Debian's names. Programs run on this machine; libraries also go in a sysroot.
# shellcheck disable=SC2034  # For the scripts that source this one.
{
  # The last is for the Python package, which builds for a sysroot only if it has that.
  build_programs=(g++ cmake ninja-build libpython3-dev)
  package_programs=(dpkg-dev file)
  test_programs=("${package_programs[@]}" binutils git locales make pkg-config
    protobuf-compiler)
  command_libraries=(libabsl-dev libconcurrentqueue-dev libprotozero-dev
    libcli11-dev libsimdjson-dev zlib1g-dev)
  demo_libraries=("${command_libraries[@]}" libpthreadpool-dev libxnnpack-dev)
  test_libraries=("${demo_libraries[@]}" libcmark-gfm-dev
    libcmark-gfm-extensions-dev libgmock-dev libgtest-dev librapidcheck-dev)
  # For checks. No part may be left out, and no library be fetched instead of found.
  strict_options=(-DRINGTRACE_WERROR=ON -DRINGTRACE_REQUIRE_ALL=ON
    -DFETCHCONTENT_FULLY_DISCONNECTED=ON)
}

die() {
  echo "$0: $*" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of the given packages that are missing. Without apt it lists
# them all and goes on, since they may be there under other names.
install_packages() {
  if ! has apt-get || ! has dpkg-query; then
    echo "This needs your system's versions of these Debian packages: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == *[ih]i* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || has sudo ||
    die "as root, run: apt-get install ${missing[*]}"
  # One unreachable source need not matter; if it does, the install says so.
  as_root apt-get update -qq || true
  # CMake fetches what this release has no package for, or leaves a part out.
  local known=()
  for package in "${missing[@]}"; do
    if [[ -n $(apt-cache show "$package" 2>/dev/null) ]]; then
      known+=("$package")
    else
      echo "apt knows no package $package" >&2
    fi
  done
  ((${#known[@]} > 0)) || return 0
  echo "Installing ${known[*]}"
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${known[@]}"
}

# Installs the trace viewer's parser, which reads our timelines in the tests.
install_viewer() {
  local viewer=$root/tests/viewer
  [[ -f $viewer/package-lock.json ]] || return 0
  # By command, since Node.js often comes from elsewhere than Debian.
  if ! has node || ! has npm; then install_packages nodejs npm; fi
  [[ $viewer/node_modules/.package-lock.json -nt $viewer/package-lock.json ]] ||
    (cd "$viewer" && npm ci --ignore-scripts --no-audit --no-fund)
}

# configure PRESET [CMAKE_OPTION...]: sets up build-PRESET.
configure() {
  cmake -S "$root" --preset "$@"
}

# build_and_test PRESET [CMAKE_OPTION...]
build_and_test() {
  configure "$1" -DBUILD_TESTING=ON -DRINGTRACE_REQUIRE_ALL=OFF "${@:2}"
  cmake --build "$root/build-$1" -j "$jobs"
  ctest --test-dir "$root/build-$1" -j "$jobs" --output-on-failure \
    --no-tests=error
}

# run_steps KIND NAME...: calls the function KIND_NAME for each, and times it.
run_steps() {
  local kind=$1 name began times=()
  shift
  for name in "$@"; do
    has "${kind}_$name" ||
      die "no $kind '$name'; there are: $(compgen -A function "${kind}_" | sed "s/^${kind}_//" | xargs)"
  done
  for name in "$@"; do
    echo "== $name"
    began=$SECONDS
    "${kind}_$name"
    times+=("$name $((SECONDS - began)) s")
  done
  printf 'Passed: %s\n' "${times[@]}"
}
