// monge apply, monge correct, and monge fit on one pair.
#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <string>

#include "program/support.hpp"
#include "support/catch.hpp"
#include "support/series.hpp"

namespace {

using program_test::run;
using program_test::scratch_folder;

/// Six years in which the observations are like 2 x + 1 for the model's x, which is near 10.
std::string training_days(double memory = 0) {
  monge::random_engine rng(1);
  const calendar days(6);
  const monge::vector<double> x = normal_series(rng, days.size, memory);
  const monge::vector<double> y = normal_series(rng, days.size, memory);
  std::string text = "date,year,month,x,y\n";
  for (monge::index_t i = 0; i < days.size; ++i) {
    text += fmt::format("{0}-{1:02}-01,{0},{1},{2:.4f},{3:.4f}\n", 2000 + days.years[i],
                        days.months[i], 10 + x[i], 21 + 2 * y[i]);
  }
  return text;
}

program_test::outcome on_days(const scratch_folder& folder, const std::string& command,
                              const std::string& options, double memory = 0) {
  return run(fmt::format("{} {} --values x --response-values y --out {} {}", command,
                         folder.write("days.csv", training_days(memory)), folder / command,
                         options));
}

program_test::outcome apply_to(const scratch_folder& folder, const std::string& text,
                               const std::string& options = "") {
  return run(fmt::format("apply {} {} --values v --out {} {}", folder / "fit/model.json",
                         folder.write("new.csv", text), folder / "out", options));
}

}  // namespace

TEST_CASE("one pair gets bands that widen with its memory, with or without blocks") {
  const scratch_folder folder;
  const auto width = [&](const std::string& options, double memory) {
    REQUIRE(on_days(folder, "fit", "--degree 10 " + options, memory).status == 0);
    const auto row = folder.table("fit/map.csv")[100];
    return std::stod(row[3]) - std::stod(row[2]);
  };
  const double independent = width("", 0);
  CHECK(independent < 0.6);
  CHECK(width("", 0.95) > 2 * independent);
  CHECK(width("--block date:year", 0.95) > 2 * independent);
  CHECK_THAT(on_days(folder, "fit", "--block year --unit month").messages, mentions("--group"));
  CHECK_THAT(on_days(folder, "fit", "--block year --select year 2001").messages,
             mentions("5 blocks"));
}

TEST_CASE("apply keeps every row and cell, and marks what it extrapolates") {
  const scratch_folder folder;
  const std::string scale = GENERATE("", "--log");
  REQUIRE(on_days(folder, "fit", "--degree 10 " + scale).status == 0);
  const auto result = apply_to(folder, "id,v,note\n007,10.0,-1e-5\nb,NA,=1\n,,\nc,50\n");
  REQUIRE(result.status == 0);
  CHECK_THAT(result.messages, mentions("extrapolated for 1 value"));
  const auto rows = folder.table("out/applied.csv");
  REQUIRE(rows.size() == 5);
  CHECK_THAT(folder.read("out/applied.csv"),
             mentions("id,v,note,v_mapped,v_lower,v_upper,v_extrapolated\n007,10.0,-1e-5,"));
  CHECK_THAT(folder.read("out/applied.csv"), mentions(",0\nb,NA,'=1,,,,\n,,,,,,\nc,50,,"));
  CHECK_THAT(std::stod(rows[1][3]), WithinAbs(21, 0.3));
  CHECK(std::stod(rows[1][4]) < std::stod(rows[1][5]));
  CHECK(rows[4][6] == "1");

  REQUIRE(apply_to(folder, "v\n" + rows[1][3] + "\n\n22\n", "--inverse").status == 0);
  CHECK(folder.table("out/applied.csv").size() == 4);
  CHECK_THAT(std::stod(folder.table("out/applied.csv")[1][1]), WithinRel(10, 1e-9));

  const std::string before = folder.read("out/applied.csv");
  CHECK_THAT(apply_to(folder, "v\n1\nten\n").messages, mentions("line 3, column \"v\""));
  CHECK_THAT(apply_to(folder, "v,v_lower\n1,2\n").messages, mentions("already"));
  CHECK_THAT(apply_to(folder, "a,v\n1,2\n1,2,3\n").messages, mentions("3 cells"));
  CHECK(apply_to(folder, "v\n0\n").status == (scale.empty() ? 0 : 2));
  if (!scale.empty()) CHECK(folder.read("out/applied.csv") == before);
}

