#pragma once

// The header and the sections of a 64-bit ELF file, read with libelf: a cubin, or a host program that holds some.
// Dumps have a reader of their own, because one can have a million sections.

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "debugger/model/coordinates.hpp"

struct Elf;

namespace warpsight::sass {

struct ElfHeader {
  bool is_for_cuda = false;
  bool is_core = false;
  bool is_relocatable = false;  // An object that has yet to be linked.
  std::uint8_t abi_version = 0;
  std::uint32_t flags = 0;
  std::uint64_t section_table = 0;  // Its offset in the file.
  std::uint64_t section_table_bytes = 0;
};

// Empty unless these are the first bytes of a 64-bit, little-endian ELF file.
std::optional<ElfHeader> elf_header(std::string_view first_bytes);

struct Section {
  std::string_view name;
  std::uint32_t type = 0;
  Address address = 0;
  std::uint64_t offset = 0;  // In the file.
  std::uint64_t size = 0;
  std::uint32_t link = 0;
  std::uint32_t info = 0;
  std::string_view bytes;  // Empty for a section that takes no room in the file, or lies outside it.
};

// Views into `image`, by their index. Empty if the section table is missing or lies outside the image.
std::vector<Section> elf_sections(std::string_view image);

struct FileRange {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

// Where the section of that name lies in an open file, of which only the tables are read.
std::optional<FileRange> find_elf_section(int descriptor, std::string_view name);

// libelf's handle on an image, which must outlive it. Null if libelf refuses the image.
using ElfHandle = std::unique_ptr<Elf, int (*)(Elf*)>;
ElfHandle open_elf(std::string_view image);

}  // namespace warpsight::sass
