#include "debugger/binary/cubin.hpp"

#include <elf.h>

#include <algorithm>
#include <tuple>

#include "base/error.hpp"
#include "debugger/binary/byte_reader.hpp"
#include "debugger/binary/cluster.hpp"

namespace warpsight::sass {
namespace {

constexpr std::uint8_t entry_point_mark = 0x10;  // In st_other.
constexpr std::uint8_t cuda_object_type = 13;    // What older compilers write for STT_OBJECT.
constexpr std::uint8_t first_standard_abi = 8;   // It moved the architecture in e_flags.

// The records of .nv.info that are read here, by the names that nvdisasm gives them.
enum class Attribute : std::uint8_t {
  none = 0,
  param_cbank = 0x0a,
  frame_size = 0x11,
  min_stack_size = 0x12,
  kparam_info = 0x17,
  regcount = 0x2f,
  indirect_branch_targets = 0x34,
  cta_per_cluster = 0x3d,
  kparam_info_v2 = 0x45,
};

// Calls `visit(attribute, reader)` for each record that has a body.
template <class Visit>
void for_each_attribute(const Section& section, Visit visit) {
  constexpr std::uint8_t sized_format = 4;
  for (ByteReader records(section.bytes); !records.done();) {
    const auto format = records.read<std::uint8_t>();
    const auto attribute = records.read<Attribute>();
    const auto size = records.read<std::uint16_t>();
    if (format != sized_format) continue;
    ByteReader body(records.take(size));
    if (!records.overran()) visit(attribute, body);
  }
}

bool describes(const Section& info, std::uint32_t code_section) {
  return info.info == code_section && info.name.starts_with(".nv.info.");
}

// Names may overlap in their table, so a small file could otherwise ask for far more memory than its size.
class NameBudget {
 public:
  explicit NameBudget(std::size_t file_size) : left_(16 * file_size + (1 << 20)) {}

  void spend(std::string_view name) {
    if (name.size() > left_) fail("The cubin is corrupt: its names are far longer than the file.");
    left_ -= name.size();
  }

 private:
  std::size_t left_;
};

}  // namespace

Cubin::Cubin(std::string_view bytes) : bytes_(bytes) {
  const auto header = elf_header(bytes);
  if (!header || !header->is_for_cuda) fail("This is not a cubin: it is no 64-bit ELF file for CUDA.");
  header_ = *header;
  architecture_ = header_.flags >> (header_.abi_version >= first_standard_abi ? 8 : 0) & 0xff;
  sections_ = elf_sections(bytes);
  if (sections_.empty()) fail("The cubin is truncated or corrupt: its section table lies outside it.");
  NameBudget budget(bytes.size());
  for (const auto& section : sections_) budget.spend(section.name);
  read_symbols();
}

Symbol Cubin::symbol(std::uint32_t index) const {
  const auto raw = ByteReader(symbol_table_, std::uint64_t{index} * sizeof(Elf64_Sym)).read<Elf64_Sym>();
  Symbol found{std::string(string_at(symbol_names_, raw.st_name)),
               raw.st_value,
               raw.st_size,
               index,
               raw.st_shndx,
               (raw.st_other & entry_point_mark) != 0};
  if (raw.st_shndx == SHN_XINDEX) {
    const auto table = std::ranges::find(sections_, std::uint32_t{SHT_SYMTAB_SHNDX}, &Section::type);
    found.section = table == sections_.end() ? 0 : ByteReader(table->bytes, index * 4ULL).read<std::uint32_t>();
  }
  if (found.section >= sections_.size()) found.section = 0;
  // The driver leaves some symbols of a loaded section as offsets.
  if (!sections_.empty() && found.address < sections_[found.section].address &&
      found.address < sections_[found.section].size) {
    found.address += sections_[found.section].address;
  }
  return found;
}

void Cubin::read_symbols() {
  const auto table = std::ranges::find(sections_, std::uint32_t{SHT_SYMTAB}, &Section::type);
  if (table == sections_.end() || table->link >= sections_.size()) return;
  symbol_table_ = table->bytes;
  symbol_names_ = sections_[table->link].bytes;
  NameBudget budget(bytes_.size());
  ByteReader entries(symbol_table_);
  for (std::uint32_t index = 0; index < symbol_table_.size() / sizeof(Elf64_Sym); ++index) {
    const auto type = ELF64_ST_TYPE(entries.read<Elf64_Sym>().st_info);
    if (type != STT_FUNC && type != STT_OBJECT && type != cuda_object_type) continue;
    auto found = symbol(index);
    budget.spend(found.mangled);
    if (found.section == 0) continue;
    auto& home = sections_[found.section];
    if (type != STT_FUNC) {
      variables_.push_back(std::move(found));
      continue;
    }
    // Some drivers give the load address in the symbol alone.
    if (home.address == 0 && found.address >= home.size && found.size == home.size) home.address = found.address;
    functions_.push_back(std::move(found));
  }

  for (auto& function : functions_) {
    const auto& home = sections_[function.section];
    if (function.address < home.address && function.address < home.size) function.address += home.address;
    const auto offset = function.address - home.address;
    function.size = offset < home.bytes.size() ? std::min(function.size, home.bytes.size() - offset) : 0;
  }
  std::ranges::sort(functions_, {}, [](const Symbol& f) { return std::tuple(f.section, f.address, f.is_kernel); });
  for (std::size_t at = 0; at + 1 < functions_.size(); ++at) {
    auto& function = functions_[at];
    const auto& next = functions_[at + 1];
    if (next.section == function.section) function.size = std::min(function.size, next.address - function.address);
  }
  std::erase_if(functions_, [](const Symbol& function) { return function.size == 0; });
  std::ranges::stable_sort(functions_, {}, &Symbol::address);
}

const Section* Cubin::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? nullptr : &*found;
}

