#include "debugger/history/library_image.hpp"

#include "base/embed.hpp"

EMBED_FILE(warpsight_library, LIBRARY_FILE);

namespace warpsight::history {

std::string_view library_image() { return {warpsight_library_start, warpsight_library_end}; }

}  // namespace warpsight::history
