// The reports on clouds. Each adds report.html and its figures, and returns what the console
// repeats.
#pragma once

#include <monge/multivariate/posterior.hpp>
#include <monge/multivariate/validation.hpp>

#include <vector>

#include "input/data_set.hpp"
#include "output/folder.hpp"
#include "report/digest.hpp"
#include "report/ranking.hpp"
#include "settings.hpp"

namespace monge::program {

[[nodiscard]] run_digest add_cloud_fit_report(output_folder& out, const fit_command& command,
                                              const data_set& data,
                                              const cloud_posterior<double>& posterior);

/// From best to worst.
[[nodiscard]] std::vector<ranked_model> ranked_models(const cloud_validation<double>& scores);

[[nodiscard]] run_digest add_cloud_validation_report(output_folder& out,
                                                     const validate_command& command,
                                                     const data_set& data,
                                                     const cloud_validation<double>& scores);

}  // namespace monge::program
