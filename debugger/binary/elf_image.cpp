#include "debugger/binary/elf_image.hpp"

#include <gelf.h>

#include "debugger/binary/byte_reader.hpp"

namespace warpsight::sass {
namespace {

// libelf opens nothing until it has been told which version of ELF its caller knows.
void start_libelf() { elf_version(EV_CURRENT); }

// Calls `visit(name, header)` for each section in turn.
template <class Visit>
void for_each_section(Elf* elf, Visit visit) {
  std::size_t count = 0;
  std::size_t names_index = 0;
  if (elf_getshdrnum(elf, &count) != 0 || elf_getshdrstrndx(elf, &names_index) != 0) return;
  const Elf_Data* const table = elf_rawdata(elf_getscn(elf, names_index), nullptr);
  const auto names = table == nullptr || table->d_buf == nullptr
                         ? std::string_view()
                         : std::string_view(static_cast<const char*>(table->d_buf), table->d_size);
  GElf_Shdr header{};
  for (std::size_t index = 0; index < count && gelf_getshdr(elf_getscn(elf, index), &header) != nullptr; ++index) {
    visit(string_at(names, header.sh_name), header);
  }
}

}  // namespace

std::optional<ElfHeader> elf_header(std::string_view first_bytes) {
  const auto raw = ByteReader(first_bytes).read<Elf64_Ehdr>();
  if (!first_bytes.starts_with(ELFMAG) || raw.e_ident[EI_CLASS] != ELFCLASS64 || raw.e_ident[EI_DATA] != ELFDATA2LSB) {
    return std::nullopt;
  }
  return ElfHeader{.is_for_cuda = raw.e_machine == EM_CUDA,
                   .is_core = raw.e_type == ET_CORE,
                   .is_relocatable = raw.e_type == ET_REL,
                   .abi_version = raw.e_ident[EI_ABIVERSION],
                   .flags = raw.e_flags,
                   .section_table = raw.e_shoff,
                   .section_table_bytes = raw.e_shnum * sizeof(Elf64_Shdr)};
}

ElfHandle open_elf(std::string_view image) {
  start_libelf();
  return {elf_memory(const_cast<char*>(image.data()), image.size()), elf_end};
}

std::vector<Section> elf_sections(std::string_view image) {
  std::vector<Section> sections;
  for_each_section(open_elf(image).get(), [&](std::string_view name, const GElf_Shdr& raw) {
    const auto bytes = raw.sh_type == SHT_NOBITS ? "" : ByteReader(image, raw.sh_offset).take(raw.sh_size);
    sections.push_back({name, raw.sh_type, raw.sh_addr, raw.sh_offset, raw.sh_size, raw.sh_link, raw.sh_info, bytes});
  });
  return sections;
}

std::optional<FileRange> find_elf_section(int descriptor, std::string_view name) {
  start_libelf();
  const ElfHandle elf(elf_begin(descriptor, ELF_C_READ, nullptr), elf_end);
  std::optional<FileRange> found;
  for_each_section(elf.get(), [&](std::string_view its_name, const GElf_Shdr& raw) {
    if (its_name == name && !found) found = {raw.sh_offset, raw.sh_size};
  });
  return found;
}

}  // namespace warpsight::sass
