#include "input/text_source.hpp"

#include <unicode/unistr.h>
#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filtering_stream.hpp>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <fstream>
#include <string_view>
#include <system_error>
#include <utility>

#include "errors.hpp"
#include "input/text.hpp"
#include "limits.hpp"

namespace monge::program {
namespace {

std::size_t count_lines(std::string_view text) {
  return static_cast<std::size_t>(std::count(text.begin(), text.end(), '\n'));
}

}  // namespace

text_source::text_source(const input_file& file, std::istream& standard_input,
                         const std::string& encoding)
    : stream_(&standard_input), name_(file.name) {
  if (file.path != "-") {
    opened_ = std::make_unique<std::ifstream>(file.path, std::ios::binary);
    if (!*opened_) refuse("{}: {}", name_, std::generic_category().message(errno));
    stream_ = opened_.get();
  }
  if (stream_->peek() == boost::iostreams::gzip::magic::id1) {
    auto chain = std::make_unique<boost::iostreams::filtering_istream>();
    chain->push(boost::iostreams::gzip_decompressor());
    chain->push(*stream_);
    unpacked_ = std::move(chain);
    stream_ = unpacked_.get();
  }

  append_bytes(undecoded_, 5);
  UErrorCode status = U_ZERO_ERROR;
  std::int32_t mark_length = 0;
  const char* marked = ucnv_detectUnicodeSignature(
      undecoded_.data(), static_cast<std::int32_t>(undecoded_.size()), &mark_length, &status);
  undecoded_.erase(0, static_cast<std::size_t>(mark_length));
  const std::string chosen = marked == nullptr ? encoding : marked;
  if (chosen.empty() || ucnv_compareNames(chosen.c_str(), "UTF-8") == 0) return;

  converter_.adoptInstead(ucnv_open(chosen.c_str(), &status));

  ucnv_setToUCallBack(converter_.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                      &status);
  if (U_FAILURE(status) != 0) {
    refuse("--encoding {} is not known; examples are windows-1252, latin1, utf-16le and shift_jis",
           quote(chosen));
  }
}

text_source::~text_source() = default;

std::string text_source::next() {
  std::string text = std::exchange(partial_line_, {});
  while (stream_->good() || !undecoded_.empty()) {
    const std::size_t from = text.size();
    append_text(text);
    const std::size_t last = std::string_view(text).substr(from).rfind('\n');
    if (last != std::string::npos) {
      partial_line_ = text.substr(from + last + 1);
      text.resize(from + last + 1);
      break;
    }
    if (text.size() > limits::row_bytes) {
      refuse("{}, line {}: longer than the limit of {} bytes", name_, lines_ + 1,
             limits::row_bytes);
    }
  }
  if (!text.empty() && text.back() != '\n') text += '\n';
  lines_ += count_lines(text);
  if (lines_ > limits::lines) refuse("{}: past the limit of {} lines", name_, limits::lines);
  return text;
}

void text_source::append_bytes(std::string& to, std::size_t count) {
  const std::size_t from = to.size();
  to.resize(from + count);
  stream_->read(to.data() + from, static_cast<std::streamsize>(count));
  if (stream_->bad()) {
    refuse("{}: {}", name_,
           unpacked_ ? "the gzip data are damaged or cut short" : "cannot be read");
  }
  to.resize(from + static_cast<std::size_t>(stream_->gcount()));
  bytes_ += to.size() - from;
  if (bytes_ > limits::file_bytes) {
    refuse("{}: larger than the limit of {} bytes", name_, limits::file_bytes);
  }
}

void text_source::append_text(std::string& to) {
  const std::size_t from = to.size();
  to += std::exchange(undecoded_, {});
  append_bytes(to, block_bytes);
  if (converter_.isValid() != 0) decode(to, from);
  unify_line_ends(to, from);
}

/// Replaces the bytes at and after `from` by their UTF-8.
void text_source::decode(std::string& text, std::size_t from) {
  // Room for two code points from each byte.
  std::u16string units(4 * (text.size() - from + 4), 0);
  const char* source = text.data() + from;
  char16_t* target = units.data();
  UErrorCode status = U_ZERO_ERROR;
  ucnv_toUnicode(converter_.getAlias(), &target, units.data() + units.size(), &source,
                 text.data() + text.size(), nullptr, /*flush=*/static_cast<UBool>(!stream_->good()),
                 &status);
  text.resize(from);
  icu::UnicodeString(units.data(), static_cast<std::int32_t>(target - units.data()))
      .toUTF8String(text);
  if (U_FAILURE(status) != 0) {
    refuse("{}, line {}: the bytes are not text in the expected encoding; see --encoding", name_,
           lines_ + count_lines(text) + 1);
  }
}

/// Turns "\r\n" and "\r" into "\n", at and after `from`.
void text_source::unify_line_ends(std::string& text, std::size_t from) {
  if (!after_carriage_return_ && text.find('\r', from) == std::string::npos) return;
  char* kept = text.data() + from;
  bool after_return = after_carriage_return_;
  for (const char c : std::string_view(text).substr(from)) {
    *kept = c == '\r' ? '\n' : c;
    kept += c == '\n' && after_return ? 0 : 1;
    after_return = c == '\r';
  }
  after_carriage_return_ = after_return;
  text.resize(static_cast<std::size_t>(kept - text.data()));
}

}  // namespace monge::program
