# What examples/run.sh, tests/run.sh, tests/benchmarks/run.sh and .ci/run share. They source this
# file. It writes only to standard error, and leaves standard input alone.
#
#   MONGE_BUILD_DIR=DIR         where to build, instead of build/
#   MONGE_INSTALL_PACKAGES=no   install nothing: the libraries come from elsewhere
#   CXX, CMAKE_PREFIX_PATH and CMAKE_BUILD_PARALLEL_LEVEL mean what they do to CMake

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${MONGE_BUILD_DIR:-$root/build}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}

program_packages=(g++ cmake ninja-build libeigen3-dev libboost-dev libhwy-dev libcli11-dev
  libcsv-dev libfast-float-dev libfmt-dev libicu-dev nlohmann-json3-dev libboost-iostreams-dev
  zlib1g-dev)
needed_packages=()

say() { echo "monge: $*" >&2; }

# Installs those of the given Debian packages that are missing.
need() {
  needed_packages+=("$@")
  [[ ${MONGE_INSTALL_PACKAGES-} != no ]] && command -v apt-get >/dev/null || return 0
  local present package missing=() as_root=()
  present=$(dpkg-query -Wf '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null) || true
  for package; do
    grep -qxF "installed $package" <<<"$present" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  say "installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  # One source that is out of reach must not stop packages that come from another.
  "${apt[@]}" update </dev/null >&2 || true
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" </dev/null >&2 || {
    say "could not install them. As root, run: apt-get install ${missing[*]}"
    say "If you have them from elsewhere, set MONGE_INSTALL_PACKAGES=no."
    exit 1
  }
}

# Configures the build folder with the given CMake options. It speaks only if that fails.
configure() {
  local log
  rm -f "$build/configured"
  if [[ ! -f $build/CMakeCache.txt ]] && command -v ninja >/dev/null; then set -- -GNinja "$@"; fi
  log=$(cmake -S "$root" -B "$build" "$@" </dev/null 2>&1) || {
    echo "$log" >&2
    say "this needs a C++20 compiler and, by their Debian names: ${needed_packages[*]}"
    exit 1
  }
  touch "$build/configured"
}

# Builds the given targets. Runs that start together take turns.
compile() {
  local lock=()
  if command -v flock >/dev/null; then lock=(flock "$build"); fi
  ${lock[@]+"${lock[@]}"} cmake --build "$build" --parallel "$jobs" --target "$@" </dev/null |
    { grep --line-buffered -Ev '^ninja: no work|Re-checking globbed' || true; } >&2
}
