// Clouds and their map, drawn for two coordinates at a time.
#pragma once

#include <monge/multivariate/posterior.hpp>

#include <array>
#include <string>
#include <vector>

#include "input/data_set.hpp"
#include "report/page.hpp"

namespace monge::program {

class cloud_figures {
 public:
  /// Both must outlive it.
  cloud_figures(const data_set& data, const cloud_posterior<double>& posterior);

  void add_displacements(page& report) const;
  void add_pooled_clouds(page& report) const;
  void add_unit_clouds(page& report) const;

 private:
  using plane = std::array<index_t, 2>;

  /// Points and their images under the mean map, and the observed responses, in the data's units.
  struct sample {
    matrix<double> before;
    matrix<double> fitted;
    matrix<double> after;
  };

  [[nodiscard]] sample sample_of(const vector<double>& shares, index_t count) const;
  [[nodiscard]] plot::panel_options frame(const plane& shown, const variable& side) const;
  [[nodiscard]] std::string plane_note() const;

  const data_set* data_;
  const cloud_posterior<double>* posterior_;
  sample dense_;  ///< Of all the units, to average over.
  sample drawn_;  ///< Of all the units, and few enough to draw.
  std::vector<plane> planes_;
};

}  // namespace monge::program
