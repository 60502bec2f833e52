// The learning rate, and the errors that make a posterior's bands cover the true map.
#pragma once

#include <monge/calibration/adjust_draws.hpp>
#include <monge/calibration/error_model.hpp>
#include <monge/calibration/jackknife.hpp>
#include <monge/calibration/learning_rate.hpp>
