#include "input/table.hpp"

#include <monge/core/parallel.hpp>

#include <deque>
#include <future>
#include <optional>
#include <utility>

#include "errors.hpp"
#include "input/text.hpp"
#include "input/text_source.hpp"
#include "limits.hpp"

namespace monge::program {
namespace {

/// Enough of the file to hold the header and the row below it.
text_block read_start(text_source& source) {
  text_block start;
  while (source.lines() < limits::lines_above_header + 50 &&
         start.text.size() < limits::row_bytes) {
    const auto block = source.next();
    if (!block) break;
    start.text += block->text;
  }
  return start;
}

/// Parses blocks side by side, on two guesses: that each starts with a new row, and that the
/// decimal mark is the one known so far. Then checks the guesses in order, and parses a block again
/// where one was wrong.
class block_queue {
 public:
  block_queue(const table_header& header, const input_options& options)
      : header_(&header),
        options_(&options),
        mark_(options.decimal.value_or(header.separator == ';' ? decimal_mark::comma
                                                               : decimal_mark::point)) {}

  [[nodiscard]] std::size_t size() const { return jobs_.size(); }

  void push(text_block block, std::launch policy) {
    job& added = jobs_.emplace_back(job{std::move(block), {}});
    added.result =
        std::async(policy, [this, &text = added.block, mark = mark_, proven = is_proven()] {
          return parse_block(text, *header_, *options_, mark, proven);
        });
  }

  [[nodiscard]] batch pop() {
    batch parsed = jobs_.front().result.get();
    check(jobs_.front().block, parsed);
    jobs_.pop_front();
    return parsed;
  }

  void finish() const {
    if (!unfinished_.text.empty()) refuse_unfinished();
    // Between commas a point is a decimal point: that is what CSV means.
    const auto doubt = evidence_.unsettled(/*may_be_grouped=*/header_->separator != ',');
    if (!doubt) return;
    refuse(
        "{}: {} is ambiguous, as its mark may set off thousands or decimals; say which with "
        "--decimal point or --decimal comma",
        place(*doubt), quote(doubt->text));
  }

 private:
  struct job {
    text_block block;
    std::future<batch> result;  // Its destructor waits for the thread, which reads `block`.
  };

  [[nodiscard]] batch parse(const text_block& block) const {
    return parse_block(block, *header_, *options_, mark_, is_proven());
  }

  void check(text_block& block, batch& parsed) {
    if (!unfinished_.text.empty()) {
      block = {.text = unfinished_.text + block.text, .first_line = unfinished_.first_line};
      parsed = parse(block);
    } else if (parsed.mark != mark_) {
      parsed = parse(block);
    }
    if (parsed.evidence.against_mark && !is_proven() && !parsed.evidence.for_mark &&
        !evidence_.depends_on_mark()) {
      mark_ = other_mark(mark_);
      parsed = parse(block);
    }
    evidence_.merge(parsed.evidence);
    if (evidence_.against_mark) refuse_mark(*evidence_.against_mark);
    if (parsed.error) std::rethrow_exception(parsed.error);
    unfinished_ = std::move(parsed.unfinished);
    if (unfinished_.text.size() > limits::row_bytes) refuse_unfinished();
  }

  [[nodiscard]] bool is_proven() const { return options_->decimal || evidence_.for_mark; }

  [[nodiscard]] std::string place(const number_example& example) const {
    return header_->place(example.place.line, example.place.column);
  }

  [[noreturn]] void refuse_mark(const number_example& odd) const {
    const std::string_view its_mark = mark_ == decimal_mark::point ? "comma" : "point";
    std::string reason =
        fmt::format("the numbers above it were read otherwise; give --decimal {}", its_mark);
    if (options_->decimal) reason = "--decimal says otherwise";
    if (const auto& other = evidence_.for_mark) {
      reason = fmt::format("{} on line {} does not", quote(other->text), other->place.line);
    }
    refuse("{}: {} has a decimal {}, but {}", place(odd), quote(odd.text), its_mark, reason);
  }

  [[noreturn]] void refuse_unfinished() const {
    refuse("{}, line {}: a quotation mark is not closed", header_->file, unfinished_.first_line);
  }

  const table_header* header_;
  const input_options* options_;
  decimal_mark mark_;
  decimal_evidence evidence_;
  text_block unfinished_;
  std::deque<job> jobs_;
};

}  // namespace

std::size_t read_table(std::istream& stream, const std::string& name, const input_options& options,
                       std::size_t most_lines, const batch_sink& sink) {
  text_source source(stream, name, options.encoding, options.block_bytes);
  std::optional<text_block> block = read_start(source);
  const table_header header = take_header(*block, name, options);

  constexpr index_t most_threads = 8;  // More would wait for this one, which reads and collects.
  const auto threads = static_cast<std::size_t>(worker_count(most_threads, options.threads));
  block_queue queue(header, options);
  const auto collect = [&] { sink(header, queue.pop()); };
  // Most files are one block, for which no thread is started.
  for (bool in_place = true; block; block = source.next(), in_place = threads == 1) {
    if (source.lines() > most_lines) refuse("{}: past the limit of {} lines", name, limits::lines);
    queue.push(std::move(*block), in_place ? std::launch::deferred : std::launch::async);
    if (in_place || queue.size() > threads) collect();
  }
  while (queue.size() > 0) collect();
  queue.finish();
  return source.lines();
}

}  // namespace monge::program
