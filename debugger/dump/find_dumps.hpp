#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/files.hpp"

namespace warpsight {

// The ending of a file that `run` leaves in place of a dump, for processes that had no kernel to dump.
constexpr std::string_view evidence_extension = ".evidence";

struct FoundDumps {
  std::vector<Path> dumps;                             // rank2 before rank10.
  std::vector<std::pair<Path, std::string>> problems;  // Folders that can't be read, or the lack of any dump.
};

// Searches the folder and those in it, linked ones too, by content. Logs and other files are passed over. A file that
// is named as a dump is listed even if it is empty, damaged or unreadable, so that a rank which failed to write is
// reported.
FoundDumps find_dumps(const Path& folder);

}  // namespace warpsight
