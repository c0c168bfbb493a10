#pragma once

// Files that may lie on another machine, for readers that need a local one.

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "debugger/toolkit/machine.hpp"

namespace warpsight::remote {

// A local machine's file itself, or a temporary copy of a remote one. Fails with the cause.
class LocalCopy {
 public:
  // With `may_pack`, for readers that know gzip, the copy may be packed: dumps shrink tenfold and more.
  LocalCopy(Machine& machine, const std::string& path, bool may_pack = false);
  const Path& path() const { return path_; }

 private:
  std::optional<TemporaryFolder> folder_;
  Path path_;
};

// The regular files under a folder of that machine, sorted. Nothing if `path` is no folder.
std::optional<std::vector<std::string>> files_under(Machine& machine, const std::string& path);

}  // namespace warpsight::remote
