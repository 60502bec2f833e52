#include <fmt/format.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "program/support.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"

namespace {
using namespace program_test;

/// Two values at each time, which rise by 1 at each step. The rows run backwards.
std::string rising_table(const std::vector<std::string>& times) {
  std::string text = "when,x\n";
  for (std::size_t t = times.size(); t-- > 0;)
    text += fmt::format("{0},{1}\n{0},{1}.5\n", times[t], t);
  return text;
}

outcome forecast_times(const scratch_folder& folder, const std::vector<std::string>& times,
                       const std::string& options = "--steps 2") {
  return run(fmt::format("forecast {} --time when --values x {} --out {}",
                         folder.write("data.csv", rising_table(times)), options, folder / "out"));
}

TEST_CASE("forecast continues times as they were written") {
  struct example {
    std::vector<std::string> times;
    std::string next;
  };
  const std::vector<example> examples{
      {{"-7", "-6", "-5", "-4", "-3", "-2"}, "-1"},
      {{"-0.2", "-0.1", "0", "0.1", "0.2", "0.3"}, "0.4"},
      {{"1.1", "2.2", "3.3", "4.4", "5.5", "6.6"}, "7.7"},
      {{"1990", "1995", "2000", "2005", "2010", "2015"}, "2020"},
      {{"1990-1994", "1995-1999", "2000-2004", "2005-2009", "2010-2014", "2015-2019"}, "2020-2024"},
      {{"2019 Q3", "2019 Q4", "2020 Q1", "2020 Q2", "2020 Q3", "2020 Q4"}, "2021-Q1"},
      {{"2020-9", "2020-10", "2020-11", "2020-12", "2021-1", "2021-2"}, "2021-03"},
      {{"202009", "202010", "202011", "202012", "202101", "202102"}, "2021-03"},
      {{"2019-08-31", "2019-09-30", "2019-10-31", "2019-11-30", "2019-12-31", "2020-01-31"},
       "2020-02-29"},
      {{"2020-01-21", "2020-01-28", "2020-02-04", "2020-02-11", "2020-02-18", "2020-02-25"},
       "2020-03-03"}};
  for (const example& each : examples) {
    const scratch_folder folder;
    const outcome result = forecast_times(folder, each.times, "--steps 2 --form drift");
    INFO(result.messages);
    REQUIRE(result.status == 0);
    const auto means = folder.table("out/means.csv");
    CHECK(means[1][1] == each.next);
    CHECK_THAT(std::stod(means[2][2]), WithinAbs(7.25, 1e-9));
    CHECK_THAT(result.messages, mentions("beat “no change”"));
  }
}

TEST_CASE("forecast names a gap, a repeat, an uneven step and a series that is too short") {
  const auto error = [](const std::vector<std::string>& times,
                        const std::string& options = "--steps 2") {
    const scratch_folder folder;
    const outcome result = forecast_times(folder, times, options);
    CHECK(result.status == 2);
    return result.messages;
  };
  const std::vector<std::string> six{"1", "2", "3", "4", "5", "6"};
  CHECK_THAT(error({"1", "2", "3", "5", "6", "7"}),
             mentions("line 6, column \"when\"") && mentions("gap") && mentions("no data for 4"));
  CHECK_THAT(error({"2020-11", "2020-12", "2021-02", "2021-03"}), mentions("no data for 2021-01"));
  CHECK_THAT(error({"1", "2", "2.0", "3", "4", "5"}), mentions("repeated"));
  CHECK_THAT(error({"0", "10", "20", "31", "41", "51"}), mentions("evenly spaced"));
  CHECK_THAT(error({"1", "2", "2020-01"}), mentions("different kinds"));
  CHECK_THAT(error({"1", "2", "soon"}), mentions("\"soon\" is not a time"));
  CHECK_THAT(error({"1", "2", "3"}), mentions("too short") && mentions("needs 6"));
  CHECK_THAT(error(six, "--steps 13"), mentions("too short for --steps 13"));
  CHECK_THAT(error(six, "--steps 1 --period 3"), mentions("too short for its --period"));
  CHECK_THAT(error(six, ""), mentions("--steps"));
}

TEST_CASE("forecast claims no gain where nothing changes, and leaves censored cells empty") {
  const scratch_folder folder;
  std::string text = "year,income,people\n";
  for (int year = 2000; year < 2010; ++year)
    text += fmt::format("{0},0-10,30\n{0},10-20,40\n{0},20+,30\n", year);
  const outcome result = run(fmt::format(
      "forecast {} --time year --bins income --mass people --steps 1 --quantiles 0.5,0.9 --out {}",
      folder.write("data.csv", text), folder / "out"));
  REQUIRE(result.status == 0);
  CHECK_THAT(result.messages, mentions("no better than “no change”") && mentions("censored"));
  CHECK_THAT(std::stod(folder.table("out/quantiles.csv")[1][3]), WithinAbs(15, 1e-9));
  CHECK_THAT(folder.read("out/quantiles.csv"), mentions("data,2010,0.9,,,\n"));
  CHECK_THAT(folder.read("out/means.csv"), mentions("data,2010,,,\n"));
}

TEST_CASE("each unit is its own series, whatever the threads, and --log gives the data's units") {
  const scratch_folder folder;
  std::string text = "site,t,x\n";
  for (int t = 0; t < 12; ++t) {
    text += fmt::format("a,{0},{1}\na,{0},{2}\n", t, 1 << t, 3 << t);
    if (t > 2) text += fmt::format("b,{0},{1}\nb,{0},9.5\n", t, 1 + t * t % 7);
  }
  const std::string start = "forecast " + folder.write("data.csv", text) +
                            " --unit site --time t --values x --log --steps 3 --out ";
  REQUIRE(run(start + folder / "one --threads 1").status == 0);
  REQUIRE(run(start + folder / "two --threads 2").status == 0);
  REQUIRE(run(start + folder / "alone --select site b").status == 0);
  CHECK(folder.read("one/quantiles.csv") == folder.read("two/quantiles.csv"));
  CHECK(folder.table("one/means.csv").back() == folder.table("alone/means.csv").back());
  CHECK_THAT(std::stod(folder.table("one/means.csv")[3][2]), WithinRel(2 << 14, 0.01));
}

TEST_CASE("the mean is called life expectancy only for life tables that start at birth") {
  const scratch_folder folder;
  // The rate 0.05 at every age gives 20 more years to anyone alive.
  const auto forecast = [&](int first_age, int later_first_age, const char* numbers) {
    std::string text = "year,age,rate\n";
    for (int year = 2000; year < 2008; ++year) {
      for (int age = year < 2004 ? first_age : later_first_age; age <= 100; ++age)
        text += fmt::format("{},{}{},0.05\n", year, age, age == 100 ? "+" : "");
    }
    return run(fmt::format("forecast {} --time year --bins age {} rate --steps 1 --out {}",
                           folder.write("data.csv", text), numbers, folder / "out"))
        .messages;
  };
  CHECK_THAT(forecast(0, 0, "--rates"), mentions("Life expectancy at birth was 20.0"));
  CHECK_THAT(forecast(65, 65, "--rates"), mentions("The mean age at death was 85.0") &&
                                              mentions("less 65") && !mentions("birth"));
  CHECK_THAT(forecast(0, 1, "--rates"),
             mentions("different ages, from 0 to 1") && !mentions("birth"));
  CHECK_THAT(forecast(0, 0, "--mass"), mentions("The mean of age") && !mentions("expectancy"));
}

TEST_CASE("French women are forecast to outlive men for 200 years", "[.data]") {
  for (const char* numbers : {"--mass deaths", "--rates rate"}) {
    const scratch_folder folder;
    for (const char* population : {"FRATNP_f", "FRATNP_m"}) {
      REQUIRE(run(fmt::format("forecast {} --select population {} --time year --bins age {} "
                              "--steps 200 --out {}",
                              data_file("series/life_tables.csv").string(), population, numbers,
                              folder / population))
                  .status == 0);
    }
    const auto women = folder.table("FRATNP_f/means.csv");
    const auto men = folder.table("FRATNP_m/means.csv");
    REQUIRE(women.size() == 201);
    for (std::size_t k = 1; k <= 200; ++k) {
      CHECK(std::stod(women[k][2]) > std::stod(men.at(k)[2]));
      CHECK(std::stod(women[k][4]) < 125);
    }
  }
}

}  // namespace
