// Prediction of new distributions: the models, their bands, validation and forecasts.
#pragma once

#include <monge/prediction/correction.hpp>
#include <monge/prediction/fit_model.hpp>
#include <monge/prediction/forecast/forecaster.hpp>
#include <monge/prediction/functionals.hpp>
#include <monge/prediction/predictor.hpp>
#include <monge/prediction/principal_components.hpp>
#include <monge/prediction/validation.hpp>
