// Text and colours for pictures.
#ifndef NSNT_CORE_EXPORT_SVG_TEXT_H_
#define NSNT_CORE_EXPORT_SVG_TEXT_H_

#include <array>
#include <string>

namespace nsnt::svg {

inline constexpr std::array kClassColors = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                            "#56b4e9", "#d55e00", "#f0e442", "#555555"};

struct Label {
  std::string full;   // Escaped, as is `shown`.
  std::string shown;  // Cut short where it is long.
  int width = 0;      // In pixels.
};

// `longest` is in characters.
Label MakeLabel(const std::string& text, int longest = 64);

// A <text> element, with the whole of a shortened label as its tooltip.
std::string Text(int x, int middle, const Label& label, const char* attributes = "");

}  // namespace nsnt::svg

#endif  // NSNT_CORE_EXPORT_SVG_TEXT_H_
