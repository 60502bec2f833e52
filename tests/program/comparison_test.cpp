// monge fit --by and monge effects: their files, what they claim, and what they refuse.
#include <monge/core/random.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <cstdint>
#include <string>

#include "program/support.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"

namespace program_test {
namespace {

struct trial {
  double shift = 0;       ///< Of arm b's second visit.
  double age_effect = 0;  ///< On every second visit.
  bool crossover = false;
  double start_of_b = 0;
  std::string name_of_b = "b";
  std::uint64_t seed = 1;
};

/// Two visits of 40 people, whose level varies between visits.
std::string trial_rows(const trial& plan) {
  monge::random_engine rng(plan.seed);
  std::string rows = "id,arm,age,site,visit,y\n";
  for (int id = 0; id < 40; ++id) {
    const double age = std::round(50 + 10 * monge::draw_normal(rng));
    const double level = 100 + 4 * monge::draw_normal(rng);
    for (const bool is_b : {false, true}) {
      if (!plan.crossover && is_b != (id % 2 == 1)) continue;
      for (const int visit : {0, 1}) {
        const double center = level + (is_b ? plan.start_of_b : 0) + 2 * monge::draw_normal(rng) +
                              visit * ((is_b ? plan.shift : 0) + plan.age_effect * (age - 50));
        for (int k = 0; k < 20; ++k) {
          rows += fmt::format("{},{},{},s{},{},{:.3f}\n", id, is_b ? plan.name_of_b : "a", age,
                              id % 3, visit, center + 5 * monge::draw_normal(rng));
        }
      }
    }
  }
  return rows;
}

outcome analyze(const scratch_folder& folder, const std::string& command, const trial& plan,
                const std::string& options) {
  return run(fmt::format("{} {} --unit id --values y --threads 1 {} --out {}", command,
                         folder.write("trial.csv", trial_rows(plan)), options, folder / "out"));
}

const std::string by_arm = "--pair visit 0 1 --by arm --degree 12";
const std::string three_terms = "--covariate age --covariate arm --covariate site";

}  // namespace

TEST_CASE("fit --by states a difference between arms, and writes it") {
  const scratch_folder folder;
  const bool crossover = GENERATE(false, true);
  const outcome done = analyze(folder, "fit", {.shift = 6, .crossover = crossover}, by_arm);
  CAPTURE(done.messages);
  REQUIRE(done.status == 0);
  const std::string report = folder.read("out/report.html");
  CHECK_THAT(report, mentions("The maps differ between “a” and “b”"));
  CHECK_THAT(report, mentions("y (1) in “b” is higher by "));
  CHECK_THAT(report, mentions("The distributions changed from y (0) to y (1) in “b” (p ") &&
                         mentions("There is no clear change in “a” (p = "));
  CHECK(report.find("The change differs between “a” and “b”") < report.find("The maps differ"));
  CHECK_THAT(done.messages, !mentions("group"));
  CHECK_THAT(report, mentions(crossover ? "as in a crossover" : "Each unit is in one"));
  const auto summary = nlohmann::json::parse(folder.read("out/summary.json"));
  CHECK(summary["difference_p_value"] < 0.01);
  CHECK(summary["change_difference_p_value"] < 0.01);
  for (const char* file : {"out/differences.csv", "out/change_differences.csv"}) {
    const auto rows = folder.table(file);
    const auto& middle = rows.at(rows.size() / 2);
    CHECK(middle[0] + middle[1] == "ba");
    CHECK(std::stod(middle[6]) < 6);
    CHECK(std::stod(middle[7]) > 6);
  }
  CHECK(folder.table("out/map.csv").size() == 1 + 2 * 201);
  CHECK(
      run(fmt::format("predict {} {} --unit id --select visit 0 --select arm b --values y --out {}",
                      folder / "out/category-2/model.json", folder / "trial.csv", folder / "new"))
          .status == 0);
}

TEST_CASE("where nothing is going on, no sentence on categories or effects says that it is") {
  const scratch_folder folder;
  int maps = 0;
  int changes = 0;
  int effects = 0;
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    const auto says = [&](const char* words) {
      return folder.read("out/report.html").find(words) != std::string::npos;
    };
    REQUIRE(analyze(folder, "fit", {.crossover = seed % 2 == 0, .seed = seed}, by_arm).status == 0);
    maps += says("The maps differ") || says("For the same") ? 1 : 0;
    changes += says("distributions changed") || says("The change differs") ||
                       says("the change in the mean is")
                   ? 1
                   : 0;
    REQUIRE(analyze(folder, "effects", {.seed = seed}, "--pair visit 0 1 " + three_terms).status ==
            0);
    effects += !says("There is no clear link") || says("higher by") || says("rather than") ? 1 : 0;
  }
  // At 5% each, and with two tests of the changes, more has a probability under 0.06.
  CHECK(maps <= 1);
  CHECK(changes <= 2);
  CHECK(effects <= 1);
}

