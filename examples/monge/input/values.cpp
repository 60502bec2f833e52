// The measures whose rows hold values: samples, clouds of points and quantile tables.
#include <monge/measure/censoring.hpp>
#include <monge/measure/far_values.hpp>

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <utility>

#include "input/gather.hpp"

namespace monge::program {
namespace {

using sample_laws = std::vector<empirical_measure<double>>;

/// The values of one side of every unit.
class side_values {
 public:
  side_values(gathered_rows& rows, const input_options& options, std::size_t i, data_set& data)
      : rows_(rows),
        options_(options),
        side_(rows.sides[i]),
        data_(data),
        result_(variable_of(rows, i, data)),
        is_weighted_(side_.form == table_form::samples && !side_.mass.empty()) {
    for (unit_rows& unit : rows.units) series_.push_back(std::move(unit.sides[i]));
    if (is_weighted_) result_.counts.resize(series_.size());
  }

  /// Sets the measures. Returns whether quantile tables lack their tails.
  bool build() {
    sample_laws samples = screen();
    if (side_.form == table_form::samples) {
      if (!data_.after.name.empty()) find_censoring(samples);
      result_.measures = std::move(samples);
      if (series_.size() == 1 || options_.keeps_order) keep_rows();
      return false;
    }
    std::vector<piecewise_measure<double>> laws;
    laws.reserve(series_.size());
    for (const series& numbers : series_) laws.push_back(join_quantiles(numbers));
    result_.measures = std::move(laws);
    return any_of(series_, [](const series& numbers) {
      const auto [low, high] = std::minmax_element(numbers.masses.begin(), numbers.masses.end());
      return *low > 0 || *high < 1;
    });
  }

  /// Sets the clouds. Each coordinate in turn takes the place of the values, and is screened as
  /// they are.
  void build_clouds() {
    for (std::size_t k = 0; k < side_.columns.size(); ++k) {
      const auto exchange = [&] {
        for (series& numbers : series_) {
          if (k > 0) numbers.values.swap(numbers.further[k - 1]);
        }
      };
      coordinate_ = side_.columns[k];
      exchange();
      check_variation(screen());
      exchange();
    }
    result_.coordinates = side_.columns;
    for (series& numbers : series_) result_.clouds.push_back(cloud_of(std::exchange(numbers, {})));
  }

 private:
  /// Checks the values against the domain or, where none was given, against each other, and takes
  /// their logarithms if that was asked for.
  sample_laws screen() {
    for (const series& numbers : series_) check_range(numbers);
    sample_laws samples = screened_laws(/*in_logarithms=*/false);
    if (!options_.logarithmic) return samples;
    for (series& numbers : series_) {
      for (double& value : numbers.values) value = value > 0 ? std::log(value) : 0;
    }
    return screened_laws(/*in_logarithms=*/true);
  }

  /// Where value `i` stands.
  [[nodiscard]] std::string place_of(std::size_t i, const series& numbers) const {
    if (coordinate_.empty()) return rows_.place(numbers.lines[i], numbers);
    return fmt::format("{}, column {}: in {},", rows_.place(numbers.lines[i]), quote(coordinate_),
                       numbers.title);
  }

  void check_variation(const sample_laws& laws) const {
    interval<double> range{infinity, -infinity};
    for (std::size_t unit = 0; unit < laws.size(); ++unit) {
      if (!data_.weights.empty() && data_.weights[unit] == 0) continue;
      range = {std::min(range.lower, quantile(laws[unit], 0.0)),
               std::max(range.upper, quantile(laws[unit], 1.0))};
    }
    if (range.lower != range.upper) return;
    refuse(
        "{} the coordinate is {:.12g}, as it is in all the {}. A constant has no map; leave it out",
        place_of(0, series_[0]), options_.logarithmic ? std::exp(range.lower) : range.lower,
        side_.role == side_role::response ? "responses" : "covariates");
  }

  /// The points that have mass, in lexicographic order.
  [[nodiscard]] point_rows cloud_of(const series& numbers) const {
    const index_t dimension = std::ssize(numbers.further) + 1;
    matrix<double> table = matrix<double>::Ones(std::ssize(numbers.values), dimension + 1);
    const auto fill = [&](index_t k, const std::vector<double>& column) {
      std::copy(column.begin(), column.end(), table.col(k).begin());
    };
    for (index_t k = 0; k < dimension; ++k)
      fill(k, k == 0 ? numbers.values : numbers.further[k - 1]);
    fill(dimension, numbers.masses);
    std::vector<index_t> order;
    for (index_t i = 0; i < table.rows(); ++i) {
      if (table(i, dimension) > 0) order.push_back(i);
    }
    std::sort(order.begin(), order.end(), [&](index_t i, index_t j) {
      index_t k = 0;
      while (k < dimension && table(i, k) == table(j, k)) ++k;
      return table(i, k) < table(j, k);
    });
    const matrix<double> sorted = table(order, Eigen::indexing::all);
    return {sorted.leftCols(dimension), sorted.col(dimension)};
  }

