#include "debugger/dump/elf_file.hpp"

#include <cudacoredump.h>
#include <elf.h>
#include <sys/stat.h>

#include <cerrno>
#include <tuple>

#include "base/error.hpp"
#include "base/tasks.hpp"
#include "base/text.hpp"
#include "debugger/dump/recovery.hpp"

namespace warpsight::dump {
namespace {

constexpr std::uint16_t machine_cuda = 190;
// A full H100 has 1.1 million sections, 35,000 of them above the lanes.
constexpr std::uint64_t most_sections = 64'000'000;
constexpr std::size_t most_indexed_sections = 4'000'000;
constexpr std::uint64_t largest_entry = 4096;
constexpr std::uint64_t longest_string = 4096;
constexpr std::uint64_t most_register_bytes = 4096;
constexpr std::size_t most_sections_of_a_warp = 1024;

bool belongs_to_lane(std::uint32_t type) {
  return type == CUDBG_SHT_LOCAL_MEM || type == CUDBG_SHT_BT || type == CUDBG_SHT_DEV_REGS ||
         type == CUDBG_SHT_DEV_PRED;
}

Section section_from(const Elf64_Shdr& header, std::uint32_t index) {
  return {index,          header.sh_type,   header.sh_link, header.sh_info,
          header.sh_addr, header.sh_offset, header.sh_size, header.sh_entsize};
}

auto tree_order(const Section& section) { return std::tuple(section.type, section.link, section.info); }

}  // namespace

std::optional<std::string> not_a_dump(std::string_view first_bytes) {
  if (first_bytes.empty()) return "the file is empty. Whatever was writing it may have been stopped first";
  constexpr std::size_t tar_magic_offset = 257;
  if (first_bytes.starts_with("PK\3\4") || first_bytes.find("ustar") == tar_magic_offset) {
    return "this is an archive, not a GPU core dump. Unpack it, and name the folder";
  }
  if (!first_bytes.starts_with(ELFMAG)) return "this is not a GPU core dump: it has no ELF header";
  if (first_bytes.size() < elf_header_size) return "the file is cut short, within its ELF header";
  Elf64_Ehdr header;
  std::memcpy(&header, first_bytes.data(), sizeof header);
  if (header.e_machine != machine_cuda) {
    return header.e_type == ET_CORE ? "this is a CPU core dump, not a GPU one. The driver writes those with "
                                      "CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1"
                                    : "this is a host program or library, not a GPU core dump. To run it and explain a "
                                      "fault, use 'warpsight run'";
  }
  if (header.e_type != ET_CORE) return "this is a cubin, not a GPU core dump. 'warpsight inspect' reads those";
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
    return "this is not a GPU core dump that we can read: it is not 64-bit little-endian ELF";
  }
  return std::nullopt;
}

ElfFile::ElfFile(Descriptor descriptor, std::string name, IfTruncated truncated)
    : descriptor_(std::move(descriptor)), name_(std::move(name)) {
  struct stat status{};
  if (fstat(descriptor_.get(), &status) != 0) fail_with_errno(name_);
  size_ = status.st_size;
  std::string start(std::min<std::uint64_t>(size_, 512), '\0');
  read(0, start.data(), start.size());
  if (const auto why = not_a_dump(start)) fail("{}: {}.", name_, *why);

  Elf64_Ehdr header;
  std::memcpy(&header, start.data(), sizeof header);
  headers_offset_ = header.e_shoff;
  constexpr std::uint64_t largest_file = std::uint64_t{1} << 44;
  if (header.e_shentsize != sizeof(Elf64_Shdr) || headers_offset_ < sizeof header || headers_offset_ > largest_file) {
    corrupt("its header doesn't say where the sections are");
  }
  std::uint64_t count = header.e_shnum;
  const auto end_of_headers = [&] { return headers_offset_ + std::max<std::uint64_t>(count, 1) * sizeof(Elf64_Shdr); };
  if (truncated == IfTruncated::recover && headers_offset_ >= size_) {
    recovered_ = recover_sections([&](auto offset, void* into, auto size) { read(offset, into, size); }, size_);
    if (is_recovered()) {
      index_sections(recovered_.size());
      return;
    }
  }
  if (end_of_headers() > size_) cut_short(end_of_headers());
  Elf64_Shdr first;
  read(headers_offset_, &first, sizeof first);
  if (count == 0) count = first.sh_size;
  if (count > most_sections) corrupt(fmt::format("it claims more than {}", counted(most_sections, "section")));
  if (end_of_headers() > size_) cut_short(end_of_headers());
  index_sections(count);

  const std::uint32_t section_names = header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx;
  for (const auto& section : of_type(SHT_STRTAB)) {
    if (section.index != section_names) strings_ = section;
  }
}

void ElfFile::read_headers(std::uint32_t first, std::span<Elf64_Shdr> into) const {
  if (is_recovered()) {
    std::copy_n(&recovered_[first], into.size(), into.begin());
  } else {
    read(headers_offset_ + std::uint64_t{first} * sizeof(Elf64_Shdr), into.data(), into.size_bytes());
  }
}

