#pragma once

// Dumps, recordings and caches hold users' data, so everything made here is for its owner only.

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace warpsight {

using Path = std::filesystem::path;

constexpr std::size_t default_file_limit = std::size_t{1} << 30;

// Fails with the path and the cause, and for a file larger than `limit`.
std::string read_file(const Path& path, std::size_t limit = default_file_limit);

// Writes all of `bytes`, or fails naming `what`.
void write_all(int descriptor, std::string_view bytes, std::string_view what);

// Replaces the file whole or not at all.
void write_file_atomically(const Path& path, std::string_view bytes);

// Our folders under XDG_CACHE_HOME and XDG_STATE_HOME, created on demand. Fails if they can't be.
Path cache_folder();
Path state_folder();

// Removed, with its contents, on destruction.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const Path& path() const { return path_; }
  Path operator/(const Path& name) const { return path_ / name; }

 private:
  Path path_;
};

}  // namespace warpsight
