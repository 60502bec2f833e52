// Text for XML: escaping, measuring and shortening.
#pragma once

#include <boost/locale/utf.hpp>

#include <array>
#include <string>
#include <string_view>

namespace monge::plot {
namespace detail {

/// Takes the first character off non-empty UTF-8 `text`. Bytes that are not a character of XML 1.0
/// give U+FFFD, and control characters give a space.
inline std::string_view take_character(std::string_view& text) {
  namespace utf = boost::locale::utf;
  auto end = text.begin();
  const utf::code_point code = utf::utf_traits<char>::decode(end, text.end());
  const bool valid =
      code != utf::illegal && code != utf::incomplete && code != 0xfffe && code != 0xffff;
  const std::string_view character(text.begin(), valid ? end : text.begin() + 1);
  text.remove_prefix(character.size());
  if (!valid) return "\ufffd";
  return code < 0x20 || code == 0x7f ? " " : character;
}

/// The width in pixels, roughly and rather too large, in Helvetica or Arial.
[[nodiscard]] inline double text_width(std::string_view text, double font_size) {
  double width = 0;
  while (!text.empty()) {
    const std::string_view character = take_character(text);
    const char first = character.front();
    if (std::string_view(" !'(),-./:;I[]fijlrt|").find(first) != std::string_view::npos) {
      width += 0.32;
    } else if (static_cast<unsigned char>(first) >= 0xe3) {  // East Asian scripts and beyond.
      width += 1;
    } else if (std::string_view("%@MWmw").find(first) != std::string_view::npos) {
      width += 0.9;
    } else {
      width += first >= 'A' && first <= 'Z' ? 0.72 : 0.57;
    }
  }
  return width * font_size;
}

/// How much wider words may be in the font that stands in where those are missing.
inline constexpr double wide_font = 1.12;

/// `text`, cut short with an ellipsis if it is wider than `room`.
[[nodiscard]] inline std::string shorten(std::string_view text, double font_size, double room) {
  if (text_width(text, font_size) <= room) return std::string(text);
  std::string start;
  for (room -= font_size; !text.empty();) {
    const std::string_view character = take_character(text);
    room -= text_width(character, font_size);
    if (room < 0) break;
    start += character;
  }
  return start += "…";
}

}  // namespace detail

/// `text`, with an ellipsis for its middle if it is wider than about `letters` ordinary ones. Names
/// tend to differ at one end or the other.
[[nodiscard]] inline std::string shorten(std::string_view text, int letters) {
  const double room = 0.57 * letters;
  double width = detail::text_width(text, 1);
  if (width <= room) return std::string(text);
  const std::string start = detail::shorten(text, 1, 0.62 * room);
  while (!text.empty() && width > 0.38 * room)
    width -= detail::text_width(detail::take_character(text), 1);
  return start + std::string(text);
}

/// Any bytes as text that is safe in XML and HTML, between tags and in quoted attributes.
[[nodiscard]] inline std::string escape(std::string_view text) {
  constexpr std::string_view special = "&<>\"'";
  constexpr std::array<std::string_view, 5> entities{"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
  std::string escaped;
  while (!text.empty()) {
    const std::string_view character = detail::take_character(text);
    const std::size_t which = special.find(character.front());
    escaped += which == std::string_view::npos ? character : entities[which];
  }
  return escaped;
}

}  // namespace monge::plot
