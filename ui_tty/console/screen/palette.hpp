#pragma once

#include <array>

#include "ui_tty/console/screen/canvas.hpp"

namespace warpsight::console {

constexpr int ink_count = static_cast<int>(Ink::string) + 1;
constexpr int paper_count = static_cast<int>(Paper::fault) + 1;

// The terminal's colour numbers, in the order of Ink and of Paper. -1 is its default.
struct Palette {
  std::array<short, ink_count> on_plain;
  std::array<short, ink_count> on_paper;
  std::array<short, paper_count> papers;
};

// Mid-tones, which read on white and on black.
inline constexpr Palette many_colors{.on_plain = {-1, 244, 32, 35, 172, 196, 37, 134, 71},
                                     .on_paper = {255, 249, 117, 120, 221, 210, 123, 219, 157},
                                     .papers = {-1, 236, 239, 24, 88}};

// No yellow, which is lost on white, and no blue, which is lost on black.
inline constexpr Palette eight_colors{
    .on_plain = {-1, -1, 6, 2, 5, 1, 6, 5, 2}, .on_paper = {7, 7, 7, 7, 7, 7, 7, 7, 7}, .papers = {-1, 4, -1, 4, 1}};

}  // namespace warpsight::console
