// Markov kernels for the Gibbs posterior, and the chains that run them.
#pragma once

#include <monge/mcmc/chains.hpp>
#include <monge/mcmc/kernel.hpp>
#include <monge/mcmc/line_gibbs.hpp>
#include <monge/mcmc/metropolis_within_gibbs.hpp>
#include <monge/mcmc/mixed_kernel.hpp>
#include <monge/mcmc/stand_in_kernel.hpp>
