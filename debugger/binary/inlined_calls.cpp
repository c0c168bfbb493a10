#include "debugger/binary/inlined_calls.hpp"

#include <map>

#include "debugger/binary/byte_reader.hpp"

namespace warpsight::sass {
namespace {

constexpr std::uint64_t inlined_subroutine_tag = 0x1d;
constexpr std::size_t most_attributes = 64;
constexpr std::size_t most_inlined_calls = 100'000;
constexpr std::size_t longest_inlined_name = 1024;

enum class DieAttribute : std::uint64_t {
  end_of_list = 0,
  name = 0x03,
  low_pc = 0x11,
  high_pc = 0x12,
  abstract_origin = 0x31,
  specification = 0x47,
  call_file = 0x58,
  call_line = 0x59,
};

// Those of DWARF 2 to 4.
enum class Form : std::uint64_t {
  address = 1,
  block2 = 3,
  block4,
  data2,
  data4,
  data8,
  string,
  block,
  block1,
  data1,
  flag,
  sdata,
  strp,
  udata,
  ref_addr,
  ref1,
  ref2,
  ref4,
  ref8,
  ref_udata,
  sec_offset = 0x17,
  exprloc,
  flag_present
};

struct Abbreviation {
  std::uint64_t tag = 0;
  std::vector<std::pair<DieAttribute, Form>> attributes;
};

struct DebugField {
  Form form = Form::flag_present;
  std::size_t offset = 0;  // In the unit.
  std::uint64_t number = 0;
  std::string_view text;
};

struct DebugEntry {
  std::uint64_t tag = 0;
  DebugField name, low_pc, high_pc, origin, call_file, call_line;
};

class DebugUnit {
 public:
  // `unit` starts at its length, from which its references count.
  DebugUnit(std::string_view unit, std::string_view strings) : unit_(unit), strings_(strings) {}

  // Leaves the reader at the first entry. False for a unit that isn't understood.
  bool read_header(ByteReader& reader, std::string_view abbreviations, std::size_t& budget) {
    reader.read<std::uint32_t>();
    version_ = reader.read<std::uint16_t>();
    ByteReader table(abbreviations, reader.read<std::uint32_t>());
    if (version_ < 2 || version_ > 4 || reader.read<std::uint8_t>() != sizeof(Address)) return false;
    for (auto code = table.unsigned_leb(); code != 0; code = table.unsigned_leb()) {
      auto& abbreviation = abbreviations_[code] = {table.unsigned_leb(), {}};
      table.take(1);
      do {
        if (budget == 0 || abbreviation.attributes.size() > most_attributes) return false;
        --budget;
        const auto attribute = static_cast<DieAttribute>(table.unsigned_leb());
        abbreviation.attributes.emplace_back(attribute, static_cast<Form>(table.unsigned_leb()));
      } while (abbreviation.attributes.back().first != DieAttribute::end_of_list);
      abbreviation.attributes.pop_back();
    }
    return true;
  }

  std::optional<DebugEntry> read_entry(ByteReader& reader) const {
    const auto code = reader.unsigned_leb();
    if (code == 0) return DebugEntry{};
    const auto abbreviation = abbreviations_.find(code);
    if (abbreviation == abbreviations_.end()) return std::nullopt;
    DebugEntry entry{abbreviation->second.tag};
    for (const auto& [attribute, form] : abbreviation->second.attributes) {
      DebugField field{form, reader.position()};
      if (!read_field(reader, field)) return std::nullopt;
      switch (attribute) {
        case DieAttribute::end_of_list: break;
        case DieAttribute::name: entry.name = field; break;
        case DieAttribute::low_pc: entry.low_pc = field; break;
        case DieAttribute::high_pc: entry.high_pc = field; break;
        case DieAttribute::abstract_origin:
        case DieAttribute::specification: entry.origin = field; break;
        case DieAttribute::call_file: entry.call_file = field; break;
        case DieAttribute::call_line: entry.call_line = field; break;
      }
    }
    return reader.overran() ? std::nullopt : std::optional(entry);
  }

  std::string name_of(DebugEntry entry) const {
    for (int step = 0;
         step < 4 && entry.name.text.empty() && entry.origin.form != Form::ref_addr && entry.origin.number != 0;
         ++step) {
      ByteReader reader(unit_, entry.origin.number);
      entry = read_entry(reader).value_or(DebugEntry{});
    }
    return std::string(entry.name.text.substr(0, longest_inlined_name));
  }

 private:
  bool read_field(ByteReader& reader, DebugField& field) const {
    switch (field.form) {
      case Form::flag_present: break;
      case Form::data1:
      case Form::flag:
      case Form::ref1: field.number = reader.read<std::uint8_t>(); break;
      case Form::data2:
      case Form::ref2: field.number = reader.read<std::uint16_t>(); break;
      case Form::data4:
      case Form::sec_offset:
      case Form::ref4: field.number = reader.read<std::uint32_t>(); break;
      case Form::address:
      case Form::data8:
      case Form::ref8: field.number = reader.read<std::uint64_t>(); break;
      case Form::sdata:
      case Form::udata:
      case Form::ref_udata: field.number = reader.unsigned_leb(); break;
      case Form::ref_addr: reader.take(version_ == 2 ? sizeof(Address) : 4); break;
      case Form::string: field.text = reader.c_string(); break;
      case Form::strp: field.text = string_at(strings_, reader.read<std::uint32_t>()); break;
      case Form::block1: reader.take(reader.read<std::uint8_t>()); break;
      case Form::block2: reader.take(reader.read<std::uint16_t>()); break;
      case Form::block4: reader.take(reader.read<std::uint32_t>()); break;
      case Form::block:
      case Form::exprloc: reader.take(reader.unsigned_leb()); break;
      default: return false;
    }
    return true;
  }

  std::string_view unit_;
  std::string_view strings_;
  std::uint16_t version_ = 0;
  std::map<std::uint64_t, Abbreviation> abbreviations_;
};

}  // namespace

std::vector<InlinedCall> read_inlined_calls(const Cubin& cubin, const Section& info, const AddressFilter& filter) {
  const auto* const abbreviations = cubin.section(".debug_abbrev");
  const auto* const strings = cubin.section(".debug_str");
  std::vector<InlinedCall> calls;
  std::size_t budget = cubin.bytes().size();  // Or many units could each have one long table read again.
  for (ByteReader units(info.bytes); abbreviations != nullptr && !units.done();) {
    const auto start = units.position();
    units.take(units.read<std::uint32_t>());
    const auto bytes = info.bytes.substr(start, units.position() - start);
    DebugUnit unit(bytes, strings != nullptr ? strings->bytes : "");
    ByteReader reader(bytes);
    if (!unit.read_header(reader, abbreviations->bytes, budget)) continue;
    while (!reader.done() && calls.size() < most_inlined_calls) {
      const auto entry = unit.read_entry(reader);
      if (!entry) break;
      if (entry->tag != inlined_subroutine_tag || entry->low_pc.form != Form::address) continue;
      const auto begin = filter(entry->low_pc.number, start + entry->low_pc.offset);
      if (!begin) continue;
      const auto& high = entry->high_pc;
      const auto end = high.form == Form::address ? filter(high.number, start + high.offset) : *begin + high.number;
      if (end) calls.push_back({*begin, *end, unit.name_of(*entry), entry->call_file.number, entry->call_line.number});
    }
  }
  return calls;
}

}  // namespace warpsight::sass
