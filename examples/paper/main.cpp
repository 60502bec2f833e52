// Reruns the studies of Ng's paper and draws its figures as SVG.
// Usage: paper [FOLDER [MORTALITY.csv]]
#include <fmt/format.h>

#include <exception>
#include <filesystem>

#include "contraction.hpp"
#include "mortality.hpp"
#include "simulations.hpp"

int main(int argc, char** argv) try {
  const std::filesystem::path folder = argc > 1 ? argv[1] : "out/paper";
  monge::paper::fitter fit_pairs;
  if (argc > 2) monge::paper::run_mortality(argv[2], fit_pairs, folder);
  fmt::print("{:<31}{:<24}{}\n{:<27}n  {:<24}{}\n", "", "The paper's rate", "Calibrated", "",
             "covers  width   error", "covers  width   error");
  for (const auto& study : monge::paper::scenarios()) run_scenario(study, fit_pairs, folder);
  run_contraction(fit_pairs, folder);
  fmt::print("The figures are in {}. Fits that did not converge: {}.\n", folder.string(),
             fit_pairs.unconverged);
  return fit_pairs.unconverged == 0 ? 0 : 3;
} catch (const std::exception& error) {
  fmt::print(stderr, "paper: {}\n", error.what());
  return 2;
}
