#!/usr/bin/env bash
# Installs what is missing, builds, and runs every test. Arguments that start with -D go to CMake,
# and the others to ctest: tests/run.sh -R transport. The tests on real data read
# the folder MONGE_DATA_DIR, by default ../shared/data, and are skipped if there is none.
#
# Clang builds the tests in half the time and memory that GCC takes, so it is the default. For
# another compiler, set CXX: CXX=g++ tests/run.sh. The build folder is build/tests-<compiler>.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../cmake/setup.sh"

options=(-DMONGE_BUILD_EXAMPLES=ON -DMONGE_BUILD_TESTS=ON)
selection=(--output-on-failure --no-tests=error --parallel "$jobs")
for argument; do
  if [[ $argument == -D* ]]; then options+=("$argument"); else selection+=("$argument"); fi
done
if [[ -d $root/../shared/data ]]; then export MONGE_DATA_DIR=${MONGE_DATA_DIR:-$root/../shared/data}; fi
if [[ -n ${MONGE_DATA_DIR-} ]]; then MONGE_DATA_DIR=$(cd "$MONGE_DATA_DIR" && pwd); fi

test_packages=(catch2 git)
[[ -n ${CXX-} ]] || test_packages+=(clang)
need "${program_packages[@]}" "${test_packages[@]}"
if [[ -z ${CXX-} ]] && command -v clang++ >/dev/null; then export CXX=clang++; fi
build=$build/tests-$(basename "${CXX:-c++}")
configure "${options[@]}"
compile all
ctest --test-dir "$build" "${selection[@]}"
