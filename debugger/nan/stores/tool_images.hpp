#pragma once

// What debugger/nan/tool builds. It is kept inside warpsight, to be written to whichever machine runs the job.

#include <string_view>

namespace warpsight::nan {

std::string_view tool_library();
std::string_view tool_patch();

}  // namespace warpsight::nan
