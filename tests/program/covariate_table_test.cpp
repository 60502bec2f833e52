// What units have beside one pair of distributions: covariates, --by, further predictors, counts.
#include <monge/core/random.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "program/support.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"

namespace program_test {
namespace {

using monge::program::input_options;
using monge::program::model_inputs;
using monge::program::wide_columns;
using name_list = std::vector<std::string>;
using index_list = std::vector<monge::index_t>;

input_options age_and_site() {
  return {.unit = {"id"}, .covariates = {"age", "site"}, .values = {"v"}};
}

TEST_CASE("covariates are numbers or categories, and lone distributions are then responses") {
  const std::vector<std::pair<std::string, input_options>> forms{
      {"id;age;site;v\nb;40,5;s10;3\na;30;s2;1\nb;40,50;s10;5\n", {.values = {"v"}}},
      {"id,age,site,v,n\nb,40.5,s10,3-5,2\na,30,s2,0-2,1\n", {.bins = {"v"}, .mass = "n"}},
      {"id,0-2,3-5,age,site\nb,0,1,40.5,s10\na,1,0,30,s2\n", {.wide = wide_columns::bins}},
      {"id,age,site,q0,q1\nb,40.5,s10,3,5\na,30,s2,0,2\n", {.wide = wide_columns::levels}}};
  for (auto [text, options] : forms) {
    CAPTURE(text);
    options.unit = {"id"};
    options.covariates = {"age", "site"};
    const auto data = read_text(text, options);
    REQUIRE(data.covariates.size() == 2);
    CHECK(data.covariates[0].name == "age");
    CHECK(data.covariates[0].values == std::vector{30.0, 40.5});
    CHECK(data.covariates[0].categories.empty());
    CHECK(data.covariates[1].categories == name_list{"s2", "s10"});
    CHECK(data.covariates[1].values == std::vector{0.0, 1.0});
    CHECK(pieces_of(data.before).empty());
    CHECK(data.before.measures.index() == data.after.measures.index());
    CHECK(mean_of(data.after, 1) - mean_of(data.after, 0) == 3);
    CHECK_THAT(notes_of(data), !mentions("name no bin"));
  }
  const auto coded =
      read_text("id,x1,0,5+\na,10,1,1\nb,9,3,1\n",
                {.unit = {"id"}, .covariates = {"x1:category"}, .wide = wide_columns::bins});
  CHECK(coded.covariates[0].name == "x1");
  CHECK(coded.covariates[0].categories == name_list{"9", "10"});
  CHECK(coded.known_levels == monge::interval<double>{0, 0.5});
}

TEST_CASE("a bad covariate is refused by its line and column") {
  const std::string start = "id,age,site,v\na,30,north,1\nb,40,south,1\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a,31,north,2\n",
       R"(line 4, column "age": "a" has covariate 31 here, but 30 at standard input, line 2)"},
      {"a,30,south,2\n", R"(line 4, column "site": "a" has covariate "south" here)"},
      {"a,,north,2\n", R"(line 4, column "age": the covariate is missing; if cells were merged)"},
      {"c,NA,north,2\n", R"(line 4, column "age": the covariate is missing for "c")"},
      {"c,50,,2\n", R"(line 4, column "site": the covariate is missing)"},
      {"c,5O,north,2\n", R"(line 4, column "age": "5O" is not a finite number)"},
      {"c,inf,north,2\n", "not a finite number"},
      {"c,50,North,2\n", R"(line 4, column "site": "North" is nearly "north")"},
      {"c,50,S\xfc"
       "d,2\n",
       "--encoding"}};
  for (const auto& each : cases) {
    CAPTURE(each.first);
    CHECK_THROWS_WITH(read_text(start + each.first, age_and_site()), mentions(each.second));
  }
  input_options options = age_and_site();
  options.missing = {"-9"};
  CHECK_THROWS_WITH(read_text(start + "c,-9.0,north,2\n", options), mentions("is missing"));
  // A unit that is left out needs no covariates.
  CHECK(read_text(start + "c,,,\n", options).units.size() == 2);
  options.covariates = {"age", "age"};
  CHECK_THROWS_WITH(read_text(start, options), mentions("twice"));
}