  void check_range(const series& numbers) const {
    const auto [lower, upper] = side_.domain.value_or(std::array{-infinity, infinity});
    for (std::size_t i = 0; i < numbers.values.size(); ++i) {
      const double value = numbers.values[i];
      if (is_weighted_ && numbers.masses[i] == 0) continue;
      if (value < lower || value > upper) {
        refuse("{} {} is outside the given domain, {} to {}", place_of(i, numbers), value, lower,
               upper);
      }
      if (options_.logarithmic && value <= 0) {
        refuse(
            "{} {} has no logarithm; leave out --log, or name the value with --missing or "
            "--replace",
            place_of(i, numbers), value);
      }
    }
  }

  empirical_measure<double> law_of(std::size_t unit) {
    const series& numbers = series_[unit];
    if (!is_weighted_) return empirical_measure<double>(numbers.values);
    result_.counts[unit] = count_masses(numbers.masses, rows_.place(numbers.lines[0], numbers));
    // Equal values keep their order, so ordering by mass first makes sums round in one way only.
    std::vector<double> values;
    std::vector<double> masses;
    for (const index_t i : sorted_order(std::span(numbers.masses))) {
      values.push_back(numbers.values[i]);
      masses.push_back(numbers.masses[i]);
    }
    return {values, masses};
  }

  sample_laws screened_laws(bool in_logarithms) {
    sample_laws laws;
    laws.reserve(series_.size());
    for (std::size_t unit = 0; unit < series_.size(); ++unit) laws.push_back(law_of(unit));
    if (side_.domain) return laws;
    for (auto found = far_values(laws); !found.empty(); found = far_values(laws)) {
      for (const far_value<double>& stray : found) {
        leave_out_or_refuse(stray, in_logarithms ? fmt::format("{:.12g}", std::exp(stray.value))
                                                 : fmt::to_string(stray.value));
        laws[stray.law] = law_of(stray.law);
      }
    }
    return laws;
  }

  /// One far covariate says nothing of the map where the data are. Any other far value would move
  /// it, and so would a far coordinate, which sets the scale of its axis.
  void leave_out_or_refuse(const far_value<double>& stray, const std::string& value) {
    series& numbers = series_[stray.law];
    std::vector<double>& masses = numbers.masses;
    index_t i = 0;
    while (numbers.values[i] != stray.value || (is_weighted_ && masses[i] == 0)) ++i;
    const std::string place = place_of(i, numbers);

    // In a table of frequencies, one row may stand for many values.
    const bool is_one =
        stray.count == 1 &&
        (!is_weighted_ ||
         masses[i] <= negligible_share * std::accumulate(masses.begin(), masses.end(), 0.0));
    const bool is_response = side_.role == side_role::response;
    if (is_response || side_.form != table_form::samples || !is_one || numbers.values.size() == 1 ||
        has_points(options_)) {
      refuse(
          "{} {}{} is far from all the other values, and would decide the results. If it is a "
          "code or a slip, leave it out with --missing {}; if it is real, give a --domain {}that "
          "holds it",
          place, value, stray.count > 1 ? fmt::format(", which occurs {} times,", stray.count) : "",
          value, is_response ? "or --response-domain " : "");
    }
    data_.notes.push_back(
        fmt::format("At {} left out {}, which is far from all the other values. A --domain that "
                    "holds it keeps it.",
                    place, value));
    numbers.values.erase(numbers.values.begin() + i);
    numbers.lines.erase(numbers.lines.begin() + i);
    if (is_weighted_) masses.erase(masses.begin() + i);
    for (std::vector<index_t>* labels : {&numbers.blocks, &numbers.seasons}) {
      if (!labels->empty()) labels->erase(labels->begin() + i);
    }
  }

