#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/files.hpp"

namespace warpsight {

struct FoundDumps {
  std::vector<Path> dumps;                             // rank2 before rank10.
  std::vector<std::pair<Path, std::string>> problems;  // Folders that can't be read, or the lack of any dump.
};

// Searches the folder and those in it, by content. Logs and other files are passed over, but not one that is named as a
// dump and is empty, damaged or unreadable: a rank that failed to write its dump is worth a word.
FoundDumps find_dumps(const Path& folder);

}  // namespace warpsight
