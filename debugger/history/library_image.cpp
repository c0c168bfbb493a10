#include "debugger/history/library_image.hpp"

__asm__(".pushsection .rodata\nwarpsight_library_start:\n.incbin \"" LIBRARY_FILE
        "\"\nwarpsight_library_end:\n.popsection");

extern "C" [[gnu::visibility("hidden")]] const char warpsight_library_start[], warpsight_library_end[];

namespace warpsight::history {

std::string_view library_image() { return {warpsight_library_start, warpsight_library_end}; }

}  // namespace warpsight::history
