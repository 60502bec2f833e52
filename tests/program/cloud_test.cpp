// Points in several dimensions: reading them, and fit, validate and apply on them.
#include <monge/core/random.hpp>
#include <monge/io/cloud_model.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <functional>
#include <sstream>
#include <string>
#include <vector>

#include "program/support.hpp"
#include "support/catch.hpp"

namespace program_test {
namespace {

using plane_point = std::array<double, 2>;
using plane_map = std::function<plane_point(double, double)>;

/// Its matrix is symmetric and positive definite with equal variances, so it is optimal also after
/// each coordinate has been scaled.
plane_point shear(double a, double b) { return {10 + a + 0.6 * b, 20 + 0.6 * a + b}; }

/// Each unit's covariate is normal about a centre of its own, and its response is the image of
/// another sample of that law. `written` changes the units of the file.
std::string cloud_rows(
    const plane_map& map, int units = 12, const plane_map& written = [](double a, double b) {
      return plane_point{a, b};
    }) {
  monge::random_engine rng(7);
  std::string rows = "id,role,a,b\n";
  for (int unit = 0; unit < units; ++unit) {
    const plane_point center{std::cos(unit * std::acos(-1.0) / 6),
                             std::sin(unit * std::acos(-1.0) / 6)};
    for (int i = 0; i < 80; ++i) {
      plane_point p{center[0] + 0.5 * monge::draw_normal(rng),
                    center[1] + 0.5 * monge::draw_normal(rng)};
      if (i % 2 == 1) p = map(p[0], p[1]);
      p = written(p[0], p[1]);
      rows += fmt::format("{},{},{},{}\n", unit, "xy"[i % 2], p[0], p[1]);
    }
  }
  return rows;
}

outcome on_clouds(const scratch_folder& folder, const std::string& command, const std::string& rows,
                  const std::string& more = "") {
  return run(fmt::format("{} {} --unit id --pair role x y --values a --values b --out {} {}",
                         command, folder.write("clouds.csv", rows), folder / "out", more));
}

outcome apply_to_points(const scratch_folder& folder, const std::string& rows,
                        const std::string& options) {
  return run(fmt::format("apply {} {} {} --out {}", folder / "out/model.json",
                         folder.write("new.csv", rows), options, folder / "applied"));
}

const std::string short_chains = "--chains 2 --draws 600 --degree 3";

TEST_CASE(
    "points are read alike from rows, columns and any order, less those that lack a coordinate") {
  const auto by_rows =
      read_text("role,a,b,n\nx,3,1,2\ny,5,6,1\nx,1,NA,1\nx,1,2,1\ny,4,7,3\nx,9,9,0\ny,-9,1,1\n",
                {.missing = {"-9"}, .pair = {"role", "x", "y"}, .values = {"a", "b"}, .mass = "n"});
  CHECK(by_rows.before.clouds.at(0).points == Eigen::Matrix2d{{1, 2}, {3, 1}});
  CHECK(by_rows.before.clouds.at(0).masses == Eigen::Vector2d(1, 2));
  CHECK(by_rows.missing_values == 2);
  CHECK_THAT(notes_of(by_rows),
             mentions("2 points with a missing coordinate") && mentions("line 4, column \"b\""));

  const auto by_columns = read_text("d,B,a,c\n6,2,1,5\n7,1,3,4\n",
                                    {.values = {"a", "b"}, .response_values = {"c", "d"}});
  CHECK(by_columns.before.clouds.at(0).points == by_rows.before.clouds[0].points);
  CHECK(by_columns.after.clouds.at(0).points == by_rows.after.clouds.at(0).points);
  CHECK(by_columns.before.coordinates == std::vector<std::string>{"a", "B"});
}

TEST_CASE("fit recovers an affine map of the plane, and apply matches columns by name") {
  const scratch_folder folder;
  const outcome fitted = on_clouds(folder, "fit", cloud_rows(shear), short_chains);
  CAPTURE(fitted.messages);
  REQUIRE(fitted.status == 0);
  CHECK(folder.table("out/map.csv").size() == 202);
  CHECK_THAT(folder.read("out/report.html"), mentions("The displacement field") &&
                                                 mentions("Inclusion probability") &&
                                                 !mentions("no bounds"));

  const std::string points = "b,note,a\n-0.5,u,0.8\n,v,1\n0,w,40\n";
  const outcome applied = apply_to_points(folder, points, "--values b --values A");
  REQUIRE(applied.status == 0);
  const auto table = folder.table("applied/applied.csv");
  CHECK(table[0] == std::vector<std::string>{"b", "note", "a", "b_mapped", "b_lower", "b_upper",
                                             "a_mapped", "a_lower", "a_upper",
                                             "point_extrapolated"});
  // The mean of 480 responses has a standard error of 0.03, and the slopes add as much.
  CHECK_THAT(std::stod(table[1][6]), WithinAbs(shear(0.8, -0.5)[0], 0.15));
  CHECK_THAT(std::stod(table[1][3]), WithinAbs(shear(0.8, -0.5)[1], 0.15));
  CHECK(std::stod(table[1][4]) < std::stod(table[1][3]));
  CHECK(std::stod(table[1][3]) < std::stod(table[1][5]));
  CHECK(table[1][9] == "0");
  CHECK_THAT(folder.read("applied/applied.csv"), mentions("\n,v,1,,,,,,,\n"));
  CHECK(table[3][9] == "1");
  CHECK_THAT(applied.messages, mentions("1 row with a missing value") && mentions("line 4"));

  CHECK(apply_to_points(folder, "a,b\n1.7e308,-1.7e308\n", "--values a --values b").status == 0);
  CHECK(folder.read("applied/applied.csv").ends_with(",,,,,,,1\n"));

  // Other names are taken in their order, with a warning. Rows span several batches.
  std::string renamed = "p,q\n";
  for (int i = 0; i < 2100; ++i) renamed += i % 2 == 0 ? ",\n" : "0.8,-0.5\n";
  CHECK_THAT(apply_to_points(folder, renamed, "--values p --values q --quiet").messages,
             mentions("\"p\" for \"a\" and \"q\" for \"b\""));
  CHECK_THAT(std::stod(folder.table("applied/applied.csv").at(2100).at(2)),
             WithinRel(std::stod(table[1][6]), 1e-12));

  for (const auto& [options, error] : std::vector<std::array<std::string, 2>>{
           {"--values b --values note", "\"b\" in place 1"},
           {"--values a --values a", "\"a\" in place 2"},
           {"--values a --values b --values note", "a map of 2 coordinates"},
           {"--values a", "several dimensions"},
           {"--values a --values b --inverse", "--inverse does not apply"}}) {
    const outcome refused = apply_to_points(folder, points, options);
    CHECK(refused.status == 2);
    CHECK_THAT(refused.messages, mentions(error));
  }
}

TEST_CASE("--log fits clouds of logarithms, and gives results in the data's units") {
  const scratch_folder folder;
  const auto exponential = [](double a, double b) { return plane_point{std::exp(a), std::exp(b)}; };
  REQUIRE(on_clouds(folder, "fit", cloud_rows(shear, 12, exponential), "--log " + short_chains)
              .status == 0);
  REQUIRE(apply_to_points(folder, "a,b\n2,1\n", "--values a --values b").status == 0);
  CHECK_THAT(std::log(std::stod(folder.table("applied/applied.csv")[1][5])),
             WithinAbs(shear(std::log(2), 0)[1], 0.15));
  CHECK_THAT(apply_to_points(folder, "a,b\n2,0\n", "--values a --values b").messages,
             mentions("line 2, column \"b\": 0 has no logarithm"));
}

TEST_CASE("the map keeps to a floor at which responses pile up, or says that it goes below 0") {
  const scratch_folder folder;
  const auto floored = [](double a, double b) { return plane_point{std::max(a, 0.0), b}; };
  CHECK_THAT(on_clouds(folder, "fit", cloud_rows(floored), "--draws 50 --degree 1").messages,
             !mentions("negative"));
  static_cast<void>(apply_to_points(folder, "a,b\n-3,0\n", "--values a --values b"));
  CHECK(std::stod(folder.table("applied/applied.csv")[1][2]) == 0);

  const auto rising = [](double a, double b) { return plane_point{std::exp(0.7 * a), b}; };
  CHECK_THAT(on_clouds(folder, "fit", cloud_rows(rising), "--draws 50 --degree 1").messages,
             mentions("a negative a for") && !mentions("b for"));
}

TEST_CASE("chains on clouds that are too short give status 3, also when the model is applied") {
  const scratch_folder folder;
  const outcome fitted = on_clouds(folder, "fit", cloud_rows(shear, 6), "--draws 10 --degree 1");
  CHECK(fitted.status == 3);
  CHECK_THAT(fitted.messages, mentions("did not converge"));
  CHECK(apply_to_points(folder, "a,b\n0,0\n", "--values a --values b").status == 3);
}

TEST_CASE("validate finds the gain from a joint map, and none where nothing changes") {
  const scratch_folder folder;
  REQUIRE(on_clouds(folder, "validate", cloud_rows(shear), "--folds 3 --degree 3").status == 0);
  const auto models = nlohmann::json::parse(folder.read("out/validation.json"))["models"];
  const auto error = [&](const char* name) { return models.at(name).at("mean_w2").get<double>(); };
  CHECK(error("map") < 0.7 * error("marginal"));
  CHECK(error("gaussian") < 0.7 * error("marginal"));
  CHECK(error("marginal") < error("identity"));
  CHECK(folder.table("out/scores.csv").size() == 1 + 12 * 4);

  const auto same = [](double a, double b) { return plane_point{a, b}; };
  const outcome unchanged = on_clouds(folder, "validate", cloud_rows(same), "--folds 3 --degree 3");
  CHECK_THAT(unchanged.messages, mentions("the model of no change") && !mentions("Its error is"));
}

TEST_CASE("--scaling common finds the map that is optimal in the coordinates' shared unit") {
  // The map is symmetric as it stands, and far from it once the coordinates are scaled apart.
  const auto stretch = [](double a, double b) { return plane_point{3 * a + b, a + 0.5 * b}; };
  const scratch_folder folder;
  const std::string rows = cloud_rows(stretch);
  const auto error_at_point = [&](const std::string& scaling) {
    REQUIRE(on_clouds(folder, "fit", rows, short_chains + scaling).status != 2);
    REQUIRE(apply_to_points(folder, "a,b\n0,1\n", "--values a --values b").status != 2);
    const auto row = folder.table("applied/applied.csv").at(1);
    return std::hypot(std::stod(row[2]) - 1, std::stod(row[5]) - 0.5);
  };
  CHECK(error_at_point(" --scaling common") < 0.2);
  const auto summary = nlohmann::json::parse(folder.read("out/summary.json"));
  CHECK(summary["response_scales"][0] == summary["response_scales"][1]);
  CHECK_THAT(folder.read("out/report.html"), !mentions("standard deviation"));

  CHECK_THAT(on_clouds(folder, "validate", rows, "--folds 3 --degree 3 --scaling common").messages,
             mentions("widest coordinate"));
  CHECK_THAT(
      run(fmt::format("fit {} --unit id --pair role x y --values a --scaling common --out {}",
                      folder / "clouds.csv", folder / "line"))
          .messages,
      mentions("--scaling applies only to points"));
}

TEST_CASE("bad clouds and options that make no sense for them are refused by their cause") {
  const scratch_folder folder;
  const std::string good = cloud_rows(shear, 6);
  const auto flat = [](double a, double /*b*/) { return plane_point{a, 3}; };
  std::string too_many;
  for (int k = 0; k < 11; ++k) too_many += fmt::format(" --values c{}", k);
  for (const auto& [command, rows, options, error] : std::vector<std::array<std::string, 4>>{
           {"fit", good + "0,x,1,-9999\n", "",
            "line 482, column \"b\": in \"0\" (x), -9999 is far"},
           {"fit", cloud_rows(flat, 6), "", "column \"b\": in \"0\" (y), the coordinate is 3"},
           {"fit", good + "0,x,1,high\n", "", "line 482, column \"b\""},
           {"fit", good + "0,x,,high\n", "", "line 482, column \"b\""},
           {"fit", good, too_many, "13 columns, past the limit of 12"},
           {"fit", good, "--values A", "named twice"},
           {"fit", cloud_rows(shear, 3), "", "5 independent pairs"},
           {"fit", good, "--by role", "--by does not apply to points"},
           {"fit", good, "--model auto", "--model does not apply to points"},
           {"fit", good, "--levels a", "--levels does not apply to points"},
           {"validate", good, "--draws 50", "runs no chains"},
           {"validate", cloud_rows(shear, 1), "", "--unit"},
           {"effects", good, "--covariate id", "only fit, validate and apply"},
           {"correct", good, "", "only fit, validate and apply"}}) {
    const outcome refused = on_clouds(folder, command, rows, options);
    CHECK(refused.status == 2);
    CHECK_THAT(refused.messages, mentions(error));
    CHECK_FALSE(std::filesystem::exists(folder / "out"));
  }
  CHECK_THROWS_WITH(read_text("a,b,c\n1,2,3\n", {.values = {"a", "b"}, .response_values = {"c"}}),
                    mentions("differ in dimension"));
  CHECK_THROWS_WITH(
      read_text("r,a,b\nx,1,\ny,2,\n", {.pair = {"r", "x", "y"}, .values = {"a", "b"}}),
      mentions("line 2, column \"b\""));
}

TEST_CASE("a saved map of clouds opens whole, and not at all if it is damaged") {
  const scratch_folder folder;
  REQUIRE(on_clouds(folder, "fit", cloud_rows(shear, 6), "--draws 10 --degree 5").status == 3);
  const std::string text = folder.read("out/model.json");
  const auto loaded = [](const std::string& file) {
    std::istringstream in(file);
    return monge::load_cloud_model(in);
  };
  const monge::saved_cloud_model saved = loaded(text);
  std::ostringstream again;
  save_model(again, saved);
  CHECK((again.str() == text));

  // map.csv was written from the posterior before it was saved.
  const auto row = folder.table("out/map.csv").at(50);
  const auto bands = saved.fitted.band(Eigen::MatrixXd{{std::stod(row[0]), std::stod(row[1])}});
  CHECK_THAT(bands.mean(0, 0), WithinRel(std::stod(row[2]), 1e-12));
  CHECK_THAT(bands.upper(0, 1), WithinRel(std::stod(row[7]), 1e-12));

  for (const auto& [path, value, error] :
       std::vector<std::array<std::string, 3>>{{"/mean/0", "0.125", "checksum"},
                                               {"/mean", "[1]", "mean"},
                                               {"/covariance/1", "[1]", "covariance"},
                                               {"/covariate", "[\"a\"]", "covariate"},
                                               {"/freedom", "0", "freedom"},
                                               {"/inclusion/0", "2", "inclusion"},
                                               {"/radii", "[]", "landmarks"},
                                               {"/space/before/scale/0", "1e-320", "scale"},
                                               {"/space/after/scale/0", "-1", "scale"},
                                               {"/space/directions/0", "[0,0]", "directions"},
                                               {"/space/ridges/0/degree", "1e9", "degree"},
                                               {"/kind", "\"map\"", "not a map of points"}}) {
    nlohmann::json file = nlohmann::json::parse(text);
    file.at(nlohmann::json::json_pointer(path)) = nlohmann::json::parse(value);
    CHECK_THROWS_WITH(loaded(file.dump()), mentions(error));
  }
  CHECK_THROWS_WITH(loaded(text.substr(0, text.size() / 2)), mentions("not valid JSON"));
}

}  // namespace
}  // namespace program_test
