#pragma once

#include <string_view>

namespace warpsight::history {

// The bytes of the library in agent/.
std::string_view library_image();

}  // namespace warpsight::history
