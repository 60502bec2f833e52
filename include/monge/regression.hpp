// Distribution-on-distribution regression, with everything that it is made of. The simulator and
// the bootstrap calibrations are slow to compile, and have their own headers in regression/.
#pragma once

#include <monge/measure/concepts.hpp>
// That one comes first, so that the error for a type that is no `Measure` has a short trail.
#include <monge/basis.hpp>
#include <monge/calibration.hpp>
#include <monge/diagnostics.hpp>
#include <monge/loss.hpp>
#include <monge/mcmc.hpp>
#include <monge/measure.hpp>
#include <monge/prior.hpp>
#include <monge/regression/calibrate.hpp>
#include <monge/regression/fit.hpp>
#include <monge/regression/fit_errors.hpp>
#include <monge/regression/fit_loss.hpp>
#include <monge/regression/knots.hpp>
#include <monge/regression/posterior.hpp>
#include <monge/regression/sample_posterior.hpp>