  /// A table of frequencies is written out as its draws, which without blocks have no order.
  void keep_rows() {
    const auto is_drawn = [](index_t count) { return count > 0 && count <= limits::counted_draws; };
    if (!std::all_of(result_.counts.begin(), result_.counts.end(), is_drawn)) return;
    const std::vector<index_t> blocks = rows_.blocks.places();
    const std::vector<index_t> seasons = rows_.seasons.places();
    for (const series& numbers : series_) {
      ordered_rows& kept = result_.rows.emplace_back();
      for (std::size_t i = 0; i < numbers.values.size(); ++i) {
        const auto copies = static_cast<std::size_t>(is_weighted_ ? numbers.masses[i] : 1);
        kept.values.insert(kept.values.end(), copies, numbers.values[i]);
        if (!blocks.empty())
          kept.blocks.insert(kept.blocks.end(), copies, blocks[numbers.blocks[i]]);
        if (!seasons.empty())
          kept.seasons.insert(kept.seasons.end(), copies, seasons[numbers.seasons[i]]);
      }
      if (is_weighted_ && blocks.empty() && seasons.empty()) sort_values(std::span(kept.values));
    }
  }

  /// Values that pile up at the top are censored, unless the user says that the domain ends there.
  /// At the bottom they are mostly real, like dry days, unless --replace put them there.
  void find_censoring(const sample_laws& laws) {
    for (const int sign : {-1, 1}) {
      const std::optional<censored_end> end = find_censored_end(laws, sign);
      if (!end) continue;
      const bool was_replaced = std::any_of(
          options_.replace.begin(), options_.replace.end(), [&](const replacement& each) {
            const double value = parse_plain(each.by);
            return (options_.logarithmic ? std::log(value) : value) == end->value;
          });
      const bool is_exact = sign < 0 || (result_.domain && result_.domain->upper == end->value);
      if (is_exact && !was_replaced) continue;
      interval<double>& known = data_.known_levels;
      if (sign < 0) known.lower = std::max(known.lower, end->share);
      if (sign > 0) known.upper = std::min(known.upper, 1 - end->share);
      data_.notes.push_back(fmt::format(
          "Up to {:.3g}% of a unit's {} is {:.12g}, which was taken to stand for that or {}{}.",
          100 * end->share, result_.name, options_.logarithmic ? std::exp(end->value) : end->value,
          sign < 0 ? "less" : "more",
          was_replaced ? "" : " (a --domain that ends there says that it is exact)"));
    }
  }

  [[nodiscard]] piecewise_measure<double> join_quantiles(const series& numbers) const {
    std::vector<double> levels;
    std::vector<double> values;
    line_number previous_line = 0;
    for (const index_t i : sorted_order(std::span(numbers.masses))) {
      const double level = numbers.masses[i];
      const double value = numbers.values[i];
      const auto place = [&] { return rows_.place(numbers.lines[i], numbers); };
      if (!(level >= 0 && level <= 1)) {
        refuse("{} the level {} is outside 0 to 1; write a percentage with its sign, as in 25%",
               place(), level);
      }
      if (!levels.empty() && level == levels.back()) {
        refuse("{} the level {} is a duplicate of the one at {}", place(), level,
               rows_.place(previous_line));
      }
      // Equal quantiles that were computed may differ in their last digits.
      if (!values.empty() && value < values.back() - 1e-12 * std::abs(value)) {
        refuse("{} the quantile falls from level {} to level {}", place(), levels.back(), level);
      }
      levels.push_back(level);
      values.push_back(values.empty() ? value : std::max(value, values.back()));
      previous_line = numbers.lines[i];
    }
    return quantile_table(levels, values);
  }

  const gathered_rows& rows_;
  const input_options& options_;
  const side& side_;
  data_set& data_;
  variable& result_;
  bool is_weighted_;
  std::vector<series> series_;
  std::string coordinate_;  ///< The column that is being screened, if the rows hold points.
};

}  // namespace

void build_from_values(gathered_rows& rows, const input_options& options, data_set& data) {
  bool lacks_tails = false;
  // The rows of all the sides are freed together. Otherwise one side's laws would be strewn over
  // the memory of another's rows, and none of that could be given back.
  std::deque<side_values> sides;
  for (std::size_t i = 0; i < rows.sides.size(); ++i) {
    side_values& values = sides.emplace_back(rows, options, i, data);
    if (has_points(options)) {
      values.build_clouds();
    } else {
      lacks_tails |= values.build();
    }
  }
  if (!lacks_tails) return;
  data.notes.emplace_back(
      "The levels do not reach from 0 to 1; the mass beyond the outermost quantiles lies on them.");
}

}  // namespace monge::program