const Symbol* Cubin::function_at(Address pc) const {
  // The driver loads functions as they are needed, and the others have no address.
  const auto found = std::ranges::find_if(functions_, [&](const Symbol& function) {
    return function.contains(pc) && sections_[function.section].address != 0;
  });
  return found == functions_.end() ? nullptr : &*found;
}

const Symbol* Cubin::function_named(std::string_view mangled) const {
  const auto found = std::ranges::find(functions_, mangled, &Symbol::mangled);
  return found == functions_.end() ? nullptr : &*found;
}

KernelLayout Cubin::layout(const Symbol& function) const {
  KernelLayout layout;
  std::map<std::uint16_t, Parameter> parameters;
  const auto read_own = [&](Attribute attribute, ByteReader& body) {
    body.read<std::uint32_t>();
    if (attribute == Attribute::param_cbank) layout.parameter_base = body.read<std::uint16_t>();
    if (attribute != Attribute::kparam_info && attribute != Attribute::kparam_info_v2) return;
    auto& parameter = parameters[body.read<std::uint16_t>()];
    parameter.offset = body.read<std::uint16_t>();
    const auto packed = body.read<std::uint32_t>();
    parameter.size = attribute == Attribute::kparam_info ? packed >> 18 : packed & 0xffff;
  };
  const auto read_common = [&](Attribute attribute, ByteReader& body) {
    if (body.read<std::uint32_t>() != function.index) return;
    const auto value = body.read<std::uint32_t>();
    if (attribute == Attribute::frame_size) layout.frame_bytes = value;
    if (attribute == Attribute::regcount) layout.registers = value;
    if (attribute == Attribute::min_stack_size && value != ~0U) layout.stack_bytes = value;
  };
  for (const auto& section : sections_) {
    if (section.name == ".nv.info") for_each_attribute(section, read_common);
    if (function.is_kernel && describes(section, function.section)) for_each_attribute(section, read_own);
    if (section.info == function.section && section.name.starts_with(".nv.shared.")) {
      layout.static_shared_bytes = section.size;
    }
  }
  for (const auto& [ordinal, parameter] : parameters) layout.parameters.push_back(parameter);
  return layout;
}

std::optional<Extent> compiled_cluster(const Cubin& cubin, const Symbol& kernel) {
  std::optional<Extent> cluster;
  const auto info =
      std::ranges::find_if(cubin.sections(), [&](const Section& it) { return describes(it, kernel.section); });
  if (info == cubin.sections().end()) return cluster;
  for_each_attribute(*info, [&](Attribute attribute, ByteReader& body) {
    if (attribute == Attribute::cta_per_cluster)
      cluster = Extent{body.read<std::uint32_t>(), body.read<std::uint32_t>(), body.read<std::uint32_t>()};
  });
  return cluster;
}

std::vector<Relocation> Cubin::relocations(std::uint32_t section) const {
  std::vector<Relocation> found;
  if (section >= sections_.size()) return found;
  const auto& patched = sections_[section];
  NameBudget budget(16 * bytes_.size());
  // One table of each kind at most, so that tables which share their bytes can't multiply the work.
  for (const std::uint32_t kind : {SHT_RELA, SHT_REL}) {
    const auto table = std::ranges::find_if(sections_, [&](auto& it) { return it.type == kind && it.info == section; });
    if (table == sections_.end()) continue;
    for (ByteReader entries(table->bytes); !entries.done();) {
      const auto raw = entries.read<Elf64_Rel>();
      Relocation entry{raw.r_offset, static_cast<std::uint32_t>(ELF64_R_TYPE(raw.r_info)),
                       symbol(ELF64_R_SYM(raw.r_info)), std::nullopt};
      if (kind == SHT_RELA) entry.addend = entries.read<std::int64_t>();
      if (entry.offset >= patched.size) entry.offset -= patched.address;
      budget.spend(entry.symbol.mangled);
      if (!entries.overran() && entry.offset < patched.bytes.size()) found.push_back(std::move(entry));
    }
  }
  return found;
}

std::map<std::uint64_t, std::vector<std::uint64_t>> Cubin::indirect_branches(std::uint32_t section) const {
  std::map<std::uint64_t, std::vector<std::uint64_t>> branches;
  const auto info = std::ranges::find_if(sections_, [&](const Section& it) { return describes(it, section); });
  if (info == sections_.end()) return branches;
  for_each_attribute(*info, [&](Attribute attribute, ByteReader& body) {
    while (attribute == Attribute::indirect_branch_targets && !body.done()) {
      auto& targets = branches[body.read<std::uint32_t>()];
      body.read<std::uint32_t>();
      for (auto left = body.read<std::uint32_t>(); left > 0 && !body.done(); --left) {
        targets.push_back(body.read<std::uint32_t>());
      }
    }
  });
  return branches;
}

}  // namespace warpsight::sass
