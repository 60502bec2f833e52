#!/usr/bin/env bash
# Folders depend on each other one way: each includes core, itself and only what its row names.
set -euo pipefail
cd "$(dirname "$0")/../../include/monge"

model="measure basis prior diagnostics loss mcmc"
regression="$model calibration regression"
lecture="transport measure diagnostics"
declare -A allowed=(
  [core]="" [measure]="" [basis]="" [prior]="" [diagnostics]=""
  [loss]="measure basis"
  [mcmc]="prior"
  [calibration]=$model
  [regression]=$regression
  [inference]=$regression
  [prediction]=$regression
  [multivariate]="$regression transport"
  [io]="$regression prediction transport multivariate"
  [transport]="measure"
  [functional]=$lecture [mixture]="$lecture mcmc" [dependence]=$lecture
)

status=0
fail() {
  echo "$*"
  status=1
}
for folder in */; do
  folder=${folder%/}
  [[ -v allowed[$folder] ]] || fail "$folder has no row in $0"
  if [[ $folder == io ]]; then
    ! grep -qF "<monge/io" monge.hpp || fail "monge.hpp includes io, which is opt-in"
  else
    grep -qF "<monge/$folder.hpp>" monge.hpp || fail "monge.hpp lacks $folder.hpp"
  fi
  while IFS=: read -r file line; do
    if [[ $line == *nlohmann* && $folder != io ]]; then
      fail "$file: $line (only io may need more than Eigen and Boost)"
    elif [[ $line =~ \<monge/([a-z_]+) ]]; then
      [[ " core $folder ${allowed[$folder]-} " == *" ${BASH_REMATCH[1]} "* ]] || fail "$file: $line"
    elif [[ $line =~ \"|\<(iostream|fstream|cstdio|filesystem)\> ]]; then
      fail "$file: $line (headers are included as <monge/...>, and do no input or output)"
    fi
  done < <(grep -r '^#include' "$folder" "$folder.hpp")
done
exit $status
