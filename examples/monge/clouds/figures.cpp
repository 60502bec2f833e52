#include "clouds/figures.hpp"

#include <monge/core/interval.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>

#include "clouds/data.hpp"
#include "report/covariate_mass.hpp"
#include "report/drawing.hpp"
#include "report/skewness.hpp"

namespace monge::program {
namespace {

constexpr index_t cells_across = 11;
constexpr double least_cell_share = 0.002;

/// Every two of up to four coordinates. More are shown each with the next, so that all appear.
std::vector<std::array<index_t, 2>> planes_to_show(index_t dimension) {
  std::vector<std::array<index_t, 2>> planes;
  for (index_t i = 0; i < dimension; ++i) {
    for (index_t j = i + 1; j < dimension; ++j) {
      if (dimension <= 4 || (j == i + 1 && (i % 2 == 0 || j == dimension - 1)))
        planes.push_back({i, j});
    }
  }
  return planes;
}

/// Two coordinates of the points, as places along the axes.
matrix<double> places_of(const matrix<double>& points, const std::array<index_t, 2>& shown,
                         const plot::panel_options& frame) {
  matrix<double> places(points.rows(), 2);
  places << points.col(shown[0]).unaryExpr([&](double x) { return frame.x.place_of(x); }),
      points.col(shown[1]).unaryExpr([&](double y) { return frame.y.place_of(y); });
  return places;
}

struct arrow_field {
  matrix<double> tails;
  matrix<double> moves;
  double length = 1;  ///< The share of their true length at which the moves are drawn.
};

/// The mean of `from`, and of `to` less `from`, in each cell of a grid that holds enough points.
/// Moves that would cross several cells are shortened by a round factor, and none is lengthened.
arrow_field mean_moves(const matrix<double>& from, const matrix<double>& to) {
  const Eigen::RowVector2d corner = from.colwise().minCoeff();
  const Eigen::RowVector2d cell = (from.colwise().maxCoeff() - corner) / double(cells_across);
  std::map<std::array<index_t, 2>, std::vector<index_t>> members;
  for (index_t i = 0; i < from.rows(); ++i) {
    const auto along = [&](index_t k) {
      const double place = cell[k] > 0 ? (from(i, k) - corner[k]) / cell[k] : 0;
      return std::min(static_cast<index_t>(place), cells_across - 1);
    };
    members[{along(0), along(1)}].push_back(i);
  }
  std::erase_if(members, [&](const auto& entry) {
    return double(entry.second.size()) < least_cell_share * double(from.rows());
  });

  arrow_field field{matrix<double>(std::ssize(members), 2), matrix<double>(std::ssize(members), 2)};
  index_t arrow = 0;
  for (const auto& [place, rows] : members) {
    field.tails.row(arrow) = from(rows, Eigen::indexing::all).colwise().mean();
    field.moves.row(arrow) =
        to(rows, Eigen::indexing::all).colwise().mean() - field.tails.row(arrow);
    ++arrow;
  }
  const double cells_crossed =
      (field.moves.array().rowwise() / cell.array()).abs().rowwise().maxCoeff().mean();
  if (cells_crossed > 1.2 && std::isfinite(cells_crossed))
    field.length = 1 / std::ceil(cells_crossed);
  return field;
}

void draw_arrows(plot::panel& panel, const arrow_field& field) {
  const matrix<double> heads = field.tails + field.length * field.moves;
  const auto values = [](const matrix<double>& places, index_t k, const plot::axis& axis) {
    return vector<double>(places.col(k).unaryExpr([&](double at) { return axis.value_at(at); }));
  };
  const plot::panel_options& frame = panel.options();
  panel.arrows(values(field.tails, 0, frame.x), values(field.tails, 1, frame.y),
               values(heads, 0, frame.x), values(heads, 1, frame.y),
               {.label = "From x towards T(x)", .color = model_color, .width = 1.4});
}

void draw_cloud(plot::panel& panel, const matrix<double>& points,
                const std::array<index_t, 2>& shown, std::string label, plot::color color) {
  panel.points(vector<double>(points.col(shown[0])), vector<double>(points.col(shown[1])),
               {.label = std::move(label), .color = color, .opacity = 0.4, .radius = 1.6});
}

}  // namespace

cloud_figures::cloud_figures(const data_set& data, const cloud_posterior<double>& posterior)
    : data_(&data),
      posterior_(&posterior),
      dense_(sample_of(unit_shares(data), 10'000)),
      drawn_(sample_of(unit_shares(data), 700)),
      planes_(planes_to_show(posterior.dimension())) {}

cloud_figures::sample cloud_figures::sample_of(const vector<double>& shares, index_t count) const {
  const matrix<double> before = pooled_points(data_->before, shares, count);
  return {in_own_units(before, data_->logarithmic),
          in_own_units(posterior_->mean(before), data_->logarithmic),
          in_own_units(pooled_points(data_->after, shares, count), data_->logarithmic)};
}

plot::panel_options cloud_figures::frame(const plane& shown, const variable& side) const {
  const matrix<double>& points = &side == &data_->before ? dense_.before : dense_.after;
  const auto axis = [&](index_t k) -> plot::axis {
    return {.label = short_name(side.coordinates[k]),
            .log = data_->logarithmic,
            .knee = data_->logarithmic
                        ? 0
                        : knee_of(std::vector(points.col(k).begin(), points.col(k).end()))};
  };
  return {.x = axis(shown[0]), .y = axis(shown[1])};
}

std::string cloud_figures::plane_note() const {
  return posterior_->dimension() > 4 ? " Each coordinate is shown with a neighbor in --values."
                                     : "";
}

void cloud_figures::add_displacements(page& report) const {
  plot::figure figure = wide_figure("The displacement field", 360);
  for (const plane& shown : planes_) {
    plot::panel_options options = frame(shown, data_->before);
    const arrow_field field = mean_moves(places_of(dense_.before, shown, options),
                                         places_of(dense_.fitted, shown, options));
    options.title = field.length == 1
                        ? "Arrows at their true length"
                        : fmt::format("Arrows at 1/{:.6g} of their length", 1 / field.length);
    plot::panel& panel = figure.add(options);
    draw_cloud(panel, drawn_.before, shown, "Covariates", covariate_color);
    draw_arrows(panel, field);
  }
  report.figure(
      figure,
      {.file = "map",
       .caption = fmt::format(
           "Each arrow is the mean move, under the posterior mean of T, of the covariate points "
           "in one cell of a grid{}. It presumes that both sides are in the same units, and does "
           "not show how sure the move is; map.csv and monge apply give the bands.{}",
           posterior_->dimension() > 2 ? ", whatever their other coordinates" : "", plane_note())});
}

void cloud_figures::add_pooled_clouds(page& report) const {
  plot::figure figure = wide_figure("Observed and fitted clouds, all units together", 340);
  for (const plane& shown : planes_) {
    plot::panel& panel = figure.add(frame(shown, data_->after));
    draw_cloud(panel, drawn_.after, shown, "Observed response", observed_color);
    draw_cloud(panel, drawn_.fitted, shown, "Fitted response", model_color);
  }
  report.figure(figure, {.file = "clouds",
                         .caption = fmt::format(
                             "Up to {} points stand for each cloud. Where the units' responses "
                             "differ in ways that their covariates do not tell, the fitted cloud "
                             "is the narrower.{}",
                             std::max(drawn_.after.rows(), drawn_.fitted.rows()), plane_note())});
}

void cloud_figures::add_unit_clouds(page& report) const {
  const index_t units = std::ssize(data_->units);
  if (units == 1) return;
  plot::figure figure = unit_figure("Observed and fitted clouds, unit by unit");
  plot::panel_options options = frame(planes_[0], data_->after);
  std::vector<std::pair<index_t, sample>> shown;
  for (const index_t unit : spread_over(units, open_panels)) {
    const sample& own =
        shown.emplace_back(unit, sample_of(vector<double>::Unit(units, unit), 150)).second;
    for (const matrix<double>* points : {&own.after, &own.fitted}) {
      for (const double x : points->col(planes_[0][0])) stretch_to(options.x, x);
      for (const double y : points->col(planes_[0][1])) stretch_to(options.y, y);
    }
  }
  for (const auto& [unit, own] : shown) {
    plot::panel& panel = figure.add({.title = unit_label(*data_, unit),
                                     .x = with_margins(options.x),
                                     .y = with_margins(options.y)});
    draw_cloud(panel, own.after, planes_[0], "Observed response", observed_color);
    draw_cloud(panel, own.fitted, planes_[0], "Fitted response", model_color);
  }
  report.figure(
      figure, {.file = "distributions",
               .caption = std::string("Up to 150 points of each cloud") +
                          (posterior_->dimension() > 2 ? ", in the first two coordinates." : ".") +
                          selection_note(shown.size(), data_->units.size(),
                                         "evenly spaced in the order of their names")});
}

}  // namespace monge::program
