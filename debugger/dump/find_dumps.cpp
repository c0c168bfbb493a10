#include "debugger/dump/find_dumps.hpp"

#include <fmt/format.h>
#include <cstring>

#include <algorithm>

#include "base/folder_search.hpp"
#include "debugger/dump/dump.hpp"

namespace warpsight {
namespace {

bool is_named_as_dump(Path path) {
  if (path.extension() == ".gz" || path.extension() == ".xz" || path.extension() == ".zst") path.replace_extension();
  return path.extension() == ".core" || path.extension() == ".nvcudmp" || path.extension() == ".cudacore" ||
         path.extension() == evidence_extension;
}

}  // namespace

FoundDumps find_dumps(const Path& folder) {
  FoundDumps found;
  const auto listing = search_folder(folder);
  for (const auto& file : listing.files) {
    std::error_code broken;
    const bool exists = std::filesystem::exists(file, broken);
    if (is_dump(file) || (is_named_as_dump(file) && (!exists || is_regular_file(file, broken))))
      found.dumps.push_back(file);
  }
  for (const auto& [path, cause] : listing.unreadable) {
    found.problems.emplace_back(path, fmt::format("{}: {}", path.string(), cause));
  }
  std::ranges::sort(found.dumps, [](const Path& a, const Path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  if (found.dumps.empty() && found.problems.empty()) {
    found.problems.emplace_back(folder, fmt::format("{}: there is no GPU core dump in this folder.", folder.string()));
  }
  return found;
}

}  // namespace warpsight
