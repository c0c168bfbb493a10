#include "base/error.hpp"

#include <cerrno>
#include <cstring>

namespace warpsight {

void fail_with_errno(std::string_view what) { fail("{}: {}", what, std::strerror(errno)); }

}  // namespace warpsight
