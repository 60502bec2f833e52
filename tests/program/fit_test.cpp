// `monge fit` and `monge simulate`, from the command line to the files.
#include <nlohmann/json.hpp>

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "program/support.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"

namespace program_test {
namespace {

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
                           " --domain 0 10 --response-domain 0 50 --learning-rate 1e6 --chains 2");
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

  const auto draws = folder.table("out/draws.csv");
  REQUIRE(draws.size() == 2001);
  CHECK(draws[0] == std::vector<std::string>{"chain", "draw", "theta_0", "theta_1", "theta_2",
                                             "theta_3", "theta_4", "unused"});
  CHECK(draws[1001][0] + "," + draws[1001][1] == "2,1");
  double intercept = 0;
  for (std::size_t i = 1; i < draws.size(); ++i) intercept += std::stod(draws[i][2]) / 2000;
  CHECK_THAT(50 * intercept, WithinAbs(std::stod(map[1][1]), 1e-7));

  const auto summary = nlohmann::json::parse(folder.read("out/summary.json"));
  CHECK(summary["pairs"] == 2);
  CHECK(summary["learning_rate"] == 1e6);
  CHECK(summary["converged"] == true);
  CHECK(summary["rhat_max"].get<double>() <= 1.01);
  CHECK(summary["ess_min"].get<double>() >= 400);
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
  CHECK(folder.table("out/draws.csv")[0].back().starts_with("theta_"));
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
  const std::string method = GENERATE("sandwich", "syring-martin", "bootstrap");
  run("simulate --pairs 6 --degree 3 --draws 50 --threads 1 --calibration " + method + " --out " +
      folder / "out");
  const auto summary = nlohmann::json::parse(folder.read("out/summary.json"));
  CHECK(summary["calibration"] == method);
  CHECK(summary["learning_rate"].is_null() == (method == "bootstrap"));
}

TEST_CASE("deaths moved to higher ages from 1983 to 2013", "[.data]") {
  const scratch_folder folder;
  const outcome done = run(
      "fit \"" + data_file("pairs/hmd_deaths_total_1983_2013.csv").string() +
      "\" --unit country --pair year 1983 2013 --bins age --mass deaths --out " + folder / "out");
  REQUIRE(done.status == 0);
  const auto map = folder.table("out/map.csv");

  CHECK(std::stod(map[1][1]) > 0);
  // The band may touch the identity at age 0, the bottom of both domains.
  for (std::size_t j = 2; std::stod(map[j][0]) < 100; ++j)
    CHECK(std::stod(map[j][2]) > std::stod(map[j][0]));
}

}  // namespace
}  // namespace program_test
