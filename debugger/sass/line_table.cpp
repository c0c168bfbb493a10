#include "debugger/sass/line_table.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "debugger/binary/byte_reader.hpp"
#include "debugger/binary/inlined_calls.hpp"

namespace warpsight::sass {
namespace {

constexpr std::size_t deepest_inlining = 256;
constexpr std::size_t most_frame_bytes = std::size_t{256} << 20;

// DWARF's, and the two that NVIDIA adds for inlined calls.
enum class LineOpcode : std::uint8_t {
  extended,
  copy,
  advance_pc,
  advance_line,
  set_file,
  const_add_pc = 8,
  fixed_advance_pc
};
enum class ExtendedOpcode : std::uint8_t { none, end_sequence, set_address, inlined_call = 0x90, set_function_name };

struct LineProgram {
  std::uint8_t instruction_length = 1;
  std::int8_t line_base = 0;
  std::uint8_t line_range = 1;
  std::uint8_t opcode_base = 1;
  std::string_view operand_counts;
  std::vector<std::pair<std::string_view, std::string_view>> files;  // Folder and name.
  std::uint32_t names_base = 0;                                      // In .debug_str.
  std::size_t start = 0;                                             // Of its opcodes, in the unit.

  std::string path(std::uint64_t number) const {
    if (number - 1 >= files.size()) return {};
    const auto [folder, name] = files[number - 1];
    if (folder.empty() || name.starts_with('/')) return std::string(name);
    return std::string(folder) + (folder.ends_with('/') ? "" : "/") + std::string(name);
  }
};

struct LineRow {
  Address address = 0;
  std::uint64_t file = 1;
  std::uint64_t line = 1;
  std::uint64_t caller = 0;  // The row of the call that this was inlined at, counted from 1 in the sequence.
  std::uint64_t name = 0;    // Of the inlined function.
};

std::optional<LineProgram> read_line_header(std::string_view unit) {
  ByteReader reader(unit);
  const auto version = reader.read<std::uint16_t>();
  const auto length = reader.read<std::uint32_t>();
  LineProgram program;
  program.start = reader.position() + length;
  program.instruction_length = reader.read<std::uint8_t>();
  reader.take(version >= 4 ? 2 : 1);
  program.line_base = reader.read<std::int8_t>();
  program.line_range = reader.read<std::uint8_t>();
  program.opcode_base = reader.read<std::uint8_t>();
  if (version < 2 || version > 4 || program.line_range == 0 || program.opcode_base == 0) return std::nullopt;
  program.operand_counts = reader.take(program.opcode_base - 1);
  std::vector<std::string_view> folders{""};
  for (auto folder = reader.c_string(); !folder.empty(); folder = reader.c_string()) folders.push_back(folder);
  for (auto name = reader.c_string(); !name.empty(); name = reader.c_string()) {
    const auto folder = reader.unsigned_leb();
    reader.unsigned_leb();
    reader.unsigned_leb();
    program.files.emplace_back(folder < folders.size() ? folders[folder] : "", name);
  }
  if (reader.position() + sizeof program.names_base <= program.start) program.names_base = reader.read<std::uint32_t>();
  return reader.overran() ? std::nullopt : std::optional(program);
}

class LineTableReader {
 public:
  LineTableReader(const Cubin& cubin, const Section& table, Function& function)
      : table_(table), home_(cubin.sections()[function.symbol.section]), function_(function) {
    if (const auto* const names = cubin.section(".debug_str")) names_ = names->bytes;
    if (const auto* const info = cubin.section(".debug_info")) {
      index_relocations(cubin, *info);
      calls_ = read_inlined_calls(cubin, *info,
                                  [this](Address written, std::size_t offset) { return resolve(written, offset); });
    }
    index_relocations(cubin, table);
  }

  void read() {
    for (ByteReader units(table_.bytes); !units.done();) {
      const auto length = units.read<std::uint32_t>();
      const auto offset = units.position();
      const auto unit = units.take(length);
      if (const auto program = read_line_header(unit)) run(*program, unit, offset);
    }
    if (own_program_) add_inlined_calls(*own_program_);
  }

