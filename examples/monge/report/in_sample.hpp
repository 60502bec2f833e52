// How a fitted model does on its own training pairs.
#pragma once

#include <monge/core/types.hpp>

#include <optional>
#include <string>
#include <utility>

#include "report/agreement.hpp"
#include "report/page.hpp"
#include "report/report.hpp"
#include "report/wording.hpp"

namespace monge::program {

/// A model against the two simplest ones, on the pairs that it was fitted to.
class in_sample_check {
 public:
  /// `about` and whatever `model` refers to must outlive this.
  in_sample_check(const study& about, std::string model_name, const unit_model& model);
  in_sample_check(const study& about, std::string model_name, const response_model& model)
      : in_sample_check(
            about, std::move(model_name),
            unit_model([model](index_t /*unit*/, const vector<double>& x) { return model(x); })) {}

  [[nodiscard]] std::string sentence() const;

  /// A warning if ignoring the covariate does better.
  [[nodiscard]] std::optional<verdict> warning() const;

  void add_sections(page& report) const;

 private:
  void add_comparison(page& report) const;
  [[nodiscard]] bool has_average() const { return shares_.size() > 1; }

  const study* about_;
  std::string model_name_;
  std::string noun_;
  agreement fit_{};
  vector<double> shares_;
  vector<double> from_covariate_;
  vector<double> from_average_;
};

}  // namespace monge::program
