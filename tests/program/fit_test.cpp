// `monge fit` and `monge simulate`, from the command line to the files.
#include <nlohmann/json.hpp>

#include <cmath>
#include <filesystem>
#include <functional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "commands/commands.hpp"
#include "output/folder.hpp"
#include "program/support.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"

namespace program_test {
namespace {

using monge::program::data_set;

/// A command that fits pairs of uniform laws related by T(x) = 20 + 2 x.
std::string fit_linear_pairs(const scratch_folder& folder) {
  const std::string file = folder.write(
      "pairs.csv", "id,role,lo,hi,n\n=a,x,0,10,1\n=a,y,20,40,1\nb,x,2,6,1\nb,y,24,32,1\n");
  return "fit " + file +
         " --unit id --pair role x y --bins lo hi --mass n --degree 4 --threads 1 --out " +
         folder / "out";
}

TEST_CASE("fit recovers a linear map, and its files agree with each other") {
  const scratch_folder folder;
  const outcome done = run(fit_linear_pairs(folder) +
                           " --basis bernstein --domain 0 10 --response-domain 0 50"
                           " --learning-rate 1e6 --chains 2");
  CAPTURE(done.messages);
  REQUIRE(done.status == 0);
  CHECK(done.output.empty());
  CHECK_THAT(done.messages, mentions("2 pairs") && mentions("chains converged") && !mentions("\r"));

  const auto map = folder.table("out/map.csv");
  REQUIRE(map.size() == 202);
  CHECK(std::vector(map[0].begin(), map[0].begin() + 4) ==
        std::vector<std::string>{"x", "mean", "lower", "upper"});
  for (std::size_t j = 1; j < map.size(); ++j) {
    const double x = std::stod(map[j][0]);
    CHECK_THAT(x, WithinAbs(static_cast<double>(j - 1) / 20, 1e-12));
    CHECK(std::stod(map[j][2]) < 20 + 2 * x);
    CHECK(std::stod(map[j][3]) > 20 + 2 * x);
    CHECK_THAT(std::stod(map[j][1]), WithinAbs(20 + 2 * x, 0.1));  // The posterior sd is about 0.1.
  }

  auto draws = folder.table("out/draws.csv");
  CHECK(draws[0][0].starts_with("# The chains' own draws"));
  CHECK_FALSE(std::filesystem::exists(folder / "out/chains.csv"));
  draws.erase(draws.begin());
  REQUIRE(draws.size() == 2001);
  CHECK(draws[0] == std::vector<std::string>{"chain", "draw", "theta_0", "theta_1", "theta_2",
                                             "theta_3", "theta_4", "unused"});
  CHECK(draws[1001][0] + "," + draws[1001][1] == "2,1");
  double intercept = 0;
  for (std::size_t i = 1; i < draws.size(); ++i) intercept += std::stod(draws[i][2]) / 2000;
  CHECK_THAT(50 * intercept, WithinAbs(std::stod(map[1][1]), 1e-7));

  const auto summary = nlohmann::json::parse(folder.read("out/summary.json"));
  CHECK(summary["pairs"] == 2);
  CHECK(summary["draws_kind"] == "chains");
  CHECK(summary["seed"] == 1);
  CHECK(summary["learning_rate"] == 1e6);
  CHECK(summary["converged"] == true);
  CHECK(summary["rhat_max"].get<double>() <= 1.01);
  CHECK(summary["ess_min"].get<double>() >= 400);
}

TEST_CASE("change.csv holds the mean difference of quantiles") {
  const scratch_folder folder;
  const outcome done = run(fit_linear_pairs(folder) + " --learning-rate 1e4");
  const auto change = folder.table("out/change.csv");
  REQUIRE(change.size() == 100);
  CHECK(change[0] == std::vector<std::string>{"level", "mean", "lower", "upper",
                                              "simultaneous_lower", "simultaneous_upper",
                                              "p_value"});
  // The two units move by 20 + 10 p and 22 + 4 p, and Student's t(1) has the quantile 12.7062.
  for (std::size_t j = 1; j < change.size(); ++j) {
    const double p = static_cast<double>(j) / 100;
    CHECK(std::stod(change[j][0]) == p);
    CHECK_THAT(std::stod(change[j][1]), WithinAbs(21 + 7 * p, 1e-12));
    CHECK_THAT(std::stod(change[j][3]),
               WithinAbs(21 + 7 * p + 12.7062 * std::abs(1 - 3 * p), 1e-4));
  }
  CHECK(nlohmann::json::parse(folder.read("out/summary.json"))["change_p_value"] == 0.5);
  CHECK_THAT(done.messages, mentions("too few pairs to test for a change") && !mentions("rose"));
}

TEST_CASE("a seed that a double would round is written as text") {
  const scratch_folder folder;
  run(fit_linear_pairs(folder) + " --learning-rate 100 --draws 20 --seed 9007199254740993");
  CHECK(nlohmann::json::parse(folder.read("out/summary.json"))["seed"] == "9007199254740993");
}

/// Eight units, uniform from i to 10 + i, whose responses are `response` of those ends.
data_set uniform_units(const std::function<double(double)>& response) {
  std::vector<monge::piecewise_measure<double>> before;
  std::vector<monge::piecewise_measure<double>> after;
  data_set data;
  for (int i = 0; i < 8; ++i) {
    data.units.push_back(std::to_string(i));
    before.push_back(monge::quantile_table(std::vector{0, 1}, std::vector{i, 10 + i}));
    after.push_back(
        monge::quantile_table(std::vector{0, 1}, std::vector{response(i), response(10 + i)}));
  }
  data.before = {"x", std::move(before), {}};
  data.after = {"y", std::move(after), {}};
  return data;
}

/// Fits a straight line into the folder "out", and returns what was printed.
std::string publish(const scratch_folder& folder, const data_set& data) {
  std::ostringstream printed;
  monge::program::console messages(printed);
  monge::program::output_folder out(folder / "out");
  const monge::program::fit_command command{
      .model = {.degree = 1, .basis = "bernstein", .inclusion = 1, .learning_rate = 1e9}};
  static_cast<void>(monge::program::publish_map(command, data, out, messages));
  return printed.str();
}

TEST_CASE("logarithms are told in the data's own units, and their change as a percentage") {
  const scratch_folder folder;
  data_set data = uniform_units([](double x) { return x + std::log(1.25); });
  data.logarithmic = true;
  CHECK_THAT(publish(folder, data), mentions("The geometric mean rose by 25.0%"));
  const auto map = folder.table("out/map.csv");
  CHECK_THAT(std::stod(map[101][0]) / std::exp(8.5), WithinAbs(1, 1e-12));
  CHECK_THAT(std::stod(map[101][1]) / std::exp(8.5), WithinAbs(1.25, 0.002));

  const auto change = folder.table("out/change.csv");
  REQUIRE(change[0].at(6) == "ratio");
  CHECK_THAT(std::stod(change[50][6]), WithinAbs(1.25, 1e-12));
  double median = 0;
  for (int i = 0; i < 8; ++i) median += (std::exp(i) + std::exp(10 + i)) / 16;
  CHECK_THAT(std::stod(change[50][1]) / median, WithinAbs(0.25, 1e-12));
}

TEST_CASE("nothing is said of censored levels") {
  const scratch_folder folder;
  data_set data = uniform_units([](double x) { return x + 2; });
  data.known_levels = {0, 0.8};
  CHECK_THAT(publish(folder, data), mentions("Values rose at percentiles 1 to 80.") &&
                                        mentions("Only percentiles 0 to 80") &&
                                        !mentions("mean rose") && !mentions("Mean") &&
                                        !mentions("spread"));
  CHECK(folder.table("out/change.csv").size() == 81);
  // The last unit's covariate is known up to 15.
  const auto map = folder.table("out/map.csv");
  REQUIRE(map.size() == 202);
  for (std::size_t j = 1; j < map.size(); ++j)
    CHECK(map[j][1].empty() == (std::stod(map[j][0]) > 15));
}

TEST_CASE("sides in different units have no change") {
  const scratch_folder folder;
  data_set data = uniform_units([](double x) { return 2 * x; });
  data.same_units = false;
  CHECK_THAT(publish(folder, data), mentions("different units") && !mentions("changed"));
  CHECK_FALSE(std::filesystem::exists(folder / "out/change.csv"));
  CHECK_THAT(folder.read("out/summary.json"), !mentions("change_p_value"));
}

TEST_CASE("the terminal tells values near a billion apart, and names units left out") {
  const scratch_folder folder;
  data_set data = uniform_units([](double x) { return 1e9 + x / 100; });
  data.weights = {1, 1, 1, 0, 0, 1, 1, 1};
  CHECK_THAT(publish(folder, data),
             mentions("1000000000.08") && mentions("weight of zero: 2 units"));
}

TEST_CASE("chains that did not converge give status 3, a warning and results") {
  const scratch_folder folder;
  const std::string draws = GENERATE("1", "20");
  const outcome done =
      run(fit_linear_pairs(folder) + " --learning-rate 100 --quiet --draws " + draws);
  CHECK(done.status == 3);
  CHECK(done.messages.starts_with("Warning: The chains did not converge"));
  CHECK_THAT(done.messages, !mentions("nan") && mentions(draws == "1" ? "too few" : "R-hat"));
  CHECK(nlohmann::json::parse(folder.read("out/summary.json"))["converged"] == false);
}

TEST_CASE("a pinned top maps to the top, and a terminal shows progress") {
  const scratch_folder folder;
  const outcome done = run(fit_linear_pairs(folder) +
                               " --learning-rate 10 --top pinned --basis ispline --sampler paper "
                               "--inclusion 1 --draws 50",
                           /*on_terminal=*/true);
  CHECK_THAT(done.messages, mentions("\r") && mentions("%"));
  CHECK_THAT(std::stod(folder.table("out/map.csv").back()[2]), WithinAbs(40, 1e-9));
  CHECK(folder.table("out/draws.csv")[1].back().starts_with("theta_"));
}

TEST_CASE("bad options give status 2, name the option and write nothing") {
  const scratch_folder folder;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "--learning-rate 1000"},
      {"--learning-rate nan", "--learning-rate is \"nan\""},
      {"--learning-rate 0", "a positive number"},
      {"--inclusion 1.5", "--inclusion"},
      {"--draws 1000001", "from 1 to 1000000"},
      {"--draws 1000000 --chains 200", "past the limit"},
      {"--learning-rate 5 --calibration bootstrap", "only one of them"},
      {"--seed -1", "--seed"},
      {"--chains 2.5", "--chains"},
      {"--basis cubic", "\"bernstein\""},
      {"--domain 1 0", "increasing order"},
      {"--domain -5 5", "outside the given domain"},
      {"--degree 3", "--degree"},
      {"--values n", "one of --values"},
      {"--rates n", "either --mass or --rates"},
      {"--wide bins", "leave out"},
      {"--unknown", "monge fit --help"}};
  for (const auto& each : cases) {
    const outcome done = run(fit_linear_pairs(folder) + " " + each.first);
    CAPTURE(each.first);
    CHECK(done.status == 2);
    CHECK_THAT(done.messages, mentions(each.second));
    CHECK_FALSE(std::filesystem::exists(folder / "out"));
  }
  CHECK(run("").status == 2);
  CHECK_THAT(run("simulate --degree 1001 --out x").messages, mentions("from 1 to 1000"));
}

