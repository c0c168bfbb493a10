#pragma once

#include "ui_tty/console/screen/canvas.hpp"

namespace warpsight::console {

// A character, or one of the keys below, which lie past the end of Unicode.
using Key = char32_t;

namespace keys {

constexpr Key control(char letter) { return letter & 0x1f; }

constexpr Key tab = U'\t';
constexpr Key enter = U'\r';
constexpr Key escape = 0x1b;
constexpr Key backspace = 0x7f;

constexpr Key up = 0x110000;
constexpr Key down = up + 1;
constexpr Key left = up + 2;
constexpr Key right = up + 3;
constexpr Key page_up = up + 4;
constexpr Key page_down = up + 5;
constexpr Key home = up + 6;
constexpr Key end = up + 7;
constexpr Key erase = up + 8;
constexpr Key back_tab = up + 9;
constexpr Key paste_start = up + 10;
constexpr Key paste_end = up + 11;
constexpr Key click = up + 12;
constexpr Key wheel_up = up + 13;
constexpr Key wheel_down = up + 14;
constexpr Key function(int number) { return up + 100 + number; }

constexpr bool is_text(Key key) { return key >= U' ' && key != backspace && key < up; }

}  // namespace keys

struct Input {
  Key key = 0;
  Point pointer;  // For a click or the wheel.
};

}  // namespace warpsight::console
