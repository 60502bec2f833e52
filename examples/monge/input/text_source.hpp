// From a file to blocks of whole lines.
#pragma once

#include <unicode/ucnv.h>

#include <cstddef>
#include <iosfwd>
#include <memory>
#include <string>

#include "input/files.hpp"

namespace monge::program {

/// Unpacks a file if it is in gzip's format, and decodes it by its byte-order mark, or else by the
/// named encoding, or else as UTF-8. Memory is that of one block, whatever the file's length.
class text_source {
 public:
  static constexpr std::size_t block_bytes = 1 << 16;

  text_source(const input_file& file, std::istream& standard_input, const std::string& encoding);
  ~text_source();

  /// Some more UTF-8 lines, each of which ends in '\n', or none at the end of the file.
  [[nodiscard]] std::string next();

  /// The lines handed out so far.
  [[nodiscard]] std::size_t lines() const { return lines_; }

 private:
  void append_bytes(std::string& to, std::size_t count);
  void append_text(std::string& to);
  void decode(std::string& text, std::size_t from);
  void unify_line_ends(std::string& text, std::size_t from);

  std::unique_ptr<std::istream> opened_;
  std::unique_ptr<std::istream> unpacked_;
  std::istream* stream_;
  std::string name_;
  std::string undecoded_;     ///< The first bytes, read to look for a byte-order mark.
  std::string partial_line_;  ///< What followed the last block's last line.
  std::size_t lines_ = 0;
  std::size_t bytes_ = 0;
  bool after_carriage_return_ = false;
  icu::LocalUConverterPointer converter_;  ///< Null where the bytes are UTF-8 already.
};

}  // namespace monge::program
