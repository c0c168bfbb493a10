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

// Searches the folder and those in it, linked ones too, by content. Logs and other files are passed over. A file that
// is named as a dump is listed even if it is empty, damaged or unreadable, so that a rank which failed to write is
// reported.
FoundDumps find_dumps(const Path& folder);

}  // namespace warpsight
