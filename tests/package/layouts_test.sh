#!/usr/bin/env bash
# A fit is the same where Eigen's matrices are stored by rows, and in a program whose source files
# are compiled for different processors.
set -euxo pipefail
source=$(cd "$(dirname "$0")" && pwd)/layouts.cpp
cd "$2"
mapfile -t flags <"$MONGE_FLAGS"
flags+=(-w -O2 -pthread -DEIGEN_MAX_ALIGN_BYTES=64)

"$CXX" "${flags[@]}" -DEIGEN_DEFAULT_TO_ROW_MAJOR "$source" -o row_major
./row_major

"$CXX" -march=native -fsyntax-only -x c++ /dev/null || exit 77
"$CXX" "${flags[@]}" -DWITH_OTHER_FILE -c "$source" -o portable.o
"$CXX" "${flags[@]}" -DAS_OTHER_FILE -march=native -c "$source" -o native.o
# The linker keeps the first copy of each function.
"$CXX" -pthread portable.o native.o -o portable_first
"$CXX" -pthread native.o portable.o -o native_first
./portable_first
./native_first
