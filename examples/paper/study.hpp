// What the studies share: fitting, and drawing a posterior.
#pragma once

#include <monge/regression/fit.hpp>
#include <monge/regression/simulate.hpp>

#include <filesystem>
#include <functional>
#include <utility>
#include <vector>

#include "commands/fitting.hpp"
#include "plot/plot.hpp"

namespace monge::paper {

using curve = std::function<double(double)>;
using law = piecewise_measure<double>;

/// The paper's model on [0, 1]: a pinned top, and the inclusion probability left to its prior.
inline fit_options paper_model(std::optional<double> learning_rate, index_t degree = 50) {
  return {.degree = degree,
          .basis = basis_kind::bernstein,
          .top = top_end::pinned,
          .domain = interval<double>{},
          .learning_rate = learning_rate,
          .seed = 1};
}

/// Runs the fits, and counts those that do not converge.
struct fitter {
  int unconverged = 0;

  template <class M>
  program::map_posterior operator()(std::vector<M> before, std::vector<M> after,
                                    const fit_options& options) {
    program::data_set data;
    data.units.resize(before.size());
    data.before.measures = std::move(before);
    data.after.measures = std::move(after);
    program::map_posterior fitted = program::fit_map(data, options);
    unconverged += fitted.converged() ? 0 : 1;
    return fitted;
  }
};

/// The mean and pointwise band, less `origin`.
inline void draw(plot::panel& panel, const map_bands<double>& bands, const vector<double>& origin,
                 const plot::style& look) {
  panel.band(bands.x, (bands.lower - origin).eval(), (bands.upper - origin).eval(), look);
  panel.line(bands.x, (bands.mean - origin).eval(), look);
}

}  // namespace monge::paper
