#include "base/version.hpp"

namespace warpsight {

std::string_view version() { return WARPSIGHT_VERSION; }

}  // namespace warpsight
