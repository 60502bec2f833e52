// The forms that a correction can take, and its options.
#pragma once

#include <monge/core/interval.hpp>
#include <monge/core/progress.hpp>
#include <monge/core/types.hpp>

#include <cstdint>
#include <optional>
#include <vector>

namespace monge {

/// A season has training data if both series have at least this many values in it.
inline constexpr index_t min_season_length = 3;
inline constexpr index_t max_seasons = 1000;
inline constexpr index_t max_correction_nodes = 10'000;

/// Whether a new value is corrected by its place among the training values, or by its rank among
/// the new ones. The first suits a sensor, and the second keeps the change that a model foresees.
enum class mapping_kind : std::uint8_t { value, rank };

/// How the model's own change is kept by rank, and how a mapping by value goes on past the data.
enum class adjustment_kind : std::uint8_t { difference, ratio };

/// Which data the quantiles of a season come from. Here a and b are the quantile functions of the
/// model and of the observations.
enum class season_use : std::uint8_t {
  own,               ///< The season alone.
  pooled,            ///< All seasons together.
  smooth_bias,       ///< a and b are averaged with those of the neighbouring seasons.
  smooth_change,     ///< By rank: the model's change is so averaged.
  smooth_throughout  ///< By rank: a, b and the change all are.
};

/// One way to correct a series. The default correction is a weighted mean of several.
struct correction_form {
  mapping_kind by = mapping_kind::value;
  adjustment_kind adjustment = adjustment_kind::difference;
  season_use seasons = season_use::own;
};

/// The options of `fit_correction`.
struct correction_options {
  /// The season of each value, such as its month, or none for a single season.
  std::vector<index_t> model_seasons{};
  std::vector<index_t> observed_seasons{};
  /// Whether seasons follow each other in the order of their labels, and the first the last.
  bool cyclic_seasons = true;
  /// Asks for that classical form alone, season by season. Default: a blend of all the forms.
  std::optional<mapping_kind> by{};
  /// Default: a ratio if there are dry days, and else a difference. A blend for other values that
  /// are never negative weighs both.
  std::optional<adjustment_kind> adjustment{};
  index_t nodes = 200;       ///< The number of quantiles that are matched.
  bool logarithmic = false;  ///< Whether the values are logarithms, whose 0 is no dry day or floor.
  std::optional<interval<double>> response_domain{};  ///< What a corrected value can be.
  std::uint64_t seed = 0;                             ///< Orders tied dry days.
  progress_callback progress{};
};

}  // namespace monge