void ElfFile::index_sections(std::uint32_t count) {
  std::vector<Elf64_Shdr> headers(std::min<std::uint32_t>(count, 2048));
  std::uint64_t total = 0;
  for (std::uint32_t index = 0; index < count;) {
    const auto batch = std::min<std::size_t>(headers.size(), count - index);
    read_headers(index, {headers.data(), batch});
    for (const Elf64_Shdr *header = headers.data(), *end = header + batch; header != end; ++header, ++index) {
      if (header->sh_type == SHT_NULL || header->sh_type == SHT_NOBITS) continue;
      if (header->sh_size > size_ || header->sh_offset > size_ - header->sh_size) {
        corrupt(fmt::format("section {} lies beyond the end of the file", index));
      }
      // Otherwise a small file could have us read the same bytes without end.
      total += header->sh_size;
      if (total > size_) corrupt("its sections overlap");
      if (!belongs_to_lane(header->sh_type)) {
        sections_.push_back(section_from(*header, index));
      } else if (LaneRun* const run = lane_runs_.empty() ? nullptr : &lane_runs_.back();
                 run != nullptr && run->link == header->sh_link && run->first + run->count == index) {
        ++run->count;
      } else {
        lane_runs_.push_back({header->sh_link, index, 1});
      }
    }
    if (sections_.size() + lane_runs_.size() > most_indexed_sections) corrupt("it has too many tables");
    give_way();
  }
  std::ranges::stable_sort(sections_, {}, tree_order);
  give_way();
  std::ranges::stable_sort(lane_runs_, {}, &LaneRun::link);
}

std::span<const Section> ElfFile::of_type(std::uint32_t type) const {
  return std::ranges::equal_range(sections_, type, {}, &Section::type);
}

const Section* ElfFile::child(std::uint32_t type, const Section& table, std::size_t row) const {
  const std::tuple wanted(type, table.index, static_cast<std::uint32_t>(row));
  const auto found = std::ranges::lower_bound(sections_, wanted, {}, tree_order);
  return found != sections_.end() && tree_order(*found) == wanted ? &*found : nullptr;
}

std::vector<Section> ElfFile::children_of_lanes(const Section& lane_table) const {
  std::vector<Section> children;
  for (const auto& run : std::ranges::equal_range(lane_runs_, lane_table.index, {}, &LaneRun::link)) {
    if (children.size() + run.count > most_sections_of_a_warp) corrupt("a warp has too many sections");
    std::vector<Elf64_Shdr> headers(run.count);
    read_headers(run.first, headers);
    for (std::uint32_t at = 0; at < run.count; ++at) children.push_back(section_from(headers[at], run.first + at));
  }
  return children;
}

std::string ElfFile::bytes(const Section& section, std::uint64_t limit) const {
  if (section.size > limit) corrupt(fmt::format("section {} is larger than {}", section.index, byte_size(limit)));
  std::string content(section.size, '\0');
  read(section.offset, content.data(), content.size());
  return content;
}

std::optional<std::vector<std::uint8_t>> ElfFile::slice(const Section& section, std::uint64_t offset,
                                                        std::size_t size) const {
  if (offset > section.size || size > section.size - offset) return std::nullopt;
  std::vector<std::uint8_t> content(size);
  read(section.offset + offset, content.data(), size);
  return content;
}

std::vector<std::uint32_t> ElfFile::words(const Section* section) const {
  if (section == nullptr) return {};
  if (section->size > most_register_bytes) corrupt(fmt::format("section {} has too many registers", section->index));
  std::vector<std::uint32_t> values(section->size / sizeof(std::uint32_t));
  read(section->offset, values.data(), values.size() * sizeof(std::uint32_t));
  return values;
}

std::string ElfFile::last_bytes(std::uint64_t count) const {
  std::string tail(std::min(count, size_), '\0');
  read(size_ - tail.size(), tail.data(), tail.size());
  return tail;
}

std::string ElfFile::string_at(std::uint64_t index) const {
  if (!strings_ || index >= strings_->size) return "";
  std::string text(std::min(strings_->size - index, longest_string), '\0');
  read(strings_->offset + index, text.data(), text.size());
  return text.substr(0, text.find('\0'));
}

std::string ElfFile::table_bytes(const Section& section, std::size_t oldest_size, std::size_t most_entries) const {
  if (section.entry_size < oldest_size || section.entry_size > largest_entry ||
      section.size % section.entry_size != 0) {
    corrupt(fmt::format("the entries of section {} have an impossible size", section.index));
  }
  if (section.size / section.entry_size > most_entries) {
    corrupt(fmt::format("section {} has more than {} entries", section.index, with_commas(most_entries)));
  }
  return bytes(section, section.size);
}

void ElfFile::read(std::uint64_t offset, void* into, std::size_t size) const {
  for (std::size_t done = 0; done < size;) {
    const auto got = pread(descriptor_.get(), static_cast<char*>(into) + done, size - done, offset + done);
    if (got == 0) fail("{}: the file shrank while it was being read.", name_);
    if (got < 0 && errno != EINTR) fail_with_errno(name_);
    done += std::max<ssize_t>(got, 0);
  }
}

void ElfFile::corrupt(std::string_view detail) const { fail("{}: the dump is corrupt: {}.", name_, detail); }

void ElfFile::cut_short(std::uint64_t needed) const {
  fail(
      "{}: the dump is truncated: it has {} of at least {} bytes.\n"
      "The driver does this when CUDA_COREDUMP_GENERATION_FLAGS has skip_global_memory without skip_constbank_memory: "
      "set both.\nOtherwise the process was killed while writing it, the disk was full, or a copy was interrupted.",
      name_, with_commas(size_), with_commas(needed));
}

}  // namespace warpsight::dump
