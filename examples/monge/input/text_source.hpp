// From a file to lines of UTF-8.
#pragma once

#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filtering_stream.hpp>

#include <fstream>
#include <utility>

#include "input/files.hpp"
#include "limits.hpp"

namespace monge::program {

/// Unpacks a file if it is in gzip's format, and decodes it by its byte-order mark, or else by the
/// named encoding, or else as UTF-8. Memory is that of one block, whatever the file's length.
class text_source {
 public:
  static constexpr std::size_t block_bytes = 1 << 16;

  text_source(const input_file& file, std::istream& standard_input, const std::string& encoding)
      : name_(file.name) {
    if (file.path != "-") opened_.open(file.path, std::ios::binary);
    if (!opened_) refuse("{}: {}", name_, std::generic_category().message(errno));
    std::error_code error;  // A pipe has no size.
    if (const auto size = std::filesystem::file_size(file.path, error); !error) check_size(size);
    std::istream& bytes = file.path == "-" ? standard_input : opened_;
    if (bytes.peek() == boost::iostreams::gzip::magic::id1) {
      stream_.push(boost::iostreams::gzip_decompressor());
    }
    stream_.push(bytes, block_bytes);
    read_block();

    UErrorCode status = U_ZERO_ERROR;
    std::int32_t mark_length = 0;
    const char* marked = ucnv_detectUnicodeSignature(block_.data(), std::int32_t(block_.size()),
                                                     &mark_length, &status);
    block_.erase(0, static_cast<std::size_t>(mark_length));
    const std::string chosen = marked == nullptr ? encoding : marked;
    if (!chosen.empty() && ucnv_compareNames(chosen.c_str(), "UTF-8") != 0) {
      converter_.adoptInstead(ucnv_open(chosen.c_str(), &status));
      ucnv_setToUCallBack(converter_.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                          &status);
    }
    if (U_FAILURE(status) != 0) {
      refuse(
          "--encoding {} is not known; examples are windows-1252, latin1, utf-16le and shift_jis",
          quote(chosen));
    }
    decode_block();
  }

  /// Appends the next line, with '\n' for any kind of line end. False at the end of the file.
  bool append_line(std::string& to) {
    const std::size_t start = to.size();
    for (bool has_ended = false; !has_ended && has_text();) {
      if (std::exchange(after_return_, false) && rest_[0] == '\n') rest_.remove_prefix(1);
      const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
      const std::size_t size = std::find_if(rest_.begin(), rest_.end(), ends_line) - rest_.begin();
      has_ended = size < rest_.size();
      after_return_ = has_ended && rest_[size] == '\r';
      to += rest_.substr(0, size);
      rest_.remove_prefix(has_ended ? size + 1 : size);
      if (to.size() - start > limits::row_bytes) {
        refuse("{}, line {}: longer than the limit of {} bytes", name_, lines_ + 1,
               limits::row_bytes);
      }
      if (has_ended) to += '\n';
    }
    if (to.size() == start) return false;
    if (to.back() != '\n') to += '\n';
    if (++lines_ > limits::lines) refuse("{}: past the limit of {} lines", name_, limits::lines);
    return true;
  }

 private:
  bool has_text() {
    while (rest_.empty() && stream_.good()) {
      read_block();
      decode_block();
    }
    return !rest_.empty();
  }

  void check_size(std::uintmax_t bytes) const {
    if (bytes <= limits::file_bytes) return;
    refuse("{}: larger than the limit of {} bytes", name_, limits::file_bytes);
  }

  void read_block() {
    block_.resize(block_bytes);
    if (stream_.read(block_.data(), block_bytes).bad()) {
      refuse("{}: {}", name_,
             stream_.size() > 1 ? "the gzip data are damaged or cut short" : "cannot be read");
    }
    block_.resize(static_cast<std::size_t>(stream_.gcount()));
    check_size(bytes_ += block_.size());
  }

  void decode_block() {
    if (converter_.isValid() != 0) {
      std::u16string units(4 * (block_.size() + 4), 0);  // Room for two code points from each byte.
      const char* source = block_.data();
      char16_t* target = units.data();
      UErrorCode status = U_ZERO_ERROR;
      ucnv_toUnicode(converter_.getAlias(), &target, units.data() + units.size(), &source,
                     source + block_.size(), nullptr, /*flush=*/UBool(!stream_.good()), &status);
      block_.clear();
      icu::UnicodeString(units.data(), std::int32_t(target - units.data())).toUTF8String(block_);
      if (U_FAILURE(status) != 0) {
        refuse("{}, line {}: the bytes are not text in the expected encoding; see --encoding",
               name_, lines_ + std::count(block_.begin(), block_.end(), '\n') + 1);
      }
    }
    rest_ = block_;
  }

  std::string name_;
  std::ifstream opened_;
  boost::iostreams::filtering_istream stream_;
  icu::LocalUConverterPointer converter_;  ///< Null where the bytes are UTF-8 already.
  std::string block_;
  std::string_view rest_;  ///< What is left of the block.
  std::size_t lines_ = 0;
  std::size_t bytes_ = 0;
  bool after_return_ = false;
};

}  // namespace monge::program
