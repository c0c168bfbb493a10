#include "base/folder_search.hpp"

#include <algorithm>
#include <deque>
#include <set>

namespace warpsight {

FolderSearch search_folder(const Path& folder) {
  FolderSearch found;
  std::set<Path> seen;
  // Links go to the back, and so wait for everything that can be reached without them.
  for (std::deque<Path> waiting{folder}; !waiting.empty();) {
    const Path path = std::move(waiting.front());
    waiting.pop_front();
    std::error_code error;
    const Path real = canonical(path, error);
    if (!error && !seen.insert(real).second) continue;
    if (!is_directory(path, error)) {
      found.files.push_back(path);
      continue;
    }
    std::vector<Path> links;
    for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
      std::error_code gone;
      entry->is_symlink(gone) ? links.push_back(entry->path()) : waiting.push_front(entry->path());
    }
    if (error) found.unreadable.emplace_back(path, error.message());
    std::ranges::sort(links);
    waiting.insert(waiting.end(), links.begin(), links.end());
  }
  return found;
}

}  // namespace warpsight
