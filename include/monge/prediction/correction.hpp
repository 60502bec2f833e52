// Correcting a series by quantile mapping, and applying a fitted map to single values.
#pragma once

#include <monge/prediction/correction/fit_correction.hpp>
#include <monge/prediction/correction/series_correction.hpp>
#include <monge/prediction/correction/value_map.hpp>
