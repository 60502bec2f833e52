// `monge validate`, `monge predict`, `monge fit --model` and the model file.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <array>
#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "model/model_file.hpp"
#include "program/support.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"

namespace program_test {
namespace {

const std::string bin_columns = " --unit id --bins lo hi --mass n --threads 1";

/// Six pairs of uniform laws. A response is 20 + 2 x, moved by at most 0.1.
std::string six_pairs(const scratch_folder& folder) {
  std::string text = "id,role,lo,hi,n\n";
  for (int i = 0; i < 6; ++i) {
    const double shift = std::array{20.1, 19.9, 20.0}.at(i % 3);
    const int top = 10 - i / 2;
    text +=
        fmt::format("u{0},x,{0},{1},1\nu{0},y,{2},{3},1\n", i, top, shift + 2 * i, shift + 2 * top);
  }
  return folder.write("pairs.csv", text) + " --pair role x y" + bin_columns;
}

/// Predicts for the uniform law on [2, 9], into the folder "new".
outcome predict_one(const scratch_folder& folder, const std::string& model,
                    const std::string& more = "") {
  const std::string file = folder.write("new.csv", "id,role,lo,hi,n\n=v,x,2,9,1\n=v,y,0,1,1\n");
  return run("predict " + model + " " + file + " --select role x" + bin_columns + " --out " +
             folder / "new" + more);
}

std::string kept_model(const std::string& name) {
  return (std::filesystem::path(__FILE__).parent_path() / "models" / name).string();
}

TEST_CASE("each model is saved, read back whole, and predicts", "[prediction]") {
  const std::string kind = GENERATE("map", "isotonic", "tangent", "linear", "auto");
  const scratch_folder folder;
  const outcome fitted =
      run("fit " + six_pairs(folder) + " --model " + kind + " --out " + folder / "out" +
          (kind == "map" ? " --degree 2 --response-domain 0 50 --learning-rate 1e5" : ""));
  CAPTURE(kind, fitted.messages);
  REQUIRE(fitted.status == 0);
  const std::string text = folder.read("out/model.json");
  CHECK(
      (monge::program::write_model(monge::program::read_model(folder / "out/model.json")) == text));

  const outcome done = predict_one(folder, folder / "out/model.json", " --cdf 31 --density 31");
  REQUIRE(done.status == 0);
  const auto rows = folder.table("new/quantiles.csv");
  REQUIRE(rows.size() == 100);
  CHECK(rows[0] == std::vector<std::string>{"unit", "level", "mean", "lower", "upper",
                                            "predictive_lower", "predictive_upper", "curve_lower",
                                            "curve_upper"});
  CHECK(rows[50][0] == "'=v");
  CHECK(rows[50][1] == "0.5");
  CHECK_THAT(std::stod(rows[50][2]), WithinAbs(31, 0.3));
  CHECK(std::stod(rows[50][5]) < 31);
  CHECK(std::stod(rows[50][6]) > 31);
  CHECK_THAT(std::stod(folder.table("new/means.csv")[1][1]), WithinAbs(31, 0.3));
  CHECK_THAT(std::stod(folder.table("new/cdf.csv")[1][2]), WithinAbs(0.5, 0.03));
  CHECK_THAT(std::stod(folder.table("new/density.csv")[1][2]), WithinRel(1.0 / 14, 0.1));
}

TEST_CASE("version 1 files predict what they did when they were written", "[prediction]") {
  // Both were fitted to `six_pairs`. The figures are the row of level 0.25, where 20 + 2 x is 27.5.
  const auto check = [](const std::string& name, const std::array<double, 5>& expected) {
    const scratch_folder folder;
    REQUIRE(predict_one(folder, kept_model(name), " --quantiles 0.25").status == 0);
    const auto row = folder.table("new/quantiles.csv").at(1);
    for (std::size_t k = 0; k < 5; ++k)
      CHECK_THAT(std::stod(row.at(k + 2)), WithinAbs(expected.at(k), 1e-8));
  };
  check("map_v1.json", {27.501101117, 27.312021821, 27.704332742, 27.260165406, 27.742037142});
  check("auto_v1.json", {27.514746798, 27.384141017, 27.645352579, 27.314311106, 27.715182490});
}

TEST_CASE("a damaged or newer model is refused, and a reformatted one is not", "[prediction]") {
  const scratch_folder folder;
  std::filesystem::copy_file(kept_model("map_v1.json"), folder / "kept.json");
  const std::string text = folder.read("kept.json");
  const auto refusal = [&](const std::string& content) {
    const outcome done = predict_one(folder, folder.write("bad.json", content));
    CHECK(done.status == 2);
    CHECK_THAT(done.messages, mentions("bad.json"));
    CHECK(!std::filesystem::exists(folder / "new/quantiles.csv"));
    return done.messages;
  };
  const auto with = [&](const std::string& pointer, const nlohmann::json& value) {
    auto file = nlohmann::json::parse(text);
    file.at(nlohmann::json::json_pointer(pointer)) = value;
    return refusal(file.dump());
  };
  CHECK_THAT(refusal(text.substr(0, text.size() / 2)), mentions("not valid JSON"));
  CHECK_THAT(refusal(""), mentions("not valid JSON"));
  CHECK_THAT(refusal(std::string(100'000, '[') + std::string(100'000, ']')),
             mentions("not a monge model"));
  CHECK_THAT(with("/version", 3), mentions("version 3, newer"));
  CHECK_THAT(with("/model", 1), mentions("model.type is missing"));
  CHECK_THAT(with("/model/degree", 1e12), mentions("degree"));
  CHECK_THAT(with("/model/mean/0", "x"), mentions("model.mean must be numeric"));
  CHECK_THAT(with("/model/draws/1", {1, 0}), mentions("model.draws must be arrays of 4"));
  CHECK_THAT(with("/model/draws/1/0", 0.9), mentions("draws[1]"));
  CHECK_THAT(with("/residuals/curves/2/17", 0.05), mentions("checksum"));
  CHECK(predict_one(folder, folder / "absent.json").status == 2);
  CHECK(
      predict_one(folder, folder.write("tidy.json", nlohmann::json::parse(text).dump(2))).status ==
      0);
}

TEST_CASE("predict warns of extrapolation, and closes an open bin where the fit did",
          "[prediction]") {
  const scratch_folder folder;
  REQUIRE(
      run("fit " + six_pairs(folder) + " --model identity --domain 0 50 --out " + folder / "out")
          .status == 0);
  const std::string file = folder.write("open.csv", "age,n\n0,1\n5,1\n10+,2\n");
  const outcome done = run("predict " + folder / "out/model.json" + " " + file +
                           " --bins age --mass n --quantiles 0.75 --out " + folder / "new");
  CHECK_THAT(done.messages, mentions("extrapolated") && mentions("50%"));
  CHECK_THAT(std::stod(folder.table("new/quantiles.csv").at(1)[2]), WithinAbs(30, 1e-9));
  CHECK_THAT(std::stod(folder.table("new/means.csv").at(1)[6]), WithinAbs(0.5, 1e-9));
}

TEST_CASE("a model whose chains did not converge says so when it predicts", "[prediction]") {
  const scratch_folder folder;
  REQUIRE(run("fit " + six_pairs(folder) + " --degree 2 --learning-rate 100 --draws 8 --out " +
              folder / "out")
              .status == 3);
  const outcome done = predict_one(folder, folder / "out/model.json");
  CHECK(done.status == 3);
  CHECK_THAT(done.messages, mentions("did not converge"));
}

TEST_CASE("a stack whose weights did not converge says so when it predicts", "[prediction]") {
  const scratch_folder folder;
  monge::saved_model saved = monge::program::read_model(kept_model("auto_v1.json"));
  saved.fitted.status = monge::solver_status::iteration_limit;
  const outcome done =
      predict_one(folder, folder.write("model.json", monge::program::write_model(saved)));
  CHECK(done.status == 3);
  CHECK_THAT(done.messages, mentions("weights") && !mentions("chains"));
  CHECK_THAT(folder.read("new/report.html"), mentions("did not converge"));
}

TEST_CASE("predict gives the exact mean of one storm, and the density of a point mass",
          "[prediction]") {
  const scratch_folder folder;
  REQUIRE(run("fit " + six_pairs(folder) + " --model identity --out " + folder / "out").status ==
          0);
  const auto predict = [&](const std::string& rows) {
    return run("predict " + folder / "out/model.json" + " " +
               folder.write("rain.csv", "mm,days\n" + rows) +
               " --values mm --mass days --density 0,5 --out " + folder / "new");
  };
  REQUIRE(predict("0,364\n100,1\n").status == 0);
  CHECK_THAT(std::stod(folder.table("new/means.csv").at(1)[1]), WithinRel(100.0 / 365, 1e-12));
  REQUIRE(predict("5,365\n").status == 0);
  CHECK(std::stod(folder.table("new/density.csv").at(2)[2]) > 0);
}

TEST_CASE("predict leaves empty what censoring hides", "[prediction]") {
  const scratch_folder folder;
  monge::saved_model saved = monge::program::read_model(kept_model("map_v1.json"));
  saved.known_levels = {0, 0.6};
  const outcome done =
      predict_one(folder, folder.write("model.json", monge::program::write_model(saved)),
                  " --quantiles 0.5,0.7 --cdf 31,36");
  REQUIRE(done.status == 0);
  CHECK_THAT(folder.read("new/quantiles.csv"), mentions("0.5,30.99") && mentions("0.7,,,,,,,\n"));
  CHECK_THAT(folder.read("new/cdf.csv"), mentions("31,0.") && mentions("36,,,,,\n"));
  CHECK_THAT(folder.read("new/means.csv"), mentions("v,,,,,,0\n"));
  CHECK_THAT(done.messages, mentions("censored") && mentions("median"));
  CHECK_THAT(folder.read("new/report.html"),
             mentions("the median") && !mentions("the mean " + saved.response));
}

TEST_CASE("a model remembers --log, and answers in the data's own units", "[prediction]") {
  const scratch_folder folder;
  std::string text = "id,role,v\n";  // Each response is three times its covariate.
  for (int i = 1; i <= 6; ++i) {
    for (const int x : {10 * i, 101 * i, 1003 * i})
      text += fmt::format("{0},x,{1}\n{0},y,{2}\n", i, x, 3 * x);
  }
  const std::string table = folder.write("pairs.csv", text) + " --unit id --values v --threads 1";
  REQUIRE(run("fit " + table + " --pair role x y --log --model isotonic --out " + folder / "out")
              .status == 0);
  const std::string first = " " + table + " --select role x --select id 1 --out " + folder / "new";
  REQUIRE(
      run("predict " + folder / "out/model.json" + first + " --quantiles 0.5 --cdf 1000").status ==
      0);
  CHECK_THAT(std::stod(folder.table("new/quantiles.csv").at(1)[2]), WithinRel(303, 1e-6));
  CHECK_THAT(std::stod(folder.table("new/means.csv").at(1)[1]), WithinRel(1114, 1e-6));
  CHECK_THAT(std::stod(folder.table("new/cdf.csv").at(1)[2]), WithinAbs(2.0 / 3, 0.01));
  CHECK_THAT(run("predict " + kept_model("map_v1.json") + first + " --log").messages,
             mentions("leave out --log"));

  REQUIRE(run("validate " + table + " --pair role x y --log --degree 2 --out " + folder / "scores")
              .status == 0);
  const auto json = nlohmann::json::parse(folder.read("scores/validation.json"));
  // No change misses unit i by 2 i times the root mean square of 10, 101 and 1003.
  CHECK_THAT(json["models"]["identity"]["mean_w2"].get<double>(), WithinRel(7 * 582.04, 1e-3));
}

TEST_CASE("validate --log shows the units' medians in the data's own units", "[prediction]") {
  const scratch_folder folder;
  std::string text = "id,role,v\n";
  for (int i = 1; i <= 8; ++i) {
    for (const int x : {10000, 30000, 50000})
      text += fmt::format("u{0},x,{1}\nu{0},y,{2}\n", i, x + 1000 * i, x + 1000 * i + i % 3 * 6000);
  }
  REQUIRE(run("validate " + folder.write("pairs.csv", text) +
              " --unit id --values v --pair role x y --log --degree 2 --out " + folder / "out")
              .status == 0);
  CHECK_THAT(folder.read("out/report.html"), mentions("<td>36000</td>"));  // The median of u6.
}

TEST_CASE("a folder that is used again holds no stale result", "[prediction]") {
  const scratch_folder folder;
  const std::string fit = "fit " + six_pairs(folder) + " --out " + folder / "new";
  run(fit + " --degree 2 --learning-rate 100 --draws 8");
  predict_one(folder, folder / "new/model.json");
  CHECK(std::filesystem::exists(folder / "new/map.csv"));
  CHECK_THAT(run(fit + " --model isotonic").messages,
             mentions("moved to " + folder / "new/earlier-"));
  for (const std::string name : {"map.csv", "draws.csv", "quantiles.csv", "figures/map.svg"}) {
    CHECK_FALSE(std::filesystem::exists(folder / ("new/" + name)));
    // Each run moved aside what it would have replaced or outdated.
    CHECK(std::filesystem::exists(folder / ("new/earlier-1/" + name)) !=
          std::filesystem::exists(folder / ("new/earlier-2/" + name)));
  }
}

TEST_CASE("validate scores every model, by least squares or by chains", "[prediction]") {
  const bool chains = GENERATE(false, true);
  const scratch_folder folder;
  const outcome done =
      run("validate " + six_pairs(folder) + " --degree 2 --response-domain 0 50 --out " +
          folder / "out" + (chains ? " --learning-rate 1e5 --folds 2" : ""));
  CAPTURE(done.messages);
  REQUIRE(done.status == 0);
  const auto json = nlohmann::json::parse(folder.read("out/validation.json"));
  CHECK(json["folds"] == (chains ? 2 : 6));
  CHECK(json["map_estimate"] == (chains ? "posterior mean" : "least squares"));
  CHECK(json["models"]["identity"]["mean_w2"] > 25);
  CHECK(json["models"]["barycenter"]["r_squared"] == 0);
  for (const char* name : {"map", "isotonic", "linear", "auto"})
    CHECK(json["models"][name]["mean_w2"] < 0.5);
  CHECK(folder.table("out/scores.csv").size() == 1 + 6 * 7);
  CHECK(folder.table("out/held_out.csv").size() == 1 + 6 * 100);
}

TEST_CASE("the prediction commands refuse options that make no sense", "[prediction]") {
  const scratch_folder folder;
  const std::string pairs = six_pairs(folder) + " --out " + folder / "out";
  const auto refusal = [](const outcome& done) { return done.status == 2 ? done.messages : ""; };
  CHECK_THAT(refusal(run("fit " + pairs + " --model best")), mentions("isotonic"));
  CHECK_THAT(refusal(run("fit " + pairs + " --model auto --degree 3")), mentions("--model map"));
  CHECK_THAT(refusal(run("validate " + pairs + " --folds 1")), mentions("--folds"));
  CHECK_THAT(refusal(run("validate " + pairs + " --select id u1")), mentions("at least two"));
  CHECK_THAT(refusal(predict_one(folder, kept_model("map_v1.json"), " --quantiles 0.5,2")),
             mentions("--quantiles"));
  CHECK_THAT(refusal(predict_one(folder, kept_model("map_v1.json"), " --level 95")),
             mentions("--level"));
}

/// Thirty uniform laws of width 2, centred on 10 dose, and 5 higher in the south, give or take 0.1.
/// `twice` is twice the dose, `rare` has a category of one unit, and `idle` tells nothing.
std::string dosed_units(const scratch_folder& folder) {
  std::string text = "id,dose,site,idle,twice,same,rare,lo,hi,n\n";
  for (int i = 0; i < 30; ++i) {
    const double dose = i / 29.0;
    const double center = 10 * dose + 5 * (i % 2) + 0.1 * (i % 3 - 1);
    text += fmt::format("u{},{},{},{},{},1,{},{},{},1\n", i, dose, i % 2 == 0 ? "north" : "south",
                        i * 11 % 7, 2 * dose, i == 0 ? "odd" : "usual", center - 1, center + 1);
  }
  return folder.write("dosed.csv", text) + bin_columns + " --out " + folder / "out";
}

TEST_CASE("a model of numbers and categories needs no distribution to predict", "[prediction]") {
  const scratch_folder folder;
  const std::string input = dosed_units(folder) + " --covariate dose --covariate site";
  const outcome fitted = run("fit " + input + " --covariate idle");
  REQUIRE(fitted.status == 0);
  CHECK_THAT(fitted.messages, mentions("on dose and site.") || mentions("on site and dose."));
  const auto summary = nlohmann::json::parse(folder.read("out/summary.json"));
  CHECK(summary["model"] == "auto");
  // The dose has a variance of 8.9 and the site one of 6.25.
  CHECK_THAT(summary["relevance"]["dose"].get<double>(), WithinAbs(0.59, 0.15));
  CHECK(summary["relevance"]["idle"] < 0.02);

  const auto predict = [&](const std::string& rows) {
    return run("predict " + folder / "out/model.json" + " " + folder.write("new.csv", rows) +
               " --unit id --cdf 10 --out " + folder / "new");
  };
  REQUIRE(predict("site,id,idle,dose\nsouth,v,3,0.5\n").status == 0);
  const auto median = folder.table("new/quantiles.csv")[50];
  CHECK_THAT(std::stod(median[2]), WithinAbs(10, 0.3));
  CHECK(std::stod(median[7]) <= std::stod(median[5]));
  CHECK(std::stod(median[8]) >= std::stod(median[6]));
  CHECK_THAT(predict("site,id,idle,dose\nsouth,v,3,999\n").messages, mentions("extrapolated"));
  const outcome unseen = predict("site,id,idle,dose\neast,v,3,0.5\n");
  CHECK(unseen.status == 2);
  CHECK_THAT(unseen.messages, mentions("\"east\", which the model has not seen"));
  CHECK_THAT(predict("site,id,idle\nsouth,v,3\n").messages, mentions("dose"));

  REQUIRE(run("validate " + input + " --folds 3").status == 0);
  const auto scores = nlohmann::json::parse(folder.read("out/validation.json"))["models"];
  CHECK(scores["frechet"]["mean_w2"] < 0.1);
  CHECK_FALSE(scores.contains("map"));
}

TEST_CASE("covariates that cannot be learnt from are refused by name", "[prediction]") {
  const scratch_folder folder;
  const std::string command = GENERATE("fit ", "validate ") + dosed_units(folder);
  const auto refusal = [&](const std::string& more) {
    const outcome done = run(command + " --covariate dose --covariate " + more);
    CHECK(done.status == 2);
    return done.messages;
  };
  CHECK_THAT(refusal("twice"), mentions("\"twice\" is collinear"));
  CHECK_THAT(refusal("same"), mentions("\"same\" is constant"));
  CHECK_THAT(refusal("rare"), mentions("too few units"));
}

TEST_CASE("fit --model says in the terminal that it fits poorly", "[prediction]") {
  const scratch_folder folder;
  CHECK_THAT(run("fit " + six_pairs(folder) + " --model identity --out " + folder / "out").messages,
             mentions("fits poorly"));
  CHECK_THAT(run("fit " + dosed_units(folder) + " --covariate idle").messages,
             mentions("no better than the average"));
}

TEST_CASE("a number is predicted from a distribution", "[prediction]") {
  const scratch_folder folder;
  REQUIRE(run("fit " + dosed_units(folder) + " --outcome dose --covariate site").status == 0);
  REQUIRE(run("predict " + folder / "out/model.json" + " " +
              folder.write("new.csv", "id,site,lo,hi,n\nv,south,8,10,1\n") + bin_columns +
              " --out " + folder / "new")
              .status == 0);
  CHECK_THAT(std::stod(folder.table("new/means.csv")[1][1]), WithinAbs(0.4, 0.04));
}

TEST_CASE("the laws beside an outcome are read as covariates, as predict reads them",
          "[prediction]") {
  const scratch_folder folder;
  const auto fit = [&](const std::string& text, const std::string& columns) {
    return run("fit " + folder.write("laws.csv", text) + " --unit id --outcome y " + columns +
               " --model linear --out " + folder / "out");
  };
  // All of the last unit is in the open bin. A response like that would leave no level known.
  std::string bins = "id,y,bin,n\n";
  for (int i = 0; i <= 10; ++i)
    bins += fmt::format("u{0},{0},0-9,{1}\nu{0},{0},10+,{0}\n", i, 10 - i);
  const outcome open = fit(bins, "--bins bin --mass n");
  INFO(open.messages);
  CHECK(open.status == 0);

  // One far value is left out of a covariate, with a note. In a response it would be refused.
  std::string draws = "id,y,x\nu3,3,99999\n";
  for (int k = 0; k < 600; ++k) draws += fmt::format("u{0},{0},{1}\n", k % 12, k % 12 + k / 600.0);
  const outcome far = fit(draws, "--values x");
  CHECK(far.status == 0);
  CHECK_THAT(far.messages, mentions("left out 99999"));
}

TEST_CASE("the tables of many units are whole and in order, on any number of threads",
          "[prediction]") {
  const scratch_folder folder;
  REQUIRE(run("fit " + six_pairs(folder) + " --model isotonic --out " + folder / "out").status ==
          0);
  constexpr int units = 700;
  std::string text = "id,lo,hi,n\n";
  for (int i = 0; i < units; ++i) text += fmt::format("u{},{},9,1\n", i, i / 100.0);
  const std::string predict = "predict " + folder / "out/model.json" + " " +
                              folder.write("many.csv", text) +
                              " --unit id --bins lo hi --mass n --quantiles 0.5";
  REQUIRE(run(predict + " --threads 1 --out " + folder / "one").status == 0);
  REQUIRE(run(predict + " --threads 3 --out " + folder / "three").status == 0);
  CHECK(folder.read("one/quantiles.csv") == folder.read("three/quantiles.csv"));
  const auto means = folder.table("three/means.csv");
  REQUIRE(means.size() == units + 1);
  for (int i = 0; i < units; ++i) {
    CHECK(means[i + 1][0] == fmt::format("u{}", i));
    CHECK_THAT(std::stod(means[i + 1][1]), WithinAbs(20 + i / 100.0 + 9, 0.1));
  }
}

TEST_CASE("predict finds the further distributions of the fit, and no other year's",
          "[prediction]") {
  const scratch_folder folder;
  std::string text = "id,role,lo,hi,n\n";
  for (int i = 0; i < 12; ++i) {
    const int z = i * 5 % 12;
    text += fmt::format("u{0},x,{0},{1},1\nu{0},z,{2},{3},1\nu{0},y,{4},{5},1\n", i, i + 1, z,
                        z + 1, i + z, i + z + 1);
  }
  const std::string input = folder.write("three.csv", text) + bin_columns;
  REQUIRE(
      run("fit " + input + " --pair role x y --predictor z --model frechet --out " + folder / "out")
          .status == 0);
  const std::string predict =
      "predict " + folder / "out/model.json" + " " + input + " --out " + folder / "new";
  REQUIRE(run(predict + " --select role x").status == 0);
  CHECK_THAT(std::stod(folder.table("new/means.csv")[2][1]), WithinAbs(1 + 5 + 0.5, 1e-4));
  CHECK_THAT(run(predict + " --select role y").messages, mentions("needs --predictor"));
  CHECK(run(predict + " --select role y --predictor z").status == 0);
}

TEST_CASE("on ten real sets auto beats the published models, and its bands cover",
          "[.data][prediction]") {
  struct real_set {
    const char* file;
    std::string options;
    double barycenter;  ///< Leave-one-out mean W2 over all levels, from an independent program.
    double isotonic;
    double published;  ///< The same for the best of the published models.
  };
  const auto deaths = [](const char* years) {
    return fmt::format("--unit country --bins age --mass deaths --pair year {}", years);
  };
  const std::string samples = "--unit id --pair role x y --values value";
  const std::vector<real_set> sets{
      {"hmd_deaths_total_1983_2013", deaths("1983 2013"), 3.08, 2.22, 1.95},
      {"hmd_lifetable_bysex_1983_2013", deaths("1983 2013"), 2.68, 1.45, 1.29},
      {"hmd_deaths_female_1970_2000", deaths("1970 2000"), 2.86, 2.71, 2.38},
      {"hmd_deaths_male_1990_2010", deaths("1990 2010"), 3.72, 1.88, 1.73},
      // Up to 6% die past 100. The figures count them as dying by 105, and not as censored.
      {"wpp2024_both_1980_2010", deaths("1980 2010 --replace 100+ 100"), 8.38, 4.74, 4.10},
      {"wind_birr_malin_quarterly", samples, 2.45, 2.23, 2.02},
      {"temp_jfk_ewr_weekly", samples, 15.31, 2.12, 1.96},
      {"txhousing_2003_2011", samples, 29.7, 14.5, 12.9},
      {"glucose_halves", samples, 11.95, 10.08, 9.85},
      {"ozone_temp_hist", "--unit id --pair role x y --bins lower upper --mass mass", 7.04, 9.24,
       5.85}};
  double log_ratio = 0;
  double covered = 0;
  double pairs = 0;
  for (const real_set& set : sets) {
    const scratch_folder folder;
    const std::string file = data_file(fmt::format("pairs/{}.csv", set.file)).string();
    CAPTURE(set.file);
    REQUIRE(run("validate " + file + " " + set.options + " --basis ispline --out " + folder / "out")
                .status == 0);
    const auto json = nlohmann::json::parse(folder.read("out/validation.json"));
    const auto score = [&](const char* name) {
      return json["models"][name]["mean_w2"].get<double>();
    };
    // The same levels are scored, so a model with nothing to tune has the same error.
    CHECK(json["known_levels"] == nlohmann::json::array({0, 1}));
    CHECK_THAT(score("barycenter"), WithinRel(set.barycenter, 0.005));
    CHECK_THAT(score("isotonic"), WithinRel(set.isotonic, 0.03));
    CHECK(score("map") < 1.03 * score("isotonic"));
    CHECK(score("auto") < 1.05 * set.published);
    log_ratio += std::log(score("auto") / set.published) / 10;
    covered += json["pairs"].get<double>() * json["models"]["auto"]["coverage"].get<double>();
    pairs += json["pairs"].get<double>();
  }
  CHECK(std::exp(log_ratio) < 0.96);
  CHECK_THAT(covered / pairs, WithinAbs(0.91, 0.05));
}

}  // namespace
}  // namespace program_test
