// From the paper's posterior to the calibrated one.
#pragma once

#include <monge/basis/concepts.hpp>
#include <monge/calibration/adjust_draws.hpp>
#include <monge/calibration/error_model.hpp>
#include <monge/core/check.hpp>
#include <monge/core/progress.hpp>
#include <monge/regression/posterior.hpp>

#include <cstdint>
#include <utility>

namespace monge {

struct calibration_options {
  std::uint64_t seed = 0;
  progress_callback progress{};
};

/// Adds the errors of the posterior mean to each draw of `paper`, which was sampled from
/// `errors.target()` at `learning_rate`. The result keeps the chains' own draws, their diagnostics
/// and their inclusion probabilities. A draw costs O(size (size + groups)). Refuses a rate that is
/// not positive, and errors of a loss of another size.
template <MonotoneBasis Basis, class Real>
[[nodiscard]] posterior<Basis> calibrate(const posterior<Basis>& paper, double learning_rate,
                                         const error_model<Real>& errors,
                                         const calibration_options& options = {}) {
  if (paper.status() == solver_status::cancelled) return paper;
  detail::check_positive("calibrate", "learning_rate", learning_rate);
  detail::check_size("calibrate", "a draw of paper", paper.space().size(), errors.target().size());
  posterior_info info = paper.info();
  info.learning_rate = learning_rate;
  info.calibrated = true;
  info.corrected_for_sampling = errors.corrects_for_sampling();
  try {
    return {paper.space(),
            detail::adjust_draws(paper.chain_coefficients(), learning_rate, errors, options.seed,
                                 options.progress),
            std::move(info), paper.chain_coefficients()};
  } catch (const cancelled_error&) {
    return posterior<Basis>::cancelled(paper.space());
  }
}

}  // namespace monge
