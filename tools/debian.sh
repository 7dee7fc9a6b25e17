# shellcheck shell=bash
# Takes files from any release and architecture of Debian, without installing
# them and without root.

# shellcheck source=tools/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Prints DEBIAN_MIRROR, or else the mirror that this machine uses.
debian_mirror() {
  local mirror=${DEBIAN_MIRROR-}
  # shellcheck disable=SC2016  # apt expands it.
  [[ -n $mirror ]] ||
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  [[ -n $mirror ]] || die "apt lists no mirror of Debian: run apt-get update, or set DEBIAN_MIRROR"
  echo "$mirror"
}

# private_apt FOLDER deb|deb-src RELEASE ARCHITECTURE
# Sets the array `apt` to an apt-get that keeps its state in FOLDER, and thinks
# that nothing is installed. An empty RELEASE is this machine's.
private_apt() {
  has apt-get || die "this needs apt; see docs/building.md"
  rm -rf "$1"
  mkdir -p "$1"/{lists,archives}/partial "$1/none"
  touch "$1/status"
  apt=(apt-get -qq -o "Dir::State=$1" -o "Dir::Cache=$1"
    -o "Dir::State::status=$1/status" -o "APT::Sandbox::User=$(id -un)"
    -o "APT::Architecture=$4" -o "APT::Architectures=$4" -o Acquire::Languages=none)
  if [[ -n $3 ]]; then
    local mirror keys=/usr/share/keyrings/debian-archive-keyring.gpg
    install_packages debian-archive-keyring
    mirror=$(debian_mirror)
    echo "$2 [signed-by=$keys] $mirror $3 main" >"$1/sources.list"
    apt+=(-o "Dir::Etc::SourceList=$1/sources.list" -o "Dir::Etc::SourceParts=$1/none")
  fi
  # One unreachable source need not matter; if it does, the next step says so.
  "${apt[@]}" update || true
}

# make_sysroot FOLDER RELEASE ARCHITECTURE PACKAGE...
# Unpacks the packages, with all that they depend on.
make_sysroot() {
  local sysroot=$1 deb link name apt
  shift
  [[ $(cat "$sysroot/packages" 2>/dev/null) != "$*" ]] || return 0
  echo "Making the sysroot $sysroot"
  rm -rf "$sysroot"
  private_apt "$sysroot.apt" deb "$1" "$2"
  "${apt[@]}" install --download-only --no-install-recommends "${@:3}"
  for deb in "$sysroot.apt"/archives/*.deb; do dpkg-deb -x "$deb" "$sysroot"; done
  rm -rf "$sysroot.apt"

  # An absolute link would lead out of the sysroot.
  while IFS= read -r -d '' link; do
    ln -sfnr "$sysroot$(readlink "$link")" "$link"
  done < <(find "$sysroot" -type l -lname '/*' -print0)
  # Where Debian has merged these into /usr, programs still name them.
  for name in bin lib lib64; do
    [[ -e $sysroot/$name ]] || ln -s "usr/$name" "$sysroot/$name"
  done
  echo "$*" >"$sysroot/packages"
}

# get_sources FOLDER
# Unpacks the releases that cmake/dependencies.cmake pins, which are Debian 13's,
# and sets the array `source_options` to what makes CMake use them.
get_sources() {
  local name apt
  source_options=(-DFETCHCONTENT_FULLY_DISCONNECTED=ON)
  for name in abseil concurrentqueue protozero cli11 simdjson zlib; do
    source_options+=("-DFETCHCONTENT_SOURCE_DIR_${name^^}=$1/$name")
    [[ ! -d $1/$name ]] || continue
    echo "Fetching the source of $name"
    [[ -v apt ]] || private_apt "$1/apt" deb-src trixie amd64
    rm -rf "$1/part"
    mkdir "$1/part"
    (cd "$1/apt" && "${apt[@]}" source --download-only --tar-only "$name")
    tar -xf "$1/apt/$name"_*.orig.tar.?z -C "$1/part" --strip-components=1
    mv "$1/part" "$1/$name"
  done
  rm -rf "$1/apt"
}
