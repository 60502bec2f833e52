// The whole library. A module's own header, such as <monge/regression.hpp>, compiles faster.
#pragma once

#include <monge/basis.hpp>
#include <monge/calibration.hpp>
#include <monge/core.hpp>
#include <monge/dependence.hpp>
#include <monge/diagnostics.hpp>
#include <monge/functional.hpp>
#include <monge/inference.hpp>
#include <monge/loss.hpp>
#include <monge/mcmc.hpp>
#include <monge/measure.hpp>
#include <monge/mixture.hpp>
#include <monge/multivariate.hpp>
#include <monge/prediction.hpp>
#include <monge/prior.hpp>
#include <monge/regression.hpp>
#include <monge/regression/bootstrap.hpp>
#include <monge/regression/simulate.hpp>
#include <monge/transport.hpp>
