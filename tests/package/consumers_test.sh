#!/usr/bin/env bash
# A project outside the checkout can use monge in each of CMake's three ways, and gets none of our
# tests, examples or warnings. It chooses its own Boost, and gets Highway only if it asks.
set -euxo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cd "$outside"

mkdir source
cp -R "$root"/{CMakeLists.txt,LICENSE,cmake,include,examples,tests} source
cp -R "$root/tests/package/consumer" consumer

# consume WAY FROM [CMAKE OPTIONS]
consume() {
  cmake -S consumer -B "$1" -DWAY="$1" -DFROM="$outside/$2" "${@:3}"
  cmake --build "$1"
  "$1/consumer" >"$1/output.txt"
  ctest --test-dir "$1" -N | grep -x 'Total Tests: 1'
  [[ -z $(find "$1" -name '*.o' ! -path '*/consumer.dir/*' ! -path '*/CompilerId*') ]]
}

# A Boost that can be told from the machine's own: links to that one, but for its version.hpp.
mapfile -t flags <"$MONGE_FLAGS"
version=$("$CXX" "${flags[@]}" -M -x c++ - <<<'#include <boost/version.hpp>' | grep -o '[^ ]*/boost/version.hpp')
mkdir -p marked/include/boost
ln -s "$(dirname "$version")"/* marked/include/boost
rm marked/include/boost/version.hpp
{
  sed 's/define BOOST_VERSION .*/define BOOST_VERSION 199900/' "$version"
  echo '#define MARKED_BOOST'
} >marked/include/boost/version.hpp

consume add_subdirectory source -DOWN_BOOST="$outside/marked"
[[ $(<add_subdirectory/output.txt) == "marked Boost" ]]

# Git must not see the repository or the settings of whoever runs the tests.
unset "${!GIT_@}"
export GIT_CONFIG_GLOBAL=/dev/null
git -C source init -q
git -C source add .
git -C source -c user.name=test -c user.email=test@example.invalid commit -qm "A release"
git -C source tag release
consume FetchContent source -DBoost_ROOT="$outside/marked"
[[ $(<FetchContent/output.txt) == "marked Boost" ]]

# The installation is moved, and its source removed, before it is used.
cmake -S source -B installing
cmake --install installing --prefix first >/dev/null
mv first installed
rm -rf source installing
cmake -S consumer -B other_pointer_size -DWAY=other_pointer_size -DFROM="$outside/installed"

# Two translation units that include every header link together.
(cd installed/include && find monge -name '*.hpp' | sed 's/.*/#include <&>/') >consumer/one.cpp
cp consumer/one.cpp consumer/two.cpp
consume find_package installed -DMORE_SOURCES='one.cpp;two.cpp'
[[ ! -s find_package/output.txt ]]

if grep -q '^hwy_DIR:PATH=/' "$MONGE_BUILD_DIR/CMakeCache.txt"; then
  consume find_package installed -DMORE_SOURCES= -DMONGE_USE_HIGHWAY=ON
  [[ $(<find_package/output.txt) == Highway ]]
fi
