// The regression between point clouds, in several dimensions.
#pragma once

#include <monge/multivariate/fit.hpp>
#include <monge/multivariate/validation.hpp>
