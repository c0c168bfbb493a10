#pragma once

// Where the cubins and PTX of a local file lie. cuobjdump unpacks all of a library to extract one cubin, which takes
// seconds for PyTorch's, so we hand it a fatbin of just the entries that we want. NVIDIA doesn't document the format:
// this reads no more than sizes, and is used only where it agrees with cuobjdump's listing.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "debugger/binary/elf_image.hpp"
#include "debugger/inspect/inventory.hpp"

namespace warpsight {

struct FatbinEntry {
  CodeKind kind = CodeKind::sass;
  std::uint32_t architecture = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

// Up to that many bytes of a file, from that offset.
using RangeReader = std::function<std::string(std::uint64_t offset, std::size_t size)>;

// The entries of an ELF file's .nv_fatbin section, ordered as an inventory's units. Empty if they aren't as expected.
std::optional<std::vector<FatbinEntry>> fatbin_layout(const RangeReader& read, sass::FileRange section);
bool agrees_with(const std::vector<FatbinEntry>& layout, const Inventory& inventory);
std::string fatbin_of(const RangeReader& read, const std::vector<FatbinEntry>& entries);

}  // namespace warpsight
