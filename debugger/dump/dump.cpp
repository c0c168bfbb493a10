#include "debugger/dump/dump.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/dump/dump_snapshot.hpp"
#include "debugger/dump/unpack.hpp"

namespace warpsight {
namespace {

// Several times the memory of the largest GPU.
constexpr std::uint64_t largest_unpacked_dump = std::uint64_t{1} << 40;

struct DumpInput {
  Descriptor descriptor;
  bool plain = false;  // A regular file, and not packed.
};

DumpInput open_input(const Path& path) {
  // Without O_NONBLOCK, opening a pipe that nobody writes to would never return.
  Descriptor descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  struct stat status{};
  if (!descriptor || fstat(descriptor.get(), &status) != 0) fail_with_errno(path.string());
  if (S_ISDIR(status.st_mode)) fail("{}: this is a folder, not a GPU core dump.", path.string());
  if (!S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode)) fail("{}: this is a device, not a file.", path.string());
  fcntl(descriptor.get(), F_SETFL, 0);
  std::array<char, 8> start{};
  const bool plain = S_ISREG(status.st_mode) && pread(descriptor.get(), start.data(), start.size(), 0) >= 0 &&
                     dump::packing_of({start.data(), start.size()}) == dump::Packing::none;
  return {std::move(descriptor), plain};
}

Descriptor create_private(const Path& path) {
  Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file) fail_with_errno(path.string());
  return file;
}

[[noreturn]] void fail_to_unpack() {
  fail("it can't be unpacked into the temporary folder: {}. Set TMPDIR to one with more room", std::strerror(errno));
}

// Most of a whole dump is zeros, so those are left as holes.
void write_sparsely(int output, std::string_view piece, std::uint64_t offset) {
  if (piece.front() == 0 && std::memcmp(piece.data(), piece.data() + 1, piece.size() - 1) == 0) return;
  while (!piece.empty()) {
    const auto written = pwrite(output, piece.data(), piece.size(), offset);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail_to_unpack();
    piece.remove_prefix(written);
    offset += written;
  }
}

void unpack_into(int input, int output, const Path& path) {
  std::uint64_t size = 0;
  std::string start;
  try {
    dump::unpack(input, [&](std::string_view piece) {
      if (size + piece.size() > largest_unpacked_dump) fail("it unpacks to over {}", byte_size(largest_unpacked_dump));
      write_sparsely(output, piece, size);
      size += piece.size();
      start += piece.substr(0, dump::elf_header_size - start.size());
      // A foreign file is refused by its start, however much follows.
      return start.size() < dump::elf_header_size || !dump::not_a_dump(start);
    });
    if (ftruncate(output, size) != 0) fail_to_unpack();
  } catch (const Error& error) {
    fail("{}: {}.", path.string(), error.what());
  }
}

std::unique_ptr<Snapshot> snapshot_of_file(Descriptor file, const Path& path,
                                           IfTruncated truncated = IfTruncated::refuse) {
  return std::make_unique<dump::DumpSnapshot>(dump::ElfFile(std::move(file), path.string(), truncated));
}

}  // namespace

bool is_dump(const Path& path) {
  std::error_code unreadable;
  if (!std::filesystem::is_regular_file(path, unreadable)) return false;
  std::string start;
  try {
    dump::unpack(open_input(path).descriptor.get(), [&](std::string_view piece) {
      start += piece.substr(0, dump::elf_header_size - start.size());
      return start.size() < dump::elf_header_size;
    });
  } catch (const Error&) {
    return false;
  }
  return !dump::not_a_dump(start);
}

std::unique_ptr<Snapshot> open_dump(const Path& path, IfTruncated truncated) {
  auto input = open_input(path);
  if (input.plain) return snapshot_of_file(std::move(input.descriptor), path, truncated);
  // The folder goes at once, so nothing is left behind however we end.
  auto copy = create_private(TemporaryFolder() / "gpu.core");
  unpack_into(input.descriptor.get(), copy.get(), path);
  return snapshot_of_file(std::move(copy), path, truncated);
}

std::string last_bytes_of_dump(Snapshot& dump, std::uint64_t count) {
  return dynamic_cast<dump::DumpSnapshot&>(dump).file().last_bytes(count);
}

std::vector<std::string> cubins_in_dump(const Path& path) {
  return dynamic_cast<dump::DumpSnapshot&>(*open_dump(path)).cubins();
}

PlainDump::PlainDump(const Path& path) : path_(path) {
  auto input = open_input(path);
  if (!input.plain) {
    path_ = folder_.emplace() / "gpu.core";
    auto copy = create_private(path_);
    unpack_into(input.descriptor.get(), copy.get(), path);
    input.descriptor = std::move(copy);
  }
  snapshot_ = snapshot_of_file(std::move(input.descriptor), path);
}

}  // namespace warpsight
