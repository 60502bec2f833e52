// Models in the order of their held-out errors.
#pragma once

#include <monge/prediction/scores.hpp>

#include <string>
#include <vector>

#include "report/page.hpp"
#include "report/wording.hpp"

namespace monge::program {

struct ranked_model {
  std::string name;
  mean_estimate<double> error;
  mean_estimate<double> excess;  ///< Over the best model, paired by unit.

  [[nodiscard]] bool is_clearly_behind() const { return excess.value > 2 * excess.standard_error; }
};

// These take the models from best to worst.

[[nodiscard]] rounding error_rounding(const std::vector<ranked_model>& models);

/// Names the models that cannot be told apart from the best.
[[nodiscard]] std::string ties_sentence(const std::vector<ranked_model>& models);

void add_ranking_figure(page& report, const std::vector<ranked_model>& models);

}  // namespace monge::program
