#include "debugger/session/written_registers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "debugger/dataflow/floating.hpp"
#include "debugger/sass/access.hpp"

namespace warpsight {
namespace {

constexpr NumberFormat plain_bits{NumberFormat::Kind::hex, 4};

struct Write {
  sass::Register target;
  const sass::Instruction* by = nullptr;  // Null where code that we can't account for has run since.
  bool is_certain = false;
};

// The last write of each register, in order.
std::vector<Write> last_writes(const sass::Function& function, const std::vector<Address>& stops) {
  std::vector<Write> writes;
  const auto pass = [&](std::size_t begin, std::size_t end) {
    for (auto at = begin; at < end; ++at) {
      const auto& instruction = function.instructions[at];
      for (const auto target : sass::written_registers(instruction).value_or(std::vector<sass::Register>())) {
        const auto earlier = std::ranges::find(writes, target, &Write::target);
        const bool was_certain = earlier != writes.end() && earlier->is_certain;
        if (earlier != writes.end()) writes.erase(earlier);
        writes.push_back({target, &instruction, was_certain || instruction.guard.always()});
      }
    }
  };
  const auto& flow = function.flow;
  for (std::size_t step = 1; step < stops.size(); ++step) {
    const auto from = function.index_of(stops[step - 1]);
    const auto to = function.index_of(stops[step]);
    if (from && to && *from < *to && flow.block_of(*from) == flow.block_of(*to)) {
      pass(*from, *to);
      continue;
    }
    if (from) pass(*from, flow.blocks()[flow.block_of(*from)].end);
    const bool is_next_block =
        from && to && flow.blocks()[flow.block_of(*from)].successors == std::vector{flow.block_of(*to)};
    for (auto& write : writes) write.by = is_next_block ? write.by : nullptr;
    if (to) pass(flow.blocks()[flow.block_of(*to)].begin, *to);
  }
  return writes;
}

// A load or a move has no type, but what next uses the register in the same block may have.
std::optional<NumberFormat> format_in_use(const sass::Function& function, const Write& write) {
  const auto start = *function.index_of(write.by->address);
  const auto end = function.flow.blocks()[function.flow.block_of(start)].end;
  for (auto at = start + 1; at < end; ++at) {
    const auto& instruction = function.instructions[at];
    const auto floating = dataflow::float_instruction(instruction);
    for (const auto& result : floating ? floating->results : std::vector<dataflow::FloatResult>()) {
      for (const auto& source : result.sources) {
        if (source.operand.is(write.target.file) && source.operand.reg == write.target) return source.format;
      }
    }
    const auto written = sass::written_registers(instruction);
    if (!written || std::ranges::count(*written, write.target) != 0) break;
  }
  return std::nullopt;
}

// Empty for an integer, or bits of an unknown kind.
std::optional<NumberFormat> format_of(const sass::Function& function, const Write& write) {
  if (write.by == nullptr) return std::nullopt;
  const auto floating = dataflow::float_instruction(*write.by);
  // The compiler also makes constants of any type with a sum of halves.
  if (floating && floating->format.size != 2) return floating->format;
  const auto used = format_in_use(function, write);
  return used || !floating ? used : floating->format;
}

bool starts_pair(const Write& write, std::optional<NumberFormat> format) {
  if (write.by == nullptr || write.target.is_predicate() || write.target.index % 2 != 0) return false;
  return format ? format->size == 8 : write.by->has("WIDE") || write.by->has("64");
}

// Small numbers are counts and indexes, and large ones addresses or masks.
std::string integer_text(std::uint32_t bits) {
  constexpr std::int32_t largest_decimal = 1 << 20;
  const auto number = static_cast<std::int32_t>(bits);
  return number > -largest_decimal && number < largest_decimal ? std::to_string(number)
                                                               : format_number(bits, plain_bits);
}

}  // namespace

std::vector<WrittenRegister> written_registers(const sass::Function& function, const std::vector<Address>& stops,
                                               const RegisterChange& change) {
  auto writes = function.instructions.empty() ? std::vector<Write>() : last_writes(function, stops);
  std::map<sass::Register, std::uint32_t> values;
  for (std::size_t at = 0; at < change.names.size(); ++at) {
    // The two enums list the kinds of register in different orders.
    using File = sass::RegisterFile;
    constexpr std::array files{File::general, File::predicate, File::uniform, File::uniform_predicate};
    const auto [kind, index] = change.names[at];
    const sass::Register target{files.at(static_cast<std::size_t>(kind)), static_cast<std::uint16_t>(index)};
    const auto write = std::ranges::find(writes, target, &Write::target);
    const bool differs = change.before[at] && change.before[at] != change.after[at];
    if (!change.after[at] || !(differs || (write != writes.end() && write->is_certain))) continue;
    if (write == writes.end()) writes.insert(writes.begin(), {target});
    values[target] = *change.after[at];
  }
  std::vector<WrittenRegister> written;
  for (const auto& write : writes) {
    if (!values.contains(write.target)) continue;
    const auto bits = values[write.target];
    const auto format = write.target.is_predicate() ? std::nullopt : format_of(function, write);
    const auto upper = std::ranges::find(writes, write.target.plus(1), &Write::target);
    auto& [name, value] = written.emplace_back(WrittenRegister{to_string(write.target)});
    if (starts_pair(write, format) && upper != writes.end() && upper->by == write.by &&
        values.contains(upper->target)) {
      const auto both = std::uint64_t{values.extract(upper->target).mapped()} << 32 | bits;
      name += ":" + to_string(upper->target);
      value = format ? format_number(both, *format) : fmt::format("{:#x}", both);
    } else if (write.target.is_predicate()) {
      value = bits != 0 ? "true" : "false";
    } else {
      value = format && format->is_real() && format->size <= 4 ? format_register(bits, *format) : integer_text(bits);
    }
  }
  return written;
}

std::string describe(const std::vector<WrittenRegister>& registers) {
  // The last that a line writes are its results.
  constexpr std::size_t most_shown = 8;
  const auto left_out = registers.size() - std::min(registers.size(), most_shown);
  std::vector<std::string> parts;
  for (auto at = left_out; at < registers.size(); ++at)
    parts.push_back(fmt::format("{} = {}", registers[at].name, registers[at].value));
  return join(parts, ", ") + (left_out > 0 ? fmt::format(", and {} before those", left_out) : "");
}

}  // namespace warpsight
