# shellcheck shell=bash
# The ways to get a program into the tests' tools folder. Sourced by the install scripts.
#
# Each from_* function installs the program $name at $version, or fails so that the next can be tried.
# They run as conditions, where `set -e` is off, hence the && chains.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/hydrant-tests
bin=$tools/bin
mkdir -p "$bin" "$tools/installed"
PATH=$bin:$PATH

os=$(uname -s | tr '[:upper:]' '[:lower:]')
case $(uname -m) in
  x86_64) arch=amd64 ;;
  arm64 | aarch64) arch=arm64 ;;
  *) echo "error: the test tools are not built for $(uname -m)" >&2 && exit 1 ;;
esac

# tool NAME VERSION: runs get_NAME, unless that version is there already.
tool() {
  local name=$1 version=$2 dir=$tools/programs/$1
  [[ -x $bin/$name && -e $tools/installed/$name-$version ]] && return
  rm -rf "$dir" "${bin:?}/$name" "$tools/installed/$name"-[0-9]*
  mkdir -p "$dir"
  echo "installing $name $version" >&2
  if "get_${name//-/_}" >"$tools/$name.log" 2>&1; then
    touch "$tools/installed/$name-$version"
  else
    cat "$tools/$name.log" >&2
    echo "error: could not install $name $version; docs/development.md lists its sources" >&2
    return 1
  fi
}

releases_are_reachable() {
  if [[ -z ${HYDRANT_TEST_RELEASES:-} ]]; then
    HYDRANT_TEST_RELEASES=no
    curl --silent --head --fail --max-time 5 --output /dev/null https://github.com && HYDRANT_TEST_RELEASES=yes
  fi
  [[ $HYDRANT_TEST_RELEASES == yes ]]
}

as_root() {
  if [[ $EUID -eq 0 ]]; then "$@"; else sudo "$@"; fi
}

expose() {
  [[ -f $1 ]] && chmod +x "$1" && ln -sf "$1" "$bin/$name"
}

# from_url URL [MEMBER]: a bare executable, or the member of a tar archive.
from_url() {
  releases_are_reachable && curl --silent --show-error --fail --location --retry 3 --output "$dir/download" "$1" || return
  if [[ $# -eq 2 ]]; then
    tar -xf "$dir/download" -C "$dir" && rm "$dir/download" && expose "$dir/$2"
  else
    mv "$dir/download" "$dir/$name" && expose "$dir/$name"
  fi
}

# from_github REPOSITORY TAG/ASSET [MEMBER]
from_github() {
  from_url "https://github.com/$1/releases/download/$2" "${@:3}"
}

# from_conda PACKAGE [PROGRAM]
from_conda() {
  command -v micromamba || tool micromamba 2.3.2 || return
  rm -rf "$dir" && micromamba create --yes --quiet --prefix "$dir" -c conda-forge "$1=$version" &&
    expose "$dir/bin/${2:-$name}"
}

get_micromamba() {
  local platform
  case $os-$arch in
    linux-amd64) platform=linux-64 ;;
    linux-arm64) platform=linux-aarch64 ;;
    darwin-amd64) platform=osx-64 ;;
    darwin-arm64) platform=osx-arm64 ;;
  esac
  from_github mamba-org/micromamba-releases "$version-0/micromamba-$platform"
}

# from_go PACKAGE
from_go() {
  GOBIN=$dir go install "$1@v$version" && expose "$dir/${1##*/}"
}

# from_npm PACKAGE FILE
from_npm() {
  (cd "$dir" && tar -xzf "$(npm pack --silent "$1@$version")") && expose "$dir/package/$2"
}

# venv_with REQUIREMENT: makes $dir a Python environment, which needs no PATH or HOME to run.
venv_with() {
  python3 -m venv "$dir" && "$dir/bin/pip" install --quiet "$1"
}

from_pypi() {
  venv_with "$name==$version" && expose "$dir/bin/$name"
}

# from_debian PACKAGE: whichever version Debian has. It is unpacked, not installed, so no service starts.
from_debian() {
  (
    cd "$dir" || exit
    apt-get download "$1" || { as_root apt-get update && apt-get download "$1"; } || exit
    dpkg-deb --extract ./*.deb .
  ) && expose "$dir/usr/bin/$name"
}
