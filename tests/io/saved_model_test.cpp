#include <monge/io.hpp>
#include <monge/measure/empirical.hpp>
#include <monge/prediction.hpp>

#include <nlohmann/json.hpp>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/power_basis.hpp"
#include "support/shifted_laws.hpp"

namespace {
using namespace monge;
using namespace shifted_laws;

std::string saved_text(const saved_model& model) {
  std::ostringstream out;
  save_model(out, model);
  return out.str();
}

saved_model loaded_from(const std::string& text) {
  std::istringstream in(text);
  return load_model(in);
}

nlohmann::json first_version(const std::string& name) {
  std::ifstream in(std::filesystem::path(__FILE__).parent_path() / "../program/models" / name);
  return nlohmann::json::parse(in);
}

void check_alike(const fitted_model<double>& a, const fitted_model<double>& b, const law& x) {
  const predictor first(a);
  const predictor second(b);
  CHECK(first.predict(x).mean == second.predict(x).mean);
  CHECK(first.predict(x).lower == second.predict(x).lower);
  CHECK(first.predict(x).predictive_upper == second.predict(x).predictive_upper);
  const std::vector at{first.predict(x).mean[40]};
  CHECK(predict_cdf(first, x, at)[0].upper == predict_cdf(second, x, at)[0].upper);
}

TEST_CASE("every model reads back exactly") {
  const auto kind = static_cast<model_kind>(GENERATE(0, 1, 2, 3, 4, 5, 6, 7));
  pairs drawn = draw_pairs(8, 0.5, 30);
  for (law& y : drawn.after) y = law({{-20, -20, 0.3}, {y.lower(0), y.upper(0), 1}});
  const saved_model model{
      .fitted = fit_model(drawn.before, drawn.after,
                          {.model = kind,
                           .units = {.logarithmic = true},
                           .map = {.degree = 4, .learning_rate = 100, .threads = 1}}),
      .response = "caf\xe9",  // Not UTF-8.
      .given_domain = interval<double>{-9, 9},
      .known_levels = {0, 0.8}};
  REQUIRE(model.fitted.residuals.atoms.values.size() == 1);
  const std::string text = saved_text(model);
  const saved_model back = loaded_from(text);
  CHECK((saved_text(back) == text));
  CHECK(back.fitted.status == model.fitted.status);
  CHECK(back.known_levels == model.known_levels);
  check_alike(model.fitted, back.fitted, uniform(5, 2));
}

struct unchanged {
  [[nodiscard]] static vector<double> quantiles(const covariate<double>& x) { return x.quantiles; }
};

TEST_CASE("a model with trees and every kind of covariate reads back exactly") {
  const bool has_main = GENERATE(true, false);
  const pairs drawn = draw_pairs(24, 0.5, 31);
  covariate_table<double> table;
  std::vector<std::string> sides;
  for (const law& y : drawn.after) sides.emplace_back(mean(y) > -3 ? "high" : "low");
  table.add_distributions(draw_pairs(24, 0.5, 32).before, "other")
      .add_categories(sides, "side")
      .add_scalars(vector<double>(vector<double>::LinSpaced(24, 0, 1)), "time");
  const auto fitted = has_main ? fit_model(drawn.before, drawn.after, {.units = {table}})
                               : fit_model(table, drawn.after);
  const std::string text = saved_text({fitted});
  const saved_model loaded = loaded_from(text);
  CHECK((saved_text(loaded) == text));
  CHECK(loaded.fitted.relevance == fitted.relevance);
  const auto first_unit = [&](const fitted_model<double>& model) {
    return has_main ? predictor(model).predict(drawn.before[0], percent_levels(), table.unit(0))
                    : predictor(model).predict(no_distribution{}, percent_levels(), table.unit(0));
  };
  CHECK(first_unit(loaded.fitted).curve_upper == first_unit(fitted).curve_upper);

  if (has_main) return;
  nlohmann::json file = nlohmann::json::parse(text);
  REQUIRE(file["model"]["members"].back()["name"] == "trees");
  file["model"]["members"].back()["trees"][0]["nodes"][0][1] = 0;  // The root leads to itself.
  CHECK_THROWS_WITH(loaded_from(file.dump()), mentions("leads nowhere"));
}

TEST_CASE("a map in an own basis can be saved, and an own model cannot") {
  const pairs drawn = draw_pairs(8, 0.5, 31);
  const auto posterior = fit(power_basis<double>(), drawn.before, drawn.after,
                             {.learning_rate = 100, .chains = 1, .draws = 50, .threads = 1});
  const auto map = fit_model(posterior, drawn.before, drawn.after);
  check_alike(map, loaded_from(saved_text({map})).fitted, drawn.before[0]);

  const auto own =
      fit_model(drawn.before, drawn.after, [](const training_set<double>&) { return unchanged{}; });
  CHECK_THROWS_WITH(saved_text({own}), mentions("custom"));
  std::ofstream closed;
  CHECK_THROWS_WITH(save_model(closed, {map}), mentions("could not be written"));
}

TEST_CASE("version 1 opens whole, and its numbers are verified") {
  nlohmann::json file = first_version(GENERATE("map_v1.json", "auto_v1.json"));
  const saved_model old = loaded_from(file.dump());
  CHECK(old.pairs == 6);
  CHECK(old.fitted.converged());
  const std::string again = saved_text(old);
  CHECK(nlohmann::json::parse(again)["version"] == 2);
  check_alike(old.fitted, loaded_from(again).fitted, uniform(5, 7));
  file["residuals"]["freedom"] = 2.5;
  CHECK_THROWS_WITH(loaded_from(file.dump()), mentions("checksum"));
}

TEST_CASE("a model of version 1 reads a sample as it did when it was written") {
  const saved_model old =
      loaded_from(saved_text(loaded_from(first_version("auto_v1.json").dump())));
  const empirical_measure<double> x(std::vector{2.0, 3.0, 3.5, 9.0});
  CHECK_THAT(predictor(old.fitted).predict(x, std::vector{0.75}).mean[0],
             WithinAbs(29.577972144, 1e-7));
}

TEST_CASE("the checksum covers the settings") {
  const auto file =
      nlohmann::json::parse(saved_text(loaded_from(first_version("map_v1.json").dump())));
  CHECK(loaded_from(file.dump(2)).pairs == 6);
  const nlohmann::json changes{{"/smooth", true},        {"/logarithmic", true},
                               {"/status", "unchecked"}, {"/kind", "isotonic"},
                               {"/response", "other"},   {"/rhat_max", nullptr}};
  for (const auto& change : changes.items()) {
    nlohmann::json changed = file;
    changed.at(nlohmann::json::json_pointer(change.key())) = change.value();
    CHECK_THROWS_WITH(loaded_from(changed.dump()), mentions("checksum"));
  }
}

}  // namespace
