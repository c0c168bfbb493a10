#pragma once

// Panes draw in Unicode. A terminal that has less gets stand-ins, which stay as distinct as the originals.

namespace warpsight::console {

enum class Repertoire {
  unicode,
  console_font,  // The Linux console's few hundred glyphs.
  ascii,
};

char32_t glyph_for(char32_t glyph, Repertoire repertoire);

}  // namespace warpsight::console