TEST_CASE("effects are stated for a round step, with or without a baseline") {
  const scratch_folder folder;
  const std::string sides = GENERATE("--pair visit 0 1 ", "--select visit 1 ");
  const outcome done =
      analyze(folder, "effects", {.shift = -9, .age_effect = 0.5}, sides + three_terms);
  CAPTURE(done.messages);
  REQUIRE(done.status == 0);
  CHECK_THAT(done.messages, mentions("each of age and arm"));
  CHECK_THAT(done.messages, mentions("With age higher by 10, the mean is higher by "));
  CHECK_THAT(done.messages, mentions("Where arm is “b” rather than “a”, the mean is lower by "));
  CHECK_THAT(done.messages, mentions("No effect is clear for site."));
  const auto tests = folder.table("out/tests.csv");
  REQUIRE(tests.size() == 5);
  CHECK(tests[4][0] == "all");
  const auto effects = folder.table("out/effects.csv");
  REQUIRE(effects.size() == 1 + 4 * 99);
  CHECK(effects[50][0] == "age");
  CHECK_THAT(std::stod(effects[50][3]), WithinAbs(0.5, 0.2));
  CHECK(effects.back()[0] + " " + effects.back()[1] == "site=s2 s0");
}

TEST_CASE("with --log, differences and effects are in the data's units, and told as percentages") {
  const scratch_folder folder;
  for (const bool maps : {true, false}) {
    const outcome done =
        analyze(folder, maps ? "fit" : "effects", {.shift = 10},
                maps ? by_arm + " --log" : "--pair visit 0 1 --covariate arm --log");
    REQUIRE(done.status == 0);
    CHECK_THAT(done.messages, mentions("% (95% interval ") && mentions("higher by "));
    const auto rows = folder.table(maps ? "out/differences.csv" : "out/effects.csv");
    REQUIRE(rows[0][8] == "ratio");
    CHECK_THAT(std::stod(rows[rows.size() / 2][3]), WithinAbs(10, 3));
    CHECK_THAT(std::stod(rows[rows.size() / 2][8]), WithinAbs(1.1, 0.03));
  }
}

TEST_CASE("the names of categories stay text in pages and tables") {
  const scratch_folder folder;
  const trial plan{.shift = 9, .name_of_b = "=<img src=x>"};
  for (const bool maps : {true, false}) {
    REQUIRE(analyze(folder, maps ? "fit" : "effects", plan,
                    maps ? by_arm : "--select visit 1 --covariate arm")
                .status == 0);
    CHECK_THAT(folder.read("out/report.html"), !mentions("<img"));
    CHECK_THAT(folder.read(maps ? "out/differences.csv" : "out/effects.csv"), mentions("'=<img"));
  }
}

TEST_CASE("categories and covariates that cannot be compared are bad input") {
  const scratch_folder folder;
  const auto refuses = [&](const char* command, const trial& plan, const std::string& options,
                           const char* words) {
    const outcome done = analyze(folder, command, plan, options);
    CHECK(done.status == 2);
    CHECK_THAT(done.messages, mentions(words));
    CHECK_THAT(done.messages, !mentions("monge::"));
  };
  refuses("fit", {.start_of_b = 80}, by_arm, "do not overlap");
  refuses("fit", {}, by_arm + " --select arm a", "'arm' is constant");
  refuses("fit", {}, by_arm + " --learning-rate 10", "leave out --learning-rate");
  refuses("fit", {}, by_arm + " --model auto", "leave out --model");
  refuses("effects", {}, "--select visit 1", "--covariate COL");
  refuses("effects", {}, "--select visit 1 --covariate age:category", "independent unit");
  refuses("effects", {}, "--select visit 1 --covariate id:category", "too many terms");
  refuses("effects", {}, "--select visit 1 --covariate visit", "'visit' is constant");
  refuses("effects", {.crossover = true}, "--select visit 1 --covariate arm", "arm");
}

TEST_CASE("real trials: two word tasks differ, and a haematoma's volume matters", "[.data]") {
  const scratch_folder folder;
  const outcome words = run(
      fmt::format("fit {} --unit id --pair stimulus word nonword --values rt --by task --out {}",
                  data_file("trials/word_tasks.csv").string(), folder / "words"));
  CHECK(words.status == 0);
  CHECK_THAT(words.messages, mentions("The maps differ between “lexdec” and “naming”"));
  const outcome stroke = run(fmt::format(
      "effects {} --unit id --wide levels --covariate log_b_vol --covariate age --out {}",
      data_file("covariates/stroke.csv").string(), folder / "stroke"));
  CHECK(stroke.status == 0);
  CHECK_THAT(stroke.messages, mentions("With log_b_vol higher by 1, the mean is higher"));
}

}  // namespace program_test
