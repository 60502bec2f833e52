// Did the distributions change? Estimates, bands and tests that rest on independent groups alone.
#pragma once

#include <monge/inference/change.hpp>
#include <monge/inference/no_change_map.hpp>
