// The section on the Markov chains.
#pragma once

#include <monge/basis/builtin.hpp>
#include <monge/regression/posterior.hpp>

#include "report/covariate_mass.hpp"
#include "report/page.hpp"
#include "report/wording.hpp"

namespace monge::program {

/// Adds nothing if the draws do not come from chains.
void add_chains_section(page& report, const study& about,
                        const posterior<builtin_basis<double>>& fitted, const covariate_mass& mass);

}  // namespace monge::program
