#pragma once

// Values as people read them.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>

namespace clcnn {

inline std::string percent_text(double fraction) {
  return std::isnan(fraction) ? "-" : fmt::format("{:.2f}%", 100 * fraction);
}

// Names come from anywhere, and must neither break a line nor steer the terminal.
inline std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, '?');
  return text;
}

}  // namespace clcnn