TEST_CASE("apply opens a map of version 1, and refuses a model that is no map") {
  const scratch_folder folder;
  const std::filesystem::path models = std::filesystem::path(__FILE__).parent_path() / "models";
  const auto with = [&](const std::string& name) {
    return run(fmt::format("apply {} {} --values v --out {}", (models / name).string(),
                           folder.write("new.csv", "v\n0.3\n0.6\n"), folder / "out"));
  };
  REQUIRE(with("map_v1.json").status == 0);
  const auto rows = folder.table("out/applied.csv");
  CHECK(std::stod(rows[1][1]) < std::stod(rows[2][1]));
  CHECK_THAT(with("auto_v1.json").messages, mentions("use monge predict"));
}

TEST_CASE("correct adds a column, however the seasons are written") {
  const scratch_folder folder;
  const auto correct = [&](const std::string& text, const std::string& options) {
    return on_days(folder, "correct",
                   fmt::format("--apply {} {}", folder.write("new.csv", text), options));
  };
  const auto result =
      correct("month,x\n1,10\nJan,10\n01,10\n2,\n7,40\n", "--season month --block year");
  REQUIRE(result.status == 0);
  CHECK_THAT(result.messages, mentions("On held-out data"));
  const auto rows = folder.table("correct/corrected.csv");
  REQUIRE(rows.size() == 6);
  CHECK(rows[0][2] == "x_corrected");
  CHECK_THAT(std::stod(rows[1][2]), WithinAbs(21, 0.5));
  CHECK((rows[2][2] == rows[1][2] && rows[3][2] == rows[1][2]));
  CHECK(rows[4][2].empty());
  CHECK(rows[5][3] == "1");

  REQUIRE(correct("date,x\n2090-01-15,10\n", "--season date:month --block date:year").status == 0);
  CHECK(folder.table("correct/corrected.csv")[1][2] == rows[1][2]);

  CHECK_THAT(correct("month,x\n13,10\n", "--season month").messages,
             mentions("line 2, column \"month\": the season \"13\" has no training data"));
  CHECK_THAT(correct("year,x\n1999,10\n", "--unit year").messages,
             mentions("has no training data"));
  CHECK_THAT(correct(training_days() + "2006-01-01,2006,1,-9999,0\n", "").messages,
             mentions("--missing -9999"));
  CHECK_THAT(correct("x\n1\n", "--mass year").messages, mentions("not expected: --mass"));
}

TEST_CASE("correct counts the rows without results by their causes, and names no others") {
  const scratch_folder folder;
  std::string text = "site,role,v\na,m,\nb,m,1\nb,m,2\n";
  for (int i = 0; i < 100; ++i)
    text += fmt::format("a,m,{}\na,o,{}\n", i * 37 % 100, i * 37 % 100 + 5);
  const std::string correct =
      fmt::format("correct {0} --pair role m o --values v --apply {0} --out {1}",
                  folder.write("sites.csv", text), folder / "out");
  CHECK_THAT(run(correct + " --skip site b").messages,
             mentions(R"(empty for 100 rows of observations ("o" in column "role"), 2 rows that )"
                      R"(--skip site "b" leaves out and 1 row with a missing value.)"));
  CHECK_THAT(run(correct).messages, mentions("1 row with a missing value") && !mentions("--s"));
  CHECK_THAT(run(correct + " --select site a --select site b").messages,
             mentions("must pass every --select"));
}

TEST_CASE("correct treats each unit by itself") {
  const scratch_folder folder;
  std::string text = "site,role,v\n";
  for (int i = 0; i < 100; ++i)
    text += fmt::format("a,m,{0}\na,o,{1}\nb,m,{0}\nb,o,{2}\n", i * 37 % 100, i * 37 % 100 + 5,
                        i * 37 % 100 - 9);
  REQUIRE(
      run(fmt::format("correct {0} --unit site --pair role m o --values v --apply {0} --out {1}",
                      folder.write("sites.csv", text), folder / "out"))
          .status == 0);
  const auto rows = folder.table("out/corrected.csv");
  CHECK_THAT(std::stod(rows[5][3]), WithinAbs(42, 1e-9));
  CHECK(rows[6][3].empty());
  CHECK_THAT(std::stod(rows[7][3]), WithinAbs(28, 1e-9));
}
