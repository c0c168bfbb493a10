#include "trampolines.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "machine_code.hpp"

namespace warpsight::tool {
namespace {

constexpr std::array load_opcodes{0x981U, 0x980U, 0x984U, 0x83bU};   // LDG, LD, LDS and LDSM.
constexpr std::array store_opcodes{0x986U, 0x985U, 0x388U, 0x988U};  // STG, ST, and STS in two forms.
constexpr std::array atomic_opcodes{0x9a6U, 0x9a3U, 0x9a2U};         // REDG, ATOMG and ATOM, of floats.
constexpr std::array bulk_opcodes{0x3b5U, 0x3b6U, 0x3baU, 0x3bbU};   // UTMASTG, UTMAREDG, UBLKCP and UBLKRED.
constexpr std::uint32_t matrix_store_opcode = 0x844;

// In local memory: where a trampoline saves registers, and free space between that and the patch's stack.
constexpr std::uint64_t save_area = 0xfffe00;
constexpr std::uint64_t value_area = 0xfffdd0;

bool is_among(std::span<const std::uint32_t> opcodes, Encoded instruction) {
  return std::ranges::count(opcodes, instruction.opcode()) != 0;
}

template <class Entry>
std::vector<Entry> table_at(std::string_view cubin, std::uint64_t offset, std::uint64_t size) {
  const auto bytes = cubin.substr(std::min<std::uint64_t>(offset, cubin.size()), size);
  std::vector<Entry> entries(bytes.size() / sizeof(Entry));
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the entries were counted from its size
  if (!entries.empty()) std::memcpy(entries.data(), bytes.data(), entries.size() * sizeof(Entry));
  return entries;
}

template <class Entry>
std::vector<Entry> contents_of(std::string_view cubin, const Elf64_Shdr& section) {
  return table_at<Entry>(cubin, section.sh_offset, section.sh_size);
}

std::vector<Elf64_Shdr> sections_of(std::string_view cubin) {
  const auto header = table_at<Elf64_Ehdr>(cubin, 0, sizeof(Elf64_Ehdr));
  return header.empty() ? std::vector<Elf64_Shdr>()
                        : table_at<Elf64_Shdr>(cubin, header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
}

// A kernel's code as it was compiled. An instruction that the loader changes is left as zeros.
std::vector<Encoded> original_code(const Kernel& kernel) {
  const std::string_view cubin = kernel.module->cubin;
  const auto sections = sections_of(cubin);
  const std::size_t names = sections.empty() ? 0 : table_at<Elf64_Ehdr>(cubin, 0, sizeof(Elf64_Ehdr))[0].e_shstrndx;
  if (names >= sections.size()) return {};
  const auto name = ".text." + kernel.name + '\0';
  const auto text = std::ranges::find_if(sections, [&](const Elf64_Shdr& it) {
    return cubin.substr(std::min<std::uint64_t>(sections[names].sh_offset + it.sh_name, cubin.size()))
        .starts_with(name);
  });
  if (text == sections.end()) return {};
  auto code = contents_of<Encoded>(cubin, *text);
  const auto forget = [&](const auto& relocations) {
    for (const auto& each : relocations) {
      if (each.r_offset / sizeof(Encoded) < code.size()) code[each.r_offset / sizeof(Encoded)] = {};
    }
  };
  for (const auto& section : sections) {
    if (section.sh_info != text - sections.begin()) continue;
    if (section.sh_type == SHT_RELA) forget(contents_of<Elf64_Rela>(cubin, section));
    if (section.sh_type == SHT_REL) forget(contents_of<Elf64_Rel>(cubin, section));
  }
  return code;
}

// NOLINTBEGIN(performance-no-int-to-ptr)
std::vector<Encoded> read_code(std::uint64_t address, std::size_t count, Sanitizer_StreamHandle stream) {
  std::vector<Encoded> code(count);
  if (!CHECKED(sanitizerMemcpyDeviceToHost, code.data(), reinterpret_cast<void*>(address), count * sizeof(Encoded),
               stream))
    code.clear();
  return code;
}

void write_code(std::uint64_t address, std::span<Encoded> code, Sanitizer_StreamHandle stream) {
  CHECKED(sanitizerMemcpyHostToDeviceAsync, reinterpret_cast<void*>(address), code.data(), code.size_bytes(), stream);
  CHECKED(sanitizerStreamSynchronize, stream);
}
// NOLINTEND(performance-no-int-to-ptr)

bool is_for_sm_90(std::string_view cubin) {
  const auto header = table_at<Elf64_Ehdr>(cubin, 0, sizeof(Elf64_Ehdr));
  return !header.empty() && (header[0].e_flags >> (header[0].e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff) == 90;
}

// Has the trampoline pass value_area in R12, where it passed a null pointer. Gives the value's size, or 0.
std::uint32_t pass_value(std::uint64_t address, bool is_matrix, Sanitizer_StreamHandle stream) {
  constexpr std::size_t shortest_trampoline = 32;
  auto code = read_code(address, shortest_trampoline, stream);
  const auto find = [&](Encoded wanted) { return std::ranges::find(code, wanted.low, &Encoded::low); };
  const auto pointer = find(clear(12));
  if (pointer == code.end() || find(clear(13)) == code.end() || find(store_local(save_area, 0, 16)) == code.end())
    return 0;
  for (const std::uint32_t bytes : {4, 8, 16}) {
    if (find(is_matrix ? move_number(11, bytes / 4) : move_number(10, bytes)) == code.end()) continue;
    pointer->low = move_number(12, value_area).low;
    write_code(address, code, stream);
    return bytes;
  }
  return 0;
}

struct StoreSite {
  std::size_t index;
  std::uint32_t bytes;
  bool passes_value;
};

// The whole warp takes one way or the other, so that it stays converged.
void add_filter(std::vector<Encoded>& out, std::uint64_t start, StoreSite site, Encoded store, std::uint64_t trampoline,
                std::uint64_t next) {
  // Masks and values that cover may_be_nan and may_be_infinity, in the lower half and then in the upper.
  constexpr std::array<std::array<std::uint32_t, 2>, 3> suspects{
      {{0x7c3f, 0x7c00}, {0x7fff, 0x7fff}, {0x7c000000, 0x7c000000}}};
  const auto data = store.data_register();
  const std::uint32_t spare = data < 4 ? 4 : 2;
  const auto restore = {restore_predicates(spare), load_local(spare, save_area, 8)};
  out.insert(out.end(), {idle_cycles(), store_local(save_area, spare, 8), save_predicates(spare)});
  for (std::uint32_t word = 0; word * 4 < site.bytes; ++word) {
    for (const auto& test : std::span(suspects).first(site.bytes == 2 ? 2 : 3))
      out.insert(out.end(), {bit_and(spare + 1, data + word, test[0]),
                             or_equals(spare + 1, test[1], word == 0 && &test == suspects.data())});
  }
  out.insert(out.end(), {idle_cycles(), vote_any()});
  out.push_back(jump(start + (out.size() + restore.size() + 3) * sizeof(Encoded), true));
  out.insert(out.end(), restore);
  out.insert(out.end(), {{store.low, store.high | schedule::waits | schedule::with(2, 0, 0)}, jump(next)});
  out.insert(out.end(), restore);
  if (site.passes_value) out.push_back(store_local(value_area, data, site.bytes));
  out.push_back(jump(trampoline));
}

// Instructions are fetched ahead, so each kernel's filters start well after those of the last.
std::uint64_t allocate_code(CUcontext handle, std::uint64_t bytes) {
  constexpr std::uint64_t gap = 8 << 10;
  constexpr std::uint64_t chunk = 4 << 20;
  bytes = (bytes / gap + 2) * gap;
  const auto take = [&]() -> std::uint64_t {
    const Lock lock(job().mutex);
    auto& context = job().contexts[handle];
    return context.free_code + bytes <= context.end_of_code
               ? std::exchange(context.free_code, context.free_code + bytes)
               : 0;
  };
  if (const auto start = take(); start != 0) return start;
  void* memory = nullptr;
  if (!CHECKED(sanitizerAlloc, handle, &memory, bytes + chunk)) return 0;
  const auto start = reinterpret_cast<std::uint64_t>(memory);
  const Lock lock(job().mutex);
  job().contexts[handle].free_code = start + bytes;
  job().contexts[handle].end_of_code = start + bytes + chunk;
  return start;
}

}  // namespace

bool has_bulk_stores(std::string_view cubin) {
  const auto is_bulk = [](Encoded it) { return is_among(bulk_opcodes, it); };
  return std::ranges::any_of(sections_of(cubin), [&](const Elf64_Shdr& section) {
    return (section.sh_flags & SHF_EXECINSTR) != 0 &&
           std::ranges::any_of(contents_of<Encoded>(cubin, section), is_bulk);
  });
}

void adjust_trampolines(const Kernel& kernel, Sanitizer_StreamHandle stream) {
  constexpr std::size_t longest_filter = 40;
  const auto original = is_for_sm_90(kernel.module->cubin) ? original_code(kernel) : std::vector<Encoded>();
  if (original.empty() || kernel.pc == 0) return;
  auto code = read_code(kernel.pc, std::min(original.size(), kernel.size / sizeof(Encoded)), stream);
  std::vector<StoreSite> sites;
  for (std::size_t at = 0; at < code.size(); ++at) {
    const auto it = original[at];
    if (code[at].opcode() != jump_opcode) continue;
    const bool is_store = is_among(store_opcodes, it);
    if (is_among(load_opcodes, it) || (is_store && (it.bytes() == 1 || it.data_register() == zero_register))) {
      code[at] = it;
    } else if (is_store) {
      sites.push_back({at, it.bytes(), false});
    } else if ((is_among(atomic_opcodes, it) || it.opcode() == matrix_store_opcode) &&
               it.data_register() != zero_register) {
      if (const auto bytes = pass_value(code[at].target(), it.opcode() == matrix_store_opcode, stream); bytes != 0)
        sites.push_back({at, bytes, true});
    }
  }
  const auto start =
      sites.empty() ? 0 : allocate_code(kernel.module->context, sites.size() * longest_filter * sizeof(Encoded));
  std::vector<Encoded> filters;
  for (const auto& site : std::span(sites).first(start != 0 ? sites.size() : 0)) {
    auto& entry = code[site.index];
    const auto into_filter = jump(start + filters.size() * sizeof(Encoded));
    add_filter(filters, start, site, original[site.index], entry.target(),
               kernel.pc + (site.index + 1) * sizeof(Encoded));
    // The jump keeps its guard and its schedule.
    entry = {(entry.low & 0xffff) | (into_filter.low & ~0xffffULL),
             (entry.high & ~0x1ffffULL) | (into_filter.high & 0x1ffff)};
  }
  if (!filters.empty()) write_code(start, filters, stream);
  if (!code.empty()) write_code(kernel.pc, code, stream);
}

}  // namespace warpsight::tool
