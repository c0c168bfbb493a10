#pragma once

#include <string>
#include <string_view>

namespace warpsight::sass {

// "wild_read(float*, float const*, long*)". A name that isn't mangled comes back as it is.
std::string demangle(std::string_view symbol);
// "wild_read": a demangled name less its return type and parameters.
std::string short_name(std::string_view demangled);

}  // namespace warpsight::sass
