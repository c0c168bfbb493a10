#pragma once

#include <string_view>

namespace warpsight {

std::string_view version();

}  // namespace warpsight