TEST_CASE("--by gives a pair for each unit and value, and ties those of one unit") {
  const std::string text =
      "id,arm,site,x,y\n2,b,s,1,2\n10,a,s,3,4\n2,a,s,5,6\n3,b,t,7,8\n3,a,t,9,\n3,Total,t,16,8\n";
  input_options options{.unit = {"id"}, .by = "arm", .values = {"x"}, .response_values = {"y"}};
  const auto data = read_text(text, options);
  CHECK(data.units == name_list{"2", "2", "3", "10"});
  CHECK(data.by.value().categories == name_list{"a", "b"});
  CHECK(data.by.value().values == std::vector<double>{0, 1, 1, 0});
  CHECK(data.groups == index_list{0, 0, 1, 2});
  CHECK(mean_of(data.after, 0) == 6);
  CHECK_THAT(notes_of(data), mentions("\"3 / a\"") && mentions("\"3 / Total\""));
  CHECK_THROWS_WITH(read_text(text + "4,,s,1,1\n", options), mentions("line 8, column \"arm\""));
  options.group = "site";
  CHECK(read_text(text, options).groups == index_list{0, 0, 1, 0});
  CHECK_THROWS_WITH(read_text(text + "10,b,t,1,1\n", options),
                    mentions("line 8") && mentions("second group"));
}

TEST_CASE("--units supplies covariates, groups, weights and the column of --by") {
  const scratch_folder folder;
  const std::string text = "id,site,v\nb,s,2\na,n,1\nTotal,n,3\n";
  const std::string list = "Our people\nw;ID;age;arm;home\n0,5;b;40;x;h\n2;a;30;y;h\n;z;;;\n";
  input_options options = age_and_site();
  options.group = "home";
  options.weight = "w";
  options.by = "arm";
  const auto read_with = [&](const std::string& units, const std::string& more = "") {
    options.units_file = folder.write("units.csv", units);
    return read_text(text + more, options);
  };
  const auto data = read_with(list);
  CHECK(data.covariates[0].values == std::vector{30.0, 40.0});
  CHECK(data.covariates[1].categories == name_list{"n", "s"});
  CHECK(data.weights == std::vector{2.0, 0.5});
  CHECK(data.groups == index_list{0, 0});
  CHECK(data.by.value().values == std::vector{1.0, 0.0});

  CHECK(read_with("id,age,arm,home,w\n,years,,,\na,5%,x,h,1\nb,7%,y,h,1\n").covariates[0].values ==
        std::vector{0.05, 0.07});
  options.by = "";
  options.group = "";
  options.weight = "";
  CHECK(read_with("id,age\na,\"[18, 30)\"\nb,30+\n").covariates[0].categories.size() == 2);
  options.weight = "w";

  CHECK_THROWS_WITH(read_with(list, "c,n,1\n"),
                    mentions("standard input, line 5: \"c\" is not in") && mentions("units.csv"));
  CHECK_THROWS_WITH(
      read_with(list + "2;a;30;y;h\n"),
      mentions("units.csv, line 6, column \"ID\": \"a\" is listed already") && mentions("line 4"));
  CHECK_THROWS_WITH(read_with(list + "1;c;;y;h\n", "c,n,1\n"),
                    mentions("units.csv, line 6, column \"age\": the covariate is missing"));
  CHECK_THROWS_WITH(read_with(list + "-1;c;1;y;h\n", "c,n,1\n"), mentions("is negative"));
  CHECK_THROWS_WITH(read_with("id,height\na,1\n"), mentions("it has no column that"));
  CHECK_THROWS_WITH(read_with("id,Alter,w\na,1,1\n"), mentions("\"age\"") && mentions("\"Alter\""));
  options.unit = {};
  CHECK_THROWS_WITH(read_with(list), mentions("--units needs --unit"));
}

TEST_CASE("further predictors are read beside the pair, and beside a prediction's covariate") {
  const std::string text = "id,law,v\na,x,1\na,y,2\na,z,3\nb,x,4\nb,y,5\nc,z,9\nc,y,8\nc,x,7\n";
  input_options options{
      .unit = {"id"}, .pair = {"law", "x", "y"}, .predictors = {"z"}, .values = {"v"}};
  const auto data = read_text(text, options);
  CHECK(data.units == name_list{"a", "c"});
  CHECK(data.predictors.at(0).name == "v (z)");
  CHECK(mean_of(data.predictors.at(0), 1) == 9);
  CHECK(mean_of(data.after, 1) == 8);
  CHECK_THAT(notes_of(data), mentions(R"(no predictor ("z"): "b")"));

  const auto fresh = read_text(text, {.unit = {"id"},
                                      .predictors = {"z"},
                                      .select = {{"law", "x"}},
                                      .prediction = model_inputs{},
                                      .values = {"v"}});
  CHECK(pieces_of(fresh.before) == pieces_of(data.before));
  CHECK(pieces_of(fresh.predictors.at(0)) == pieces_of(data.predictors[0]));
  CHECK(pieces_of(fresh.after).empty());

  for (const wide_columns kind : {wide_columns::bins, wide_columns::levels}) {
    const auto wide = read_text("law,0,1\nx,1,1\ny,1,1\nz,1,3\n",
                                {.pair = options.pair, .predictors = {"z"}, .wide = kind});
    CHECK(mean_of(wide.predictors.at(0)) == (kind == wide_columns::bins ? 1.25 : 2));
  }

  options.predictors = {"y"};
  CHECK_THROWS_WITH(read_text(text, options), mentions("has y twice"));
  options.pair = {};
  CHECK_THROWS_WITH(read_text(text, options), mentions("--pair"));
}

