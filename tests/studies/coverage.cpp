// How often the default bands hold the true map. Usage: coverage [DATA_SETS [DESIGN]]
#include "designs.hpp"

#include <cstdio>
#include <cstdlib>
#include <string>

int main(int argc, char** argv) {
  const monge::index_t repeats = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 200;
  const auto row = [&](const designs::design& design, monge::index_t pairs, monge::index_t draws) {
    if (argc > 2 && std::string(argv[2]) != (draws > 0 ? "samples" : design.name)) return;
    const designs::coverage found = designs::measure(design, pairs, draws, repeats);
    monge::index_t worst = 0;
    const double least = found.pointwise.minCoeff(&worst);
    std::printf("| %s | %td | %td | %.3f | %.3f at %.2f | %.3f | %.4f | %.4f | %.3f |\n",
                design.name.c_str(), pairs, draws, found.pointwise.mean(), least,
                0.05 * double(worst + 1), found.simultaneous, found.width, found.error,
                found.converged);
    static_cast<void>(std::fflush(stdout));
  };
  std::puts(
      "| Design | Pairs | Draws | Mean coverage | Worst x | Simultaneous | Width | Error | "
      "Converged |");
  const auto all = designs::all();
  for (const designs::design& design : all) {
    for (const monge::index_t pairs : {20, 100}) row(design, pairs, 0);
  }
  for (const monge::index_t draws : {20, 200, 2000}) row(all.front(), 200, draws);
  for (const monge::index_t draws : {20, 200}) row(all[1], 200, draws);
}
