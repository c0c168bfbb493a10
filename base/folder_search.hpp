#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/files.hpp"

namespace warpsight {

struct FolderSearch {
  std::vector<Path> files;                               // Everything but folders, with links that lead nowhere.
  std::vector<std::pair<Path, std::string>> unreadable;  // Folders, each with the cause.
};

// Lists a folder and those in it, following links. What several paths lead to is listed once, under the path with the
// fewest links, so a link to the latest run doubles nothing and a circle of links ends.
FolderSearch search_folder(const Path& folder);

}  // namespace warpsight
