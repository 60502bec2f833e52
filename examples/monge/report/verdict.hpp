// Whether results can be relied on, in the words of both the report and the console.
#pragma once

#include <monge/prediction/scores.hpp>

#include <cstdint>
#include <string>

namespace monge::program {

enum class tone : std::uint8_t { good, neutral, warning };

/// A short judgement, which a page sets apart.
struct verdict {
  tone kind = tone::neutral;
  std::string heading{};
  std::string text{};

  [[nodiscard]] std::string sentences() const {
    return text.empty() ? heading : heading + " " + text;
  }
};

/// Figures that are undefined are NaN.
[[nodiscard]] verdict chains_verdict(bool converged, double rhat_max, double ess_min);

[[nodiscard]] verdict bootstrap_verdict(bool converged);

/// For a map at a learning rate that the user gave.
[[nodiscard]] verdict uncalibrated_verdict();

/// For a model that is fitted without chains.
[[nodiscard]] verdict direct_verdict(bool converged);

/// `ran_chains` says whether each fold's map is a posterior mean.
[[nodiscard]] verdict folds_verdict(const validation<double>& scores, bool ran_chains);

}  // namespace monge::program
