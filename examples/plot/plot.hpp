// SVG figures for the examples and the program's report, on the standard library and Boost.
//
//   plot::figure figure({.title = "The fitted map"});
//   plot::panel& panel = figure.add({.x = {.label = "Age"}, .y = {.label = "T(age)"}});
//   panel.band(ages, lower, upper, {.label = "95% band", .color = plot::blue});
//   panel.line(ages, mean, {.label = "Mean", .color = plot::blue});
//   figure.save("out/map.svg");
#pragma once

#include "plot/figure.hpp"
#include "plot/panel.hpp"
#include "plot/style.hpp"
#include "plot/text.hpp"
