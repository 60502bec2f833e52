// monge simulate: the study of the paper's section 4, whose true map is known.
#include <monge/regression/simulate.hpp>

#include <string>
#include <utility>
#include <vector>

#include "commands/commands.hpp"
#include "input/data_set.hpp"
#include "output/csv.hpp"
#include "output/folder.hpp"

namespace monge::program {
namespace {

/// In the form that `fit` reads.
std::string pairs_table(const simulation<double>& study) {
  csv_writer csv{"id", "role", "lower", "upper", "mass"};
  const auto add = [&](std::size_t unit, std::string_view role,
                       const piecewise_measure<double>& law) {
    double below = 0;
    for (index_t i = 0; i < law.size(); below = law.level(i++)) {
      csv.integer(static_cast<std::int64_t>(unit) + 1).text(role);
      csv.number(law.lower(i)).number(law.upper(i)).number(law.level(i) - below).end_row();
    }
  };
  for (std::size_t unit = 0; unit < study.before.size(); ++unit) {
    add(unit, "x", study.before[unit]);
    add(unit, "y", study.after[unit]);
  }
  return std::move(csv).finish();
}

data_set to_data_set(std::vector<piecewise_measure<double>> before,
                     std::vector<piecewise_measure<double>> after) {
  data_set data;
  for (std::size_t unit = 0; unit < before.size(); ++unit) {
    data.units.push_back(std::to_string(unit + 1));
    data.rows += static_cast<std::size_t>(before[unit].size() + after[unit].size());
  }
  data.before = {"covariate", std::move(before), interval<double>{0, 1}};
  data.after = {"response", std::move(after), interval<double>{0, 1}};
  return data;
}

}  // namespace

exit_status run_simulate(const simulate_command& command, console& messages) {
  output_folder out(command.fit.out);
  simulation<double> study = simulate({.pairs = command.pairs,
                                       .inclusion = command.true_inclusion,
                                       .seed = command.fit.model.seed,
                                       .threads = command.fit.input.threads});
  out.add("pairs.csv", pairs_table(study));
  const data_set data = to_data_set(std::move(study.before), std::move(study.after));
  return publish_map(command.fit, data, out, messages, [&](double x) { return study.truth(x); });
}

}  // namespace monge::program
