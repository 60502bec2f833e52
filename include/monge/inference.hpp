// Did the distributions change, do groups differ, and does a covariate matter? Estimates, bands and
// tests that rest on independent groups alone.
#pragma once

#include <monge/inference/change.hpp>
#include <monge/inference/compare_changes.hpp>
#include <monge/inference/compare_maps.hpp>
#include <monge/inference/effects.hpp>
#include <monge/inference/no_change_map.hpp>
