#include "input/entry_store.hpp"

#include <algorithm>

namespace monge::program {

std::vector<entry> entry_store::series::entries() const {
  std::vector<entry> all(size_);
  for_each([next = all.data()](const entry& each) mutable { *next++ = each; });
  return all;
}

void entry_store::add(std::size_t number, const run_shape& shape, const double* numbers,
                      std::size_t lines_before) {
  shelf& to = shelves_[number % shelf_count];
  for (std::size_t done = 0; done < shape.size; done += longest_run) {
    const std::size_t size = std::min(shape.size - done, longest_run);
    const std::size_t words = size * shape.width;
    if (to.room <= words) {
      to.next = to.pages.emplace_back(std::make_unique_for_overwrite<word[]>(page_words)).get();
      to.room = page_words - 1;
    }
    word* at = to.next;
    *at++ = std::bit_cast<word>(heading{lines_before + shape.line + done * shape.step,
                                        number / shelf_count, size, shape.width, shape.step});
    for (std::size_t i = 0; i < words; ++i) *at++ = std::bit_cast<word>(*numbers++);
    *at = 0;
    to.next = at;
    to.room -= 1 + words;
    __builtin_prefetch(at + std::min<std::size_t>(to.room, 12), 1);  // For the next run.
  }
}

void entry_store::drain(std::size_t count,
                        const std::function<void(std::size_t, const series&)>& visit) {
  std::vector<series> grouped(count / shelf_count + 1);
  for (std::size_t first = 0; first < shelf_count; ++first) {
    for (const auto& page : shelves_[first].pages) {
      for (const word* at = page.get(); *at != 0;) {
        const auto run = std::bit_cast<heading>(*at);
        grouped[run.place].runs_.push_back(at);
        grouped[run.place].size_ += run.size;
        at += 1 + run.size * run.width;
      }
    }
    for (std::size_t number = first; number < count; number += shelf_count) {
      series& each = grouped[number / shelf_count];
      visit(number, each);
      each.runs_.clear();
      each.size_ = 0;
    }
    shelves_[first] = {};
  }
}

}  // namespace monge::program
