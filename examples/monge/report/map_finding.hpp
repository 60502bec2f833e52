// What a posterior of the map says, in words and as a table.
#pragma once

#include <monge/basis/builtin.hpp>
#include <monge/core/interval.hpp>
#include <monge/core/types.hpp>
#include <monge/regression/posterior.hpp>

#include <array>
#include <string>
#include <vector>

#include "report/covariate_mass.hpp"
#include "report/page.hpp"
#include "report/wording.hpp"

namespace monge::program {

/// The map at round values near percentiles of the pooled covariates, which is where the data are.
class map_finding {
 public:
  static constexpr std::array levels{0.1, 0.25, 0.5, 0.75, 0.9};

  map_finding(const study& about, const posterior<builtin_basis<double>>& fitted,
              const covariate_mass& mass);

  [[nodiscard]] std::string headline(const map_bands<double>& bands) const;

  /// How the map changes from the 10th percentile to the 90th. Empty if they coincide.
  [[nodiscard]] std::string spread() const;

  /// Where the simultaneous band shows a shift.
  [[nodiscard]] std::string shift(const map_bands<double>& bands) const;

  /// Where the covariates have next to no mass. Empty if nowhere.
  [[nodiscard]] std::string gaps() const;

  [[nodiscard]] page_table table() const;

 private:
  struct summary {
    double mean = 0;
    interval<double> band;
  };

  /// Where the simultaneous band lies above the identity, and where below.
  [[nodiscard]] std::array<std::vector<stretch>, 2> shifted(const map_bands<double>& bands) const;
  [[nodiscard]] std::string describe(const std::vector<stretch>& runs) const;

  const study* about_;
  const covariate_mass* mass_;
  vector<double> x_;
  matrix<double> draws_;
  std::array<summary, levels.size()> at_;
  rounding covariate_digits_{1};
  rounding response_digits_{1};
};

}  // namespace monge::program
