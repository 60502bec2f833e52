#!/usr/bin/env bash
# Flags under which the library cannot be right give one error, which names the flag.
set -euo pipefail
include=$(cd "$(dirname "$0")/../../include" && pwd)
cd "$2"
mapfile -t flags <"$MONGE_FLAGS"

# expect HEADER FLAG TEXT [STAGE]
expect() {
  if "$CXX" "${flags[@]}" "$2" "${4:--fsyntax-only}" -x c++ - <<<"#include <$1>" >/dev/null 2>errors.txt ||
    [[ $(grep -c 'error:' errors.txt) != 1 ]] || ! grep -q "error:.*$3" errors.txt; then
    echo "$1 with $2 should give one error that mentions $3:"
    head -20 errors.txt
    exit 1
  fi
}

# Both checks are in one place, so a header that reaches the first reaches the second.
for header in $(cd "$include" && find monge -name '*.hpp'); do
  expect "$header" -std=c++17 'needs C++20' -E
done
expect monge/monge.hpp -std=c++17 'needs C++20'
expect monge/regression.hpp -ffast-math -ffast-math
expect monge/core/interval.hpp -ffinite-math-only -ffinite-math-only
