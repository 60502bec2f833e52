#!/usr/bin/env bash
# Every header, and the source that is the fourth argument, compile for the platform that the third
# names: Clang with libc++ as on older Macs, or MinGW with <windows.h> first.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
cd "$2"
mapfile -t flags <"$MONGE_FLAGS"

if [[ $3 == mingw ]]; then
  # The cross compiler may see these libraries, but not the C library that lies beside them.
  mkdir libraries
  for header in boost/version.hpp nlohmann/json_fwd.hpp; do
    path=$("$CXX" "${flags[@]}" -M -x c++ - <<<"#include <$header>" | grep -o "[^ ]*/$header")
    ln -s "$(dirname "$path")" libraries
  done
  compiler=(x86_64-w64-mingw32-g++-posix -isystem libraries -include windows.h)
else
  compiler=(clang++ -stdlib=libc++)
fi

(cd "$root/include" && find monge -name '*.hpp' | sort | sed 's/.*/#include <&>/') >unit.cpp
echo "#include \"$4\"" >>unit.cpp
"${compiler[@]}" "${flags[@]}" -I"$root/examples" -I"$root/examples/monge" -DMONGE_VERSION='""' \
  -fsyntax-only unit.cpp