TEST_CASE("a model says which covariates are categories, and whether it needs a distribution") {
  const std::string text = "id,age,site,v\nb,40,7,1\na,30,7,2\n";
  input_options options = age_and_site();
  options.prediction = {.categories = {"site"}};
  const auto data = read_text(text, options);
  CHECK(data.covariates[1].categories == name_list{"7"});
  CHECK(mean_of(data.before) == 2);
  CHECK_THROWS_WITH(read_text("id,age,site,v\na,old,7,1\n", options),
                    mentions("not a finite number"));

  options.values = {};
  options.prediction = {.categories = {"site"}, .has_distribution = false};
  CHECK(read_text(text, options).covariates[0].values == std::vector{30.0, 40.0});
  options.unit = {};
  const auto rows = read_text(text, options);
  CHECK(rows.units == name_list{"1", "2"});
  CHECK(rows.covariates[0].values == std::vector{40.0, 30.0});
}

TEST_CASE("whole masses are counts, unless they are smoothed or come from rates") {
  const std::string text = "id,v,n\na,0,2\na,1,3\nb,0,0.5\nb,1,2\n";
  input_options options{.unit = {"id"}, .values = {"v"}};
  CHECK(read_text(text, options).before.counts.empty());
  options.mass = "n";
  CHECK(read_text(text, options).before.counts == index_list{5, 0});
  options = {.unit = {"id"}, .bins = {"v"}, .mass = "n"};
  CHECK(read_text(text, options).before.counts == index_list{5, 0});
  options.smooth = true;
  CHECK(read_text(text, options).before.counts == index_list{0, 0});
  CHECK(read_text("v,m\n0+,1\n", {.bins = {"v"}, .rates = "m"}).before.counts == index_list{0});
}

TEST_CASE("10 respondents against 200, given as counts, show no change where there is none") {
  const scratch_folder folder;
  monge::random_engine rng(1);
  std::string text = "id,score,few,many,few_share,many_share\n";
  for (int unit = 0; unit < 100; ++unit) {
    std::array<std::array<int, 2>, 11> counts{};
    for (int i = 0; i < 210; ++i) {
      const auto score = monge::draw_index(rng, 6) + monge::draw_index(rng, 6);
      ++counts.at(static_cast<std::size_t>(score))[i < 10 ? 0 : 1];
    }
    for (std::size_t score = 0; score < counts.size(); ++score) {
      const auto [few, many] = counts[score];
      text += fmt::format("{},{},{},{},{},{}\n", unit, score, few, many, few / 10.0, many / 200.0);
    }
  }
  const auto p_value = [&](const std::string& masses) {
    run(fmt::format("fit {} --unit id --values score {} --degree 5 --learning-rate 50 --out {}",
                    folder.write("scores.csv", text), masses, folder / "out"));
    return nlohmann::json::parse(folder.read("out/summary.json"))["change_p_value"].get<double>();
  };
  CHECK(p_value("--mass few --response-mass many") > 0.05);
  // Shares do not tell that ten values seldom reach the ends of the scale.
  CHECK(p_value("--mass few_share --response-mass many_share") < 0.01);
}

TEST_CASE("published trials and covariates are read as they are", "[.data]") {
  const auto read_file = [](const char* name, input_options options) {
    options.files = {data_file(name).string()};
    options.unit = {"id"};
    return read_data_set(options);
  };
  const auto stroop = read_file(
      "trials/stroop.csv",
      {.pair = {"congruency", "congruent", "incongruent"}, .by = "condition", .values = {"rt"}});
  CHECK(stroop.units.size() == 200);
  CHECK(stroop.groups.back() == 99);
  const auto words =
      read_file("trials/word_tasks.csv",
                {.pair = {"stimulus", "word", "nonword"}, .by = "task", .values = {"rt"}});
  CHECK(words.by.value().categories.size() == 2);
  CHECK(words.groups.back() + 1 == std::ssize(words.units));
  const auto size_with = [&](const char* name, const name_list& covariates) {
    return read_file(name, {.covariates = covariates, .wide = wide_columns::levels})
        .covariates.back()
        .values.size();
  };
  CHECK(size_with("covariates/stroke.csv", {"weight", "Warfarin"}) == 393);
  CHECK(size_with("covariates/activity.csv", {"RIDRETH1_2", "BMI"}) == 200);
  CHECK(size_with("covariates/mortality_162.csv", {"cpi"}) == 162);
}

}  // namespace
}  // namespace program_test