 private:
  void index_relocations(const Cubin& cubin, const Section& section) {
    relocations_.clear();
    for (auto& entry : cubin.relocations(&section - cubin.sections().data())) {
      relocations_.emplace(entry.offset, std::move(entry));
    }
  }

  // For the instructions that the line table gave no chain of their own.
  void add_inlined_calls(const LineProgram& program) {
    std::ranges::stable_sort(calls_, {}, &InlinedCall::begin);
    std::map<std::pair<std::uint32_t, const InlinedCall*>, std::uint32_t> known;
    std::vector<const InlinedCall*> open;
    auto next = calls_.begin();
    for (std::size_t index = 0; index < function_.chain_of.size() && frame_bytes_ <= most_frame_bytes; ++index) {
      const Address pc = function_.symbol.address + index * instruction_size;
      for (; next != calls_.end() && next->begin <= pc; ++next) {
        if (open.size() < deepest_inlining && next->end > pc) open.push_back(&*next);
      }
      std::erase_if(open, [&](const InlinedCall* call) { return call->end <= pc; });
      auto& chain = function_.chain_of[index];
      if (open.empty() || function_.chains[chain].size() != 1) continue;
      const auto [entry, is_new] = known.emplace(std::pair(chain, open.back()), function_.chains.size());
      if (is_new) function_.chains.push_back(with_callers(program, function_.chains[chain].front(), open));
      chain = entry->second;
    }
  }

  std::vector<Frame> with_callers(const LineProgram& program, const Frame& innermost,
                                  const std::vector<const InlinedCall*>& calls) {
    std::vector<Frame> found{innermost};
    for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
      found.back().function = (*call)->function;
      found.back().inlined = true;
      const LineRow site{.file = (*call)->file, .line = (*call)->line};
      found.push_back(frames(program, {&site}).front());
    }
    return found;
  }

  // Empty if it is in another section. Sections that aren't loaded all start at 0, so only a relocation tells them
  // apart.
  std::optional<Address> resolve(Address written, std::size_t offset) const {
    const auto found = relocations_.find(offset);
    const bool loaded_here = home_.address != 0 && written - home_.address <= home_.size;
    if (found == relocations_.end()) return loaded_here ? std::optional(written) : std::nullopt;
    const auto& entry = found->second;
    if (entry.symbol.section != function_.symbol.section) return std::nullopt;
    return loaded_here ? written : entry.symbol.address + entry.addend.value_or(written);
  }

  void run(const LineProgram& program, std::string_view unit, std::size_t unit_offset) {
    ByteReader reader(unit, program.start);
    std::vector<LineRow> rows;
    LineRow row;
    bool ours = false;
    const auto advance = [&](std::uint64_t steps) { row.address += steps * program.instruction_length; };
    const auto extended = [&] {
      const auto length = reader.unsigned_leb();
      const auto offset = unit_offset + reader.position() + 1;
      ByteReader body(reader.take(length));
      switch (body.read<ExtendedOpcode>()) {
        case ExtendedOpcode::none: break;
        case ExtendedOpcode::end_sequence:
          if (ours) assign(program, rows, row.address);
          if (ours && !own_program_) own_program_ = program;
          rows.clear();
          row = {};
          ours = false;
          break;
        case ExtendedOpcode::set_address: {
          const auto address = resolve(body.read<Address>(), offset);
          ours = address.has_value();
          row.address = address.value_or(0);
          break;
        }
        case ExtendedOpcode::inlined_call: row.caller = body.unsigned_leb(); [[fallthrough]];
        case ExtendedOpcode::set_function_name: row.name = body.unsigned_leb(); break;
      }
    };
    while (!reader.done()) {
      const auto opcode = reader.read<std::uint8_t>();
      if (opcode >= program.opcode_base) {
        advance((opcode - program.opcode_base) / program.line_range);
        row.line += program.line_base + (opcode - program.opcode_base) % program.line_range;
        if (ours) rows.push_back(row);
        continue;
      }
      switch (static_cast<LineOpcode>(opcode)) {
        case LineOpcode::extended: extended(); break;
        case LineOpcode::copy:
          if (ours) rows.push_back(row);
          break;
        case LineOpcode::advance_pc: advance(reader.unsigned_leb()); break;
        case LineOpcode::advance_line: row.line += reader.signed_leb(); break;
        case LineOpcode::set_file: row.file = reader.unsigned_leb(); break;
        case LineOpcode::const_add_pc: advance((255 - program.opcode_base) / program.line_range); break;
        case LineOpcode::fixed_advance_pc: row.address += reader.read<std::uint16_t>(); break;
        default:
          for (auto left = static_cast<std::uint8_t>(program.operand_counts[opcode - 1]); left > 0; --left) {
            reader.unsigned_leb();
          }
      }
    }
  }

