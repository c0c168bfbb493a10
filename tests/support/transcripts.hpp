#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"

namespace warpsight::testing {

// The lines that cuda-gdb sent in one of tests/data/transcripts.
std::vector<std::string> received_lines(const Path& transcript);

}  // namespace warpsight::testing
