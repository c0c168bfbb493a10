#include "debugger/dump/find_dumps.hpp"

#include <fmt/format.h>
#include <cstring>

#include <algorithm>

#include "debugger/dump/dump.hpp"

namespace warpsight {
namespace {

bool is_named_as_dump(Path path) {
  if (path.extension() == ".gz" || path.extension() == ".xz" || path.extension() == ".zst") path.replace_extension();
  return path.extension() == ".core" || path.extension() == ".nvcudmp" || path.extension() == ".cudacore";
}

void search_folder(const Path& folder, FoundDumps& found) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    std::error_code gone;
    if (entry->is_directory(gone)) {
      // A link to a folder could lead in a circle.
      if (!entry->is_symlink(gone)) search_folder(entry->path(), found);
    } else if (is_dump(entry->path()) || (entry->is_regular_file(gone) && is_named_as_dump(entry->path()))) {
      found.dumps.push_back(entry->path());
    }
  }
  if (error) found.problems.emplace_back(folder, fmt::format("{}: {}", folder.string(), error.message()));
}

}  // namespace

FoundDumps find_dumps(const Path& folder) {
  FoundDumps found;
  search_folder(folder, found);
  std::ranges::sort(found.dumps, [](const Path& a, const Path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  if (found.dumps.empty() && found.problems.empty()) {
    found.problems.emplace_back(folder, fmt::format("{}: there is no GPU core dump in this folder.", folder.string()));
  }
  return found;
}

}  // namespace warpsight