  // A row covers the code up to the next row's, so of several at one address the last counts.
  void assign(const LineProgram& program, const std::vector<LineRow>& rows, Address end) {
    const auto& symbol = function_.symbol;
    std::map<std::vector<std::uint64_t>, std::uint32_t> known;
    Address done = symbol.address;
    for (std::size_t at = 0; at < rows.size(); ++at) {
      const auto from = std::max(rows[at].address, done);
      const auto to = std::min(at + 1 < rows.size() ? rows[at + 1].address : end, symbol.address + symbol.size);
      if (from >= to) continue;
      done = to;
      std::vector<const LineRow*> chain{&rows[at]};
      while (chain.back()->caller - 1 < at && chain.size() < deepest_inlining) {
        chain.push_back(&rows[chain.back()->caller - 1]);
      }
      std::vector<std::uint64_t> key;
      for (const auto* row : chain) key.insert(key.end(), {row->file, row->line, row->name});
      const auto [entry, is_new] = known.emplace(std::move(key), function_.chains.size());
      if (is_new && frame_bytes_ > most_frame_bytes) return;
      if (is_new) function_.chains.push_back(frames(program, chain));
      const auto last = std::min((to - symbol.address) / instruction_size, function_.chain_of.size());
      for (auto index = (from - symbol.address) / instruction_size; index < last; ++index) {
        function_.chain_of[index] = entry->second;
      }
    }
  }

  std::vector<Frame> frames(const LineProgram& program, const std::vector<const LineRow*>& chain) {
    std::vector<Frame> found;
    for (const auto* row : chain) {
      Frame frame{.inlined = row != chain.back()};
      frame.function = frame.inlined ? inlined_name(program.names_base + row->name) : function_.chains[0][0].function;
      if (row->line - 1 < INT32_MAX) {
        frame.file = program.path(row->file);
        frame.line = static_cast<int>(row->line);
      }
      frame_bytes_ += sizeof frame + frame.function.size() + frame.file.size();
      found.push_back(std::move(frame));
    }
    return found;
  }

  const std::string& inlined_name(std::uint64_t offset) {
    const auto [entry, is_new] = inlined_names_.try_emplace(offset);
    if (is_new) entry->second = short_name(demangle(string_at(names_, offset)));
    return entry->second;
  }

  const Section& table_;
  const Section& home_;
  Function& function_;
  std::string_view names_;
  std::map<std::uint64_t, Relocation> relocations_;
  std::map<std::uint64_t, std::string> inlined_names_;
  std::vector<InlinedCall> calls_;
  std::optional<LineProgram> own_program_;
  std::size_t frame_bytes_ = 0;
};

}  // namespace

void read_source_lines(const Cubin& cubin, Function& function) {
  function.chains = {{Frame{.function = short_name(function.symbol.name())}}};
  function.chain_of.assign(function.symbol.size / instruction_size, 0);
  if (const auto* const table = cubin.section(".debug_line")) LineTableReader(cubin, *table, function).read();
}

}  // namespace warpsight::sass
