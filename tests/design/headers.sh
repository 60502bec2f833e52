#!/usr/bin/env bash
# Each public header compiles alone and without a warning. The third argument is the compiler.
set -euo pipefail
scratch=$2 compiler=$3
mapfile -t flags <"$MONGE_FLAGS"
cd "$(dirname "$0")/../../include"

# Prints the headers that include any of the given ones, directly or through others.
includers() {
  local found before=
  found=$(printf '%s\n' "$@")
  while [[ $found != "$before" ]]; do
    before=$found
    found=$({ echo "$before"; grep -rlFf <(sed 's/.*/#include <&>/' <<<"$before") monge; } | sort -u)
  done
  echo "$found"
}

# precompile NAME HEADERS FILE...: these HEADERS are to be compiled after those FILEs.
declare -A prefix
precompile() {
  local file=$scratch/$1.hpp header options=(-x c++-header)
  if [[ $compiler == *clang* ]]; then options+=(-fpch-instantiate-templates); fi
  printf '#include <%s>\n' "${@:3}" >"$file"
  "$compiler" "${flags[@]}" "${options[@]}" "$file" -o "$file.gch"
  for header in $2; do prefix[$header]=$file; done
}

# Most of the time would go into reading Eigen and Boost again and again. So a header that includes
# these anyway gets them precompiled, the largest set that applies. The special functions that are
# listed all include the gamma function.
special=boost/math/special_functions
with_checks=$(includers monge/core/check.hpp)
with_random=$(includers monge/core/random.hpp)
with_gamma=$(includers $special/{gamma,beta,erf,legendre}.hpp boost/math/distributions/students_t.hpp)
precompile types "$(includers monge/core/types.hpp)" monge/core/types.hpp
precompile random "$(comm -12 <(echo "$with_checks") <(echo "$with_random"))" monge/core/{check,random}.hpp
precompile gamma "$(comm -12 <(echo "$with_checks") <(echo "$with_gamma"))" monge/core/check.hpp $special/gamma.hpp

status=0
for header in $(find monge -name '*.hpp' | sort); do
  "$compiler" "${flags[@]}" ${prefix[$header]:+-include "${prefix[$header]}"} -fsyntax-only \
    -x c++ - <<<"#include <$header>" || status=1
done
rm "$scratch"/*.gch
exit $status
