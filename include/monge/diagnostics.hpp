// Convergence diagnostics for Markov chains: R-hat, effective sample size and Monte Carlo error.
#pragma once

#include <monge/diagnostics/convergence.hpp>
#include <monge/diagnostics/split_chains.hpp>
