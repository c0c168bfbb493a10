#include "ui_tty/console/screen/glyphs.hpp"

#include <string_view>

namespace warpsight::console {

char32_t glyph_for(char32_t glyph, Repertoire repertoire) {
  static constexpr std::u32string_view drawn = U"─│╭╮╰╯┬┴├┤┃▌●○▶▷▸▾…·■↑↓←→×░▒▓█";
  static constexpr std::u32string_view in_console_font = U"─│┌┐└┘┬┴├┤█│*o>>+-~·■↑↓←→x░▒▓█";
  static constexpr std::u32string_view in_ascii = U"-|++++++++#|*o>>+-~.=^v<>x:=%#";
  static_assert(drawn.size() == in_console_font.size() && drawn.size() == in_ascii.size());

  if (glyph < 0x80 || repertoire == Repertoire::unicode) return glyph;
  const auto at = drawn.find(glyph);
  if (repertoire == Repertoire::ascii) return at == std::u32string_view::npos ? U'?' : in_ascii[at];
  return at == std::u32string_view::npos ? glyph : in_console_font[at];
}

}  // namespace warpsight::console
