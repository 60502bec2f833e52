// What a posterior of the map says, in words and as a table.
#pragma once

#include <monge/basis/builtin.hpp>
#include <monge/core/interval.hpp>
#include <monge/regression/posterior.hpp>

#include <string>
#include <vector>

#include "report/covariate_mass.hpp"
#include "report/page.hpp"
#include "report/wording.hpp"

namespace monge::program {

/// The map at round values near percentiles of the pooled covariates, which is where the data are.
/// It is an expected response, which regresses to the mean, so nothing here speaks of change.
class map_finding {
 public:
  map_finding(const study& about, const posterior<builtin_basis<double>>& fitted,
              const covariate_mass& mass);

  [[nodiscard]] std::string headline() const;

  /// Where the covariates have next to no mass. Empty if nowhere.
  [[nodiscard]] std::string gaps() const;

  [[nodiscard]] page_table table() const;

 private:
  /// In the data's own units.
  struct row {
    long percentile;
    double x;
    double mean = 0;
    interval<double> band{};
  };

  const study* about_;
  const covariate_mass* mass_;
  std::vector<row> rows_;  ///< Without the percentiles that are censored.
  rounding covariate_digits_{1};
  rounding response_digits_{1};
};

}  // namespace monge::program
