#include "commands/fitting.hpp"

#include <monge/regression/bootstrap.hpp>

#include <cmath>
#include <set>

#include "errors.hpp"
#include "input/text.hpp"
#include "output/provenance.hpp"

namespace monge::program {
namespace {

long_series<double> series_of(const variable& side) {
  return long_series(side.rows[0].values, side.rows[0].blocks);
}

/// The library makes these checks too, but cannot name the options.
void check_series(const data_set& data) {
  for (const variable* side : {&data.before, &data.after}) {
    const ordered_rows& rows = side->rows[0];
    if (std::ssize(rows.values) < min_series_length) {
      refuse(
          "the bands of one pair take {} values on each side, and {} has {}; give a rate, as in "
          "--learning-rate 1000, or tell the pairs apart with --unit",
          min_series_length, side->name, rows.values.size());
    }
    const std::set blocks(rows.blocks.begin(), rows.blocks.end());
    if (!blocks.empty() && std::ssize(blocks) < min_calibration_groups) {
      refuse(
          "the bands of one pair take {} blocks on each side, and {} has {}; leave out --block, "
          "or name shorter blocks",
          min_calibration_groups, side->name, blocks.size());
    }
  }
}

}  // namespace

void check_calibration(const data_set& data) {
  std::set<index_t> independent;
  for (std::size_t i = 0; i < data.units.size() && std::ssize(independent) < min_calibration_groups;
       ++i) {
    if (!data.weights.empty() && data.weights[i] == 0) continue;
    independent.insert(data.groups.empty() ? static_cast<index_t>(i) : data.groups[i]);
  }
  if (std::ssize(independent) >= min_calibration_groups) return;
  refuse(
      "choosing the learning rate from the data takes {} independent pairs, and the input has {}; "
      "give a rate, as in --learning-rate 1000{}",
      min_calibration_groups, count_of(independent.size(), data.groups.empty() ? "pair" : "group"),
      data.units.size() == 1 ? ", or tell the pairs apart with --unit" : "");
}

nlohmann::ordered_json posterior_json(const posterior_info& info, const model_settings& model) {
  return {{"converged", info.status == solver_status::converged},
          {"rhat_max", info.convergence.rhat_max},
          {"ess_min", info.convergence.ess_min},
          {"learning_rate", info.learning_rate.value_or(std::nan(""))},
          {"calibrated", info.calibrated},
          {"calibration", model.learning_rate ? "none" : model.calibration},
          {"chains", info.chains},
          {"thinning", info.thinning},
          {"inclusion_probabilities", std::vector(info.inclusion.begin(), info.inclusion.end())},
          {"seed", seed_json(model.seed)}};
}

void describe_series(const fit_command& command, data_set& data) {
  const std::string& block = command.input.block;
  if (!is_one_series(data) || command.model.learning_rate) {
    if (block.empty()) return;
    refuse(
        "--block sets the bands of one pair of samples, in place of --learning-rate; for several "
        "units that depend on each other, give --group");
  }
  check_series(data);
  const series_parts parts =
      split_series(series_of(data.before), series_of(data.after), command.model.seed);
  if (!block.empty()) {
    data.notes.push_back(
        fmt::format("There is one pair, so the map's bands come from {} parts of it, each of whole "
                    "blocks of {}.",
                    parts.count, quote(block)));
    return;
  }
  data.notes.push_back(fmt::format(
      "There is one pair, so the map's bands come from {} {}. If the rows belong to several units, "
      "name them with --unit.",
      parts.count, parts.sorted ? "parts of it" : "stretches of its rows"));
  if (parts.sorted) {
    data.notes.emplace_back(
        "The rows are sorted by value, so they were taken for independent draws. If they are a "
        "series "
        "in time, the bands may be too narrow: keep the order of time, or give --block.");
  }
  if (parts.dependent) {
    data.notes.emplace_back(
        "The series has a trend, or a memory that is long for its length, so the bands may be too "
        "narrow.");
  }
}

fit_options to_fit_options(const model_settings& model, int threads, const data_set& data,
                           console& messages) {
  fit_options options;
  options.degree = model.degree;
  if (model.basis == "bernstein") options.basis = basis_kind::bernstein;
  if (model.basis == "ispline") options.basis = basis_kind::ispline;
  if (model.basis == "even-ispline") options.basis = basis_kind::even_ispline;
  if (model.top == "pinned") options.top = top_end::pinned;
  options.domain = data.before.domain;
  options.response_domain = data.after.domain;
  options.weights = data.weights;
  options.groups = data.groups;
  options.levels = level_weights::trimmed(data.known_levels.lower, data.known_levels.upper);
  options.inclusion = model.inclusion;
  options.learning_rate = model.learning_rate;
  if (model.sampler == "paper") options.sampler = sampler_kind::paper;
  options.chains = model.chains;
  if (model.draws) options.draws = *model.draws;
  options.threads = threads;
  options.seed = model.seed;
  if (messages.shows_progress()) {
    options.progress = [&messages](const progress_report& report) {
      messages.progress(report.stage,
                        static_cast<double>(report.done) / static_cast<double>(report.total));
      return true;
    };
  }
  return options;
}

fit_options with_domains(const data_set& data, fit_options options) {
  fit_options whole = options;
  whole.levels = {};
  const auto space = visit_pairs(data, [&](const auto& before, const auto& after) {
    return make_space(builtin_basis<double>(1), before, after, whole);
  });
  options.domain = space.domain();
  options.response_domain = space.response_domain();
  return options;
}

map_posterior fit_map(const data_set& data, const fit_options& options,
                      std::string_view calibration) {
  if (options.learning_rate && calibration != "jackknife") {
    refuse("--calibration takes the place of --learning-rate; give only one of them");
  }
  if (calibration == "bootstrap" && (options.inclusion || options.sampler == sampler_kind::paper)) {
    refuse(
        "--calibration bootstrap has no prior and no sampler; leave out --inclusion and --sampler");
  }
  const bool is_series = is_one_series(data) && !options.learning_rate;
  if (!options.learning_rate) is_series ? check_series(data) : check_calibration(data);
  const fit_options whole = with_domains(data, options);
  const auto loss = visit_pairs(data, [&](const auto& before, const auto& after) {
    const auto basis = make_basis(before, after, whole);
    return is_series ? make_loss(basis, series_of(data.before), series_of(data.after), whole)
                     : make_loss(basis, before, after, whole);
  });
  if (calibration == "bootstrap") {
    return fit_loss_bootstrap(
        loss, {options.chains, options.draws, options.seed, options.threads, options.progress});
  }
  return calibration == "syring-martin"
             ? fit_syring_martin(loss, make_prior(options), options.for_posterior())
             : fit(loss, make_prior(options), options.for_posterior());
}

}  // namespace monge::program
