#pragma once

// GPU core dumps, read directly. A file may be plain or packed with gzip, xz or zstd, whatever its name. Every failure
// is an Error that starts with the path and names the cause.

#include <memory>
#include <optional>

#include "base/files.hpp"
#include "debugger/model/snapshot.hpp"

namespace warpsight {

// A dump that ends before its section table can still give a report, but cuda-gdb crashes on it.
enum class IfTruncated { refuse, recover };

// By the first bytes alone, so also true of a dump that is cut short. Never fails.
bool is_dump(const Path& path);

// Checks the structure, and reads the rest when asked. The path may be a pipe.
std::unique_ptr<Snapshot> open_dump(const Path& path, IfTruncated truncated = IfTruncated::refuse);

// The end of the unpacked file, which may go on past the ELF's own end. `dump` must be from open_dump().
std::string last_bytes_of_dump(Snapshot& dump, std::uint64_t count);

// Every cubin that was loaded, as it was before relocation where the dump has that.
std::vector<std::string> cubins_in_dump(const Path& path);

// A dump as cuda-gdb needs it: unpacked, and whole, since a truncated one crashes it.
class PlainDump {
 public:
  explicit PlainDump(const Path& path);

  // The file itself if it was plain, else a copy for its owner only that lasts as long as this object.
  const Path& path() const { return path_; }
  Snapshot& snapshot() const { return *snapshot_; }

 private:
  std::optional<TemporaryFolder> folder_;
  Path path_;
  std::unique_ptr<Snapshot> snapshot_;
};

}  // namespace warpsight
