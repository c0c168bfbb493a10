#pragma once

#include <string>
#include <string_view>

namespace warpsight {

// A demangled function's name as a report shows it, without its return type and parameters. A long one loses its
// template arguments, except those that tell which operation it is:
// "at::native::vectorized_elementwise_kernel<MulFunctor, ...>".
std::string readable_name(std::string_view function);

// The name with no scope and no template arguments: "consumer_wait".
std::string unqualified_name(std::string_view function);

}  // namespace warpsight
