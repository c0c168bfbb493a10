#pragma once

#include <string>

#include "base/files.hpp"
#include "debugger/machine/machine.hpp"

namespace warpsight {

// `packed` leaves the copy packed with zstd or gzip, where the machine has one.
enum class Transfer { plain, packed };

// Copies a file of any size from the machine to here, whole or not at all, and for its owner only.
void fetch_file(Machine& machine, const std::string& from, const Path& to, Transfer transfer = Transfer::plain);

}  // namespace warpsight
