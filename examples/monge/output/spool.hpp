// A result that may be too long to hold in memory.
#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

namespace monge::program {

/// Takes one piece of a text after another.
using text_sink = std::function<void(std::string_view)>;

/// Text in a file that has no name, so that nothing is left of it however the program ends.
class spool {
 public:
  /// The file is on the disk of `folder`, which must exist.
  explicit spool(const std::filesystem::path& folder);

  void append(std::string_view text);

  /// Hands over all the text. Nothing may be appended afterwards.
  void read(const text_sink& take) const;

 private:
  std::shared_ptr<std::FILE> file_;
};

using result_text = std::variant<std::string, spool>;

void read_result(const result_text& text, const text_sink& take);

}  // namespace monge::program
