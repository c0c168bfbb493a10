#pragma once

#include <array>

#include "ui_tty/console/screen/canvas.hpp"

namespace warpsight::console {

constexpr int color_count = static_cast<int>(Color::string) + 1;
constexpr int background_count = static_cast<int>(Background::fault) + 1;

// The terminal's colour numbers, in the order of Color and of Background. -1 is its default.
struct Palette {
  std::array<short, color_count> on_plain;
  std::array<short, color_count> on_background;
  std::array<short, background_count> backgrounds;
};

// Mid-tones, which read on white and on black.
inline constexpr Palette many_colors{.on_plain = {-1, 244, 32, 35, 172, 196, 37, 134, 71},
                                     .on_background = {255, 249, 117, 120, 221, 210, 123, 219, 157},
                                     .backgrounds = {-1, 236, 239, 24, 88}};

// No yellow, which is lost on white, and no blue, which is lost on black.
inline constexpr Palette eight_colors{.on_plain = {-1, -1, 6, 2, 5, 1, 6, 5, 2},
                                      .on_background = {7, 7, 7, 7, 7, 7, 7, 7, 7},
                                      .backgrounds = {-1, 4, -1, 4, 1}};

}  // namespace warpsight::console
