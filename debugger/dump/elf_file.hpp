#pragma once

// A dump's sections, found by their place in its tree of tables.
//
// The file is read with pread, not mapped. A full GPU has 8,448 lane tables, 80 KiB apart: mapping would bring in the
// pages around each, most of the file, and would crash if the file shrank meanwhile.

#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.hpp"
#include "debugger/dump/dump.hpp"

namespace warpsight::dump {

constexpr std::size_t elf_header_size = 64;

// Why these first bytes are not those of a GPU core dump, with the cure. Empty if they are.
std::optional<std::string> not_a_dump(std::string_view first_bytes);

struct Section {
  std::uint32_t index = 0;
  std::uint32_t type = 0;
  std::uint32_t link = 0;  // The table that it belongs to,
  std::uint32_t info = 0;  // and the row.
  std::uint64_t address = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t entry_size = 0;
};

class ElfFile {
 public:
  // Fails unless every section lies within the file. All failures start with `name`.
  ElfFile(Descriptor descriptor, std::string name, IfTruncated truncated = IfTruncated::refuse);

  // Whether it has no section table, so that these are the sections that recover_sections found.
  bool is_recovered() const { return !recovered_.empty(); }

  // These two leave out the sections of single lanes, of which there may be a million.
  std::span<const Section> of_type(std::uint32_t type) const;
  const Section* child(std::uint32_t type, const Section& table, std::size_t row) const;
  std::vector<Section> children_of_lanes(const Section& lane_table) const;

  std::string bytes(const Section& section, std::uint64_t limit) const;
  // Empty unless the whole range is in the section.
  std::optional<std::vector<std::uint8_t>> slice(const Section& section, std::uint64_t offset, std::size_t size) const;
  std::vector<std::uint32_t> words(const Section* section) const;
  // All of the file, if it is shorter.
  std::string last_bytes(std::uint64_t count) const;
  // From the string table. Empty if the index is bad.
  std::string string_at(std::uint64_t index) const;

  // Entries grow between drivers: fields that the file lacks are 0, and those that we don't know are skipped.
  // `oldest_size` is the size of the first version. A null section has no entries.
  template <class Entry>
  std::vector<Entry> table(const Section* section, std::size_t oldest_size, std::size_t most_entries) const {
    if (section == nullptr || section->size == 0) return {};
    const auto raw = table_bytes(*section, oldest_size, most_entries);
    std::vector<Entry> entries(raw.size() / section->entry_size);
    const auto known = std::min<std::size_t>(sizeof(Entry), section->entry_size);
    for (std::size_t at = 0; at < entries.size(); ++at)
      std::memcpy(&entries[at], &raw[at * section->entry_size], known);
    return entries;
  }

  [[noreturn]] void corrupt(std::string_view detail) const;

 private:
  // Neighbouring sections that belong to one lane table.
  struct LaneRun {
    std::uint32_t link = 0;
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  void read(std::uint64_t offset, void* into, std::size_t size) const;
  std::string table_bytes(const Section& section, std::size_t oldest_size, std::size_t most_entries) const;
  void read_headers(std::uint32_t first, std::span<Elf64_Shdr> into) const;
  void index_sections(std::uint32_t count);
  [[noreturn]] void cut_short(std::uint64_t needed) const;

  Descriptor descriptor_;
  std::string name_;
  std::uint64_t size_ = 0;
  std::uint64_t headers_offset_ = 0;
  std::vector<Elf64_Shdr> recovered_;
  std::vector<Section> sections_;   // By type, link and info.
  std::vector<LaneRun> lane_runs_;  // By link.
  std::optional<Section> strings_;
};

}  // namespace warpsight::dump
