#include "report/verdict.hpp"

#include <monge/diagnostics/convergence.hpp>

#include <fmt/format.h>

#include <cmath>
#include <vector>

#include "input/text.hpp"
#include "report/wording.hpp"

namespace monge::program {

verdict chains_verdict(bool converged, double rhat_max, double ess_min) {
  const convergence_criteria needed;
  // Rounding is towards failure, so that a figure never seems to pass a limit that it misses.
  const std::string figures =
      std::isnan(rhat_max + ess_min)
          ? "There are too few distinct draws to measure R-hat."
          : fmt::format("Largest R-hat {} (limit {}); at least {} ({} needed).",
                        rounding(0.001)(std::ceil(1000 * rhat_max) / 1000), needed.max_rhat,
                        count_of(static_cast<std::size_t>(ess_min), "effective draw"),
                        needed.min_ess);
  if (converged) return {tone::good, "The chains converged.", figures};
  return {tone::warning, "The chains did not converge.",
          "Do not rely on these results. " + figures +
              " Fit again with more --draws, and with --sampler auto."};
}

verdict bootstrap_verdict(bool converged) {
  if (converged)
    return {tone::good, "Every fit converged.",
            "The draws are independent bootstrap fits, so no chains had to mix."};
  return {tone::warning, "Some bootstrap fits did not converge.", "Do not rely on these results."};
}

verdict uncalibrated_verdict() {
  return {tone::neutral, "The map's intervals are not calibrated.",
          "Their width follows from the learning rate that was given, so they need not hold the "
          "true map 95% of the time."};
}

verdict direct_verdict(bool converged) {
  if (!converged) {
    return {tone::warning, "The weights of the model's parts did not converge.",
            "They may be far from the best, so do not rely on these results."};
  }
  return {tone::good, "The fit converged.", "It needs no Markov chains."};
}

verdict folds_verdict(const validation<double>& scores, bool ran_chains) {
  std::vector<std::string> failures;
  for (const model_score<double>& score : scores.models) {
    if (score.unconverged_folds == 0) continue;
    failures.push_back(fmt::format("{} ({} of {})", model_phrase(score.name),
                                   score.unconverged_folds,
                                   count_of(static_cast<std::size_t>(scores.folds), "fold")));
  }
  if (!failures.empty()) {
    return {tone::warning, "Some fits did not converge.",
            fmt::format("Do not rely on the scores of {}.", joined(failures, "or"))};
  }
  const auto is_map = [](const model_score<double>& score) { return score.name == "map"; };
  if (!any_of(scores.models, is_map)) return {tone::good, "Every fit converged."};
  return {tone::good, "Every fit converged.",
          ran_chains
              ? "The map is the posterior mean of each fold's chains."
              : "The map is each fold's least-squares fit; --posterior runs the chains instead."};
}

}  // namespace monge::program
