// Colours and the look of a mark.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace monge::plot {

struct color {
  std::uint32_t rgb = 0;
  bool operator==(const color&) const = default;
};

// Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
inline constexpr color blue{0x0072b2};
inline constexpr color orange{0xe69f00};
inline constexpr color green{0x009e73};
inline constexpr color vermilion{0xd55e00};
inline constexpr color purple{0xcc79a7};
inline constexpr color sky{0x56b4e9};
inline constexpr color yellow{0xf0e442};
inline constexpr color black{0x222222};
inline constexpr color gray{0x808080};

/// A colour for each of several unordered series. It repeats after eight.
[[nodiscard]] constexpr color palette(std::ptrdiff_t index) {
  constexpr std::array colors{blue, orange, green, vermilion, purple, sky, black, yellow};
  return colors[static_cast<std::size_t>(index) % colors.size()];
}

enum class stroke { solid, dashed };

/// Whatever is not given suits the kind of mark. Lengths are in pixels.
struct style {
  std::string label{};  ///< Marks with a label are listed in the legend.
  /// By default, the next of the palette for a labelled mark, and blue for another.
  std::optional<plot::color> color{};
  std::optional<double> width{};
  std::optional<stroke> dash{};
  std::optional<double> opacity{};
  double radius = 2.5;  ///< Of points.

  bool operator==(const style&) const = default;
};

}  // namespace monge::plot
