#include "debugger/nan/stores/tool_images.hpp"

#include "base/embed.hpp"

EMBED_FILE(warpsight_stores_library, LIBRARY_FILE);
EMBED_FILE(warpsight_stores_patch, PATCH_FILE);

namespace warpsight::nan {

std::string_view tool_library() { return {warpsight_stores_library_start, warpsight_stores_library_end}; }
std::string_view tool_patch() { return {warpsight_stores_patch_start, warpsight_stores_patch_end}; }

}  // namespace warpsight::nan