TEST_CASE("help and the version go to standard output") {
  CHECK(run("--version").status == 0);
  CHECK(run("--version").output.starts_with("monge "));
  CHECK_THAT(run("--help").output, mentions("simulate"));
  CHECK_THAT(run("fit --help").output, mentions("--bins LOWER [UPPER]"));
}

TEST_CASE("each command's help opens with an example, ends with rare options and fits a terminal") {
  const std::string command =
      GENERATE("fit", "effects", "validate", "predict", "apply", "correct", "forecast", "simulate");
  const std::string help = run(command + " --help").output;
  CHECK(help.find("  monge " + command + " ") < help.find("Usage:"));
  CHECK(help.find("--out DIR") < help.find("Rarely needed"));
  std::istringstream lines(help);
  for (std::string line; std::getline(lines, line);) CHECK(line.size() <= 80);
}

TEST_CASE("simulate depends on its seed alone, and writes pairs that fit reads") {
  const scratch_folder folder;
  const std::string model = " --degree 8 --draws 200 --learning-rate 500 --out ";
  run("simulate --pairs 3 --seed 7 --threads 1" + model + folder / "a");
  run("simulate --pairs 3 --seed 7 --threads 3" + model + folder / "b");
  run("simulate --pairs 3 --seed 8 --threads 1" + model + folder / "c");
  REQUIRE(folder.table("a/truth.csv").size() == 202);
  CHECK(folder.read("a/draws.csv") == folder.read("b/draws.csv"));
  CHECK(folder.read("a/truth.csv") != folder.read("c/truth.csv"));

  run("fit " + folder / "a/pairs.csv" +
      " --unit id --pair role x y --bins lower upper --mass mass --domain 0 1 --seed 7" + model +
      folder / "d");
  // The posterior sd is about 0.04 here, and the Monte Carlo error a tenth of that.
  CHECK_THAT(std::stod(folder.table("d/map.csv").at(100)[1]),
             WithinAbs(std::stod(folder.table("a/map.csv")[100][1]), 0.02));
}

