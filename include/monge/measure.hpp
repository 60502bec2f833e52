// Laws on the line, their distances and their barycentres.
#pragma once

#include <monge/measure/barycenter.hpp>
#include <monge/measure/censoring.hpp>
#include <monge/measure/concepts.hpp>
#include <monge/measure/discrete.hpp>
#include <monge/measure/distance.hpp>
#include <monge/measure/empirical.hpp>
#include <monge/measure/far_values.hpp>
#include <monge/measure/life_table.hpp>
#include <monge/measure/piecewise.hpp>
#include <monge/measure/quantile_function.hpp>
#include <monge/measure/sample.hpp>
#include <monge/measure/smooth_histogram.hpp>
