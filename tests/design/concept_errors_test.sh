#!/usr/bin/env bash
# A type that fails a concept gets a short error that names the concept and the requirement that
# it lacks, at the user's own line.
set -euo pipefail
cd "$2"
mapfile -t flags <"$MONGE_FLAGS"

# expect CONCEPT REQUIREMENT HEADER STATEMENT
expect() {
  printf '#include <monge/%s>\n#include <vector>\nstruct wrong { using value_type = double; };
void use() { %s; }\n' "$3" "$4" >user.cpp
  if "$CXX" "${flags[@]}" -fsyntax-only user.cpp 2>errors.txt; then
    echo "This should not compile: $4"
    exit 1
  fi
  cat errors.txt
  grep -q "$1" errors.txt
  grep -qE "note: .*($2)" errors.txt
  [[ $(grep -c 'error:' errors.txt) == 1 ]]
  grep -qE '^user.cpp:.*(error:|required from here|requested here)' errors.txt
  (($(wc -l <errors.txt) <= 50))
}

expect Measure 'quantile\(m, p\)' measure.hpp 'const wrong m; (void)monge::wasserstein_distance(m, m, 2)'
expect Measure 'quantile\(m, p\)' regression.hpp 'const std::vector<wrong> m; (void)monge::fit(m, m)'
expect value_type 'value_type' measure.hpp 'struct {} m; (void)monge::wasserstein_distance(m, m)'
expect SampleRows 'rowwise|disjunction' measure.hpp '(void)monge::samples_of(std::vector<double>())'
expect Kernel 'state|init' mcmc.hpp '(void)monge::sample(wrong{}, {})'
samples='const std::vector<monge::empirical_measure<double>> m'
expect MonotoneBasis 'size|evaluate' regression.hpp "$samples; (void)monge::fit(wrong{}, m, m)"
expect DensityPrior 'state|draw' regression.hpp \
  "$samples; (void)monge::fit(monge::wasserstein_loss(monge::bernstein_basis<>(3), m, m), wrong{})"
expect GroupedLoss 'size|by_group' regression.hpp '(void)monge::fit(wrong{}, monge::flat_prior())'
expect PairLoss 'quantiles' regression.hpp \
  "$samples; (void)monge::summed_loss(monge::bernstein_basis<>(3), m, m, wrong{})"
