#pragma once

// For the tests that run with every release of cuda-gdb.

#include <string>

#include "debugger/model/architecture.hpp"

namespace warpsight::testing {

bool cuda_gdb_is_before(Release release);

// The dumps' cubins are of ABI 8, which cuda-gdb 12.2 refuses and 12.4 warns of. For those, this gives them the header
// of ABI 7.
std::string for_this_cuda_gdb(std::string dump);

}  // namespace warpsight::testing
