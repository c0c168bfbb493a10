#include "debugger/inspect/fatbin_layout.hpp"

#include <algorithm>
#include <cstring>

namespace warpsight {
namespace {

struct FatbinHeader {
  static constexpr std::uint32_t expected_magic = 0xba55ed50;

  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t size;
};

struct EntryHeader {
  static constexpr std::uint16_t ptx = 1;
  static constexpr std::uint16_t cubin = 2;

  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t size;
  std::uint64_t unread;
  std::uint32_t code_version;
  std::uint32_t architecture;
};

constexpr std::uint64_t largest_entry = 1 << 30;

// Zeros where the file has ended.
template <class T>
T struct_at(const RangeReader& read, std::uint64_t offset) {
  T value{};
  const auto bytes = read(offset, sizeof value);
  if (bytes.size() == sizeof value) std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

}  // namespace

std::optional<std::vector<FatbinEntry>> fatbin_layout(const RangeReader& read, sass::FileRange section) {
  const auto end = section.offset + section.size;
  if (end < section.offset) return std::nullopt;
  std::vector<FatbinEntry> entries;
  for (auto at = section.offset; at < end;) {
    if (read(at, 1) == std::string(1, '\0')) {
      ++at;  // The linker's padding.
      continue;
    }
    const auto fatbin = struct_at<FatbinHeader>(read, at);
    at += sizeof fatbin;
    if (fatbin.magic != FatbinHeader::expected_magic || fatbin.header_size != sizeof fatbin || at > end ||
        fatbin.size > end - at) {
      return std::nullopt;
    }
    for (const auto fatbin_end = at + fatbin.size; at < fatbin_end;) {
      const auto entry = struct_at<EntryHeader>(read, at);
      const auto size = entry.header_size + entry.size;
      if (entry.header_size < sizeof entry || entry.size > largest_entry ||
          size > std::min(largest_entry, fatbin_end - at)) {
        return std::nullopt;
      }
      if (entry.kind == EntryHeader::ptx || entry.kind == EntryHeader::cubin) {
        entries.push_back(
            {entry.kind == EntryHeader::ptx ? CodeKind::ptx : CodeKind::sass, entry.architecture, at, size});
      }
      at += size;
    }
  }
  std::ranges::stable_sort(entries, {}, &FatbinEntry::kind);
  return entries;
}

bool agrees_with(const std::vector<FatbinEntry>& layout, const Inventory& inventory) {
  return std::ranges::equal(layout, inventory.units, [](const FatbinEntry& entry, const CodeUnit& unit) {
    return entry.kind == unit.kind && entry.architecture == unit.architecture.number;
  });
}

std::string fatbin_of(const RangeReader& read, const std::vector<FatbinEntry>& entries) {
  std::string bytes(sizeof(FatbinHeader), '\0');
  for (const auto& entry : entries) bytes += read(entry.offset, entry.size);
  const FatbinHeader header{FatbinHeader::expected_magic, 1, sizeof header, bytes.size() - sizeof header};
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

}  // namespace warpsight