TEST_CASE("the bootstrap has no learning rate, and the other calibrations choose one") {
  const scratch_folder folder;
  const std::string method = GENERATE("jackknife", "syring-martin", "bootstrap");
  run("simulate --pairs 6 --degree 3 --draws 50 --threads 1 --calibration " + method + " --out " +
      folder / "out");
  const auto summary = nlohmann::json::parse(folder.read("out/summary.json"));
  CHECK(summary["calibration"] == method);
  CHECK(summary["learning_rate"].is_null() == (method == "bootstrap"));
}

TEST_CASE("a calibrated fit keeps the chains' own draws beside the calibrated ones") {
  const scratch_folder folder;
  run("simulate --pairs 8 --basis bernstein --degree 10 --draws 50 --threads 1 --out " +
      folder / "out");
  const auto calibrated = folder.table("out/draws.csv");
  const auto own = folder.table("out/chains.csv");
  REQUIRE(own.size() == 202);
  CHECK(calibrated[0][0].starts_with("# Calibrated draws"));
  CHECK(own[0][0].starts_with("# The chains' own draws"));
  CHECK(own[1] == calibrated[1]);
  CHECK(own[2] != calibrated[2]);
  CHECK(nlohmann::json::parse(folder.read("out/summary.json"))["draws_kind"] == "calibrated");
}

TEST_CASE("deaths moved to higher ages from 1983 to 2013", "[.data]") {
  const scratch_folder folder;
  const outcome done = run(
      "fit \"" + data_file("pairs/hmd_deaths_total_1983_2013.csv").string() +
      "\" --unit country --pair year 1983 2013 --bins age --mass deaths --out " + folder / "out");
  REQUIRE(done.status == 0);
  CHECK_THAT(done.messages, mentions("Values rose at percentiles 1 to 99."));
  const auto map = folder.table("out/map.csv");

  CHECK(std::stod(map[1][1]) > 0);
  // The band may touch the identity at age 0, the bottom of both domains.
  for (std::size_t j = 2; std::stod(map[j][0]) < 100; ++j)
    CHECK(std::stod(map[j][2]) > std::stod(map[j][0]));
}

}  // namespace
}  // namespace program_test
