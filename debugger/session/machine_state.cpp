#include "debugger/session/machine_state.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/session/core.hpp"
#include "debugger/session/dialect.hpp"
#include "debugger/session/live_snapshot.hpp"
#include "debugger/session/stack.hpp"
#include "debugger/session/values.hpp"

namespace warpsight {
namespace {

constexpr auto register_prefixes = std::to_array<std::string_view>({"R", "P", "UR", "UP"});
constexpr std::size_t max_read_size = 16 << 20;

// gdb's numbers for them differ between versions.
std::map<RegisterName, int> register_numbers(Session& session, const GpuFocus& thread) {
  const auto reply = session.ask({thread}, mi::Command("-data-list-register-names")).get();
  return numbers_of_registers(reply.checked()["register-names"]);
}

// Where the kernel's first parameter is in constant bank 0.
std::optional<Address> parameter_base(Session& session, const GpuFocus& thread) {
  const auto stack = stack_of(session, thread);
  const auto gpu = session.snapshot();
  const Address pc = stack.empty() ? 0 : stack.back().pc.value_or(0);
  const auto image = gpu->code_at(thread.slot.device, pc);
  if (!image) return std::nullopt;
  const sass::Cubin cubin(image->relocated);
  const auto* kernel = cubin.function_at(pc);
  return kernel != nullptr ? cubin.layout(*kernel).parameter_base : std::nullopt;
}

// -data-read-memory-bytes gives zeros for global memory, with no error, and fails on shared memory (13.0, memory.mi).
std::variant<std::vector<std::uint8_t>, std::string> read_at(Session& session, const Focus& focus,
                                                             const std::string& pointer, std::size_t size) {
  const auto command = fmt::format("-data-read-memory -- {} x 1 1 {}", mi::quote(pointer), size);
  const auto reply = session.ask({focus}, mi::Command(command)).get();
  if (!reply.ok()) return reply.error();
  std::vector<std::uint8_t> bytes;
  for (const auto byte : reply["memory"].first()["data"]) {
    const auto value = byte.number();
    if (!value) return fmt::format("only the first {} can be read", counted(bytes.size(), "byte"));
    bytes.push_back(static_cast<std::uint8_t>(*value));
  }
  if (bytes.size() != size) return "cuda-gdb gave a short answer";
  return bytes;
}

std::optional<NumberFormat> element_format(std::string_view type) {
  static constexpr auto formats = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"bfloat16", "bf16"}, {"half", "f16"},   {"double", "f64"},   {"float", "f32"},        {"unsigned long", "u64"},
       {"uint64", "u64"},    {"size_t", "u64"}, {"long", "i64"},     {"int64", "i64"},        {"unsigned short", "u16"},
       {"uint16", "u16"},    {"short", "i16"},  {"int16", "i16"},    {"unsigned char", "u8"}, {"uint8", "u8"},
       {"char", "i8"},       {"int8", "i8"},    {"unsigned", "u32"}, {"uint", "u32"},         {"int", "i32"}});
  const auto dimensions = std::ranges::count(type, '*') + (contains(type, "[") ? 1 : 0);
  if (dimensions != 1) return dimensions == 0 ? std::nullopt : parse_number_format("x64");
  for (const auto& [word, format] : formats) {
    const auto at = type.find(word);
    if (at != std::string_view::npos && (at == 0 || std::isalpha(static_cast<unsigned char>(type[at - 1])) == 0))
      return parse_number_format(format);
  }
  return std::nullopt;
}

// "@shared float [16][16]". Empty for a pointer.
std::vector<std::uint64_t> dimensions_of(std::string_view type) {
  std::vector<std::uint64_t> dimensions;
  const auto parts = split(trim(type), '[');
  for (std::size_t at = 1; at < parts.size() && !contains(type, "*"); ++at) {
    const auto size = parse_unsigned(parts[at].substr(0, parts[at].find(']')));
    if (size.value_or(0) == 0) return {};
    dimensions.push_back(*size);
  }
  return dimensions;
}

// "c[0x0][0x210]"
std::optional<MemoryLocation> constant_operand(std::string_view text) {
  const auto middle = text.find("][");
  if (!text.starts_with("c[") || !text.ends_with(']') || middle == std::string_view::npos) return std::nullopt;
  const auto bank = parse_unsigned(text.substr(2, middle - 2));
  const auto offset = parse_unsigned(text.substr(middle + 2, text.size() - middle - 3));
  if (!bank || !offset) return std::nullopt;
  return MemoryLocation{MemorySpace::constant, *offset, static_cast<std::uint32_t>(*bank)};
}

}  // namespace

std::string to_string(RegisterName name) {
  return fmt::format("{}{}", register_prefixes.at(static_cast<std::size_t>(name.kind)), name.index);
}

std::optional<RegisterName> parse_register(std::string_view text) {
  if (text.starts_with('$')) text.remove_prefix(1);
  const auto digits = std::min(text.find_first_of("0123456789"), text.size());
  std::string prefix(text.substr(0, digits));
  for (auto& letter : prefix) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  const auto* const kind = std::ranges::find(register_prefixes, prefix);
  const auto index = parse_unsigned(text.substr(digits));
  if (kind == register_prefixes.end() || !index || *index > 255) return std::nullopt;
  return RegisterName{static_cast<RegisterClass>(kind - register_prefixes.begin()), static_cast<std::uint32_t>(*index)};
}

// In -G code the list ends with a pseudo-register that takes the name of whichever one last held a variable:
// register-names=["pc","errorpc","R0",…,"CC","R8",…] (13.0 and 13.2). Reading that one can fail, so the first counts.
std::map<RegisterName, int> numbers_of_registers(mi::Value names) {
  std::map<RegisterName, int> numbers;
  for (int number = 0; const auto name : names) {
    if (const auto parsed = parse_register(name.text())) numbers.emplace(*parsed, number);
    ++number;
  }
  return numbers;
}

std::vector<RegisterName> allocated_registers(Session& session, const GpuFocus& thread) {
  const auto general = session.ask({thread}, dialect::evaluation("$cuda_num_registers_allocated"));
  const auto uniform = session.ask({thread}, dialect::evaluation("$cuda_num_uregisters"));
  std::vector<RegisterName> names;
  for (const auto& [name, number] : register_numbers(session, thread)) {
    constexpr std::uint64_t predicates = 7;  // The eighth is always true.
    constexpr std::uint64_t uniform_before_blackwell = 63;
    const auto limit = name.kind == RegisterClass::general ? general.get()["value"].number().value_or(255)
                       : name.kind == RegisterClass::uniform
                           ? uniform.get()["value"].number().value_or(uniform_before_blackwell)
                           : predicates;
    if (name.index < limit) names.push_back(name);
  }
  return names;
}

std::vector<RegisterValues> read_registers(Session& session, const std::vector<GpuFocus>& threads,
                                           const std::vector<RegisterName>& names) {
  std::vector<RegisterValues> rows(threads.size(), RegisterValues(names.size()));
  if (threads.empty() || names.empty()) return rows;
  // The focused thread's list is the one most likely to be cached.
  const auto* focused = std::get_if<GpuFocus>(&session.focus());
  const auto numbers = register_numbers(
      session, focused != nullptr && focused->slot == threads[0].slot ? GpuFocus(*focused) : threads[0]);
  std::string command = "-data-list-register-values --skip-unavailable x";
  std::multimap<int, std::size_t> columns;
  for (std::size_t column = 0; column < names.size(); ++column) {
    const auto number = numbers.find(names[column]);
    if (number == numbers.end()) fail("This GPU has no register {}.", to_string(names[column]));
    command += fmt::format(" {}", number->second);
    columns.emplace(number->second, column);
  }
  std::vector<Future<mi::Reply>> replies;
  replies.reserve(threads.size());
  for (const auto& thread : threads) replies.push_back(session.ask({thread}, mi::Command(command)));
  for (std::size_t row = 0; row < threads.size(); ++row) {
    for (const auto value : replies[row].get().checked()["register-values"]) {
      const auto [first, last] = columns.equal_range(dialect::id_of<int>(value["number"]));
      for (auto column = first; column != last; ++column) rows[row][column->second] = value["value"].number();
    }
  }
  return rows;
}

void write_register(Session& session, RegisterName name, std::uint32_t bits) {
  const auto allocated = allocated_registers(session, session.gpu_focus());
  if (!session.has_process()) fail("A dump can't be changed.");
  if (std::ranges::count(allocated, name) == 0)
    fail("This kernel has no register {}. 'registers' lists those it has.", to_string(name));
  session.pass_through(fmt::format("set var ${} = {:#x}", to_string(name), bits));
}

std::optional<MemorySpace> parse_memory_space(std::string_view name) {
  if (name == "param" || name == "params" || name == "parameters") return MemorySpace::parameter;
  for (const auto space : {MemorySpace::global, MemorySpace::shared, MemorySpace::local, MemorySpace::constant,
                           MemorySpace::parameter, MemorySpace::generic}) {
    if (name == name_of(space)) return space;
  }
  return std::nullopt;
}

PointedMemory locate(Session& session, const Context& context, const std::string& expression,
                     std::optional<MemorySpace> space) {
  if (const auto operand = constant_operand(expression); operand && space == MemorySpace::constant) return {*operand};
  if (const auto address = parse_unsigned(expression)) return {{space.value_or(MemorySpace::generic), *address}};
  const auto own_type = session.ask(context, mi::Command::console("whatis " + expression));
  const auto pointed_type = session.ask(context, mi::Command::console(fmt::format("whatis *({})", expression)));
  const auto as_pointer = session.ask(context, dialect::evaluation(fmt::format("(unsigned long)&*({})", expression)));
  const auto as_number = session.ask(context, dialect::evaluation(fmt::format("(unsigned long)({})", expression)));
  const auto type = own_type.get().checked().output;
  const auto element = pointed_type.get().output;
  const auto& value = (as_pointer.get().ok() ? as_pointer : as_number).get().checked()["value"];
  if (!value.number()) fail("'{}' is {}, not an address.", expression, value.text());
  PointedMemory memory{{space.value_or(MemorySpace::generic), *value.number()}, element_format(type)};
  if (memory.format) memory.dimensions = dimensions_of(type);
  if (space) return memory;
  // An array's elements don't repeat its space, and a pointer's own space is not its target's.
  const auto& qualified = contains(type, "*") ? element : type;
  if (contains(qualified, "@shared")) memory.location.space = MemorySpace::shared;
  if (contains(qualified, "@local")) memory.location.space = MemorySpace::local;
  if (contains(qualified, "@global") || contains(qualified, "@constant")) memory.location.space = MemorySpace::global;
  if (contains(qualified, "@parameter")) memory.location.space = MemorySpace::constant;
  // 13.2 keeps the space in the top bits of a local's address.
  if (memory.location.space == MemorySpace::local || memory.location.space == MemorySpace::shared)
    memory.location.address &= 0xffffffff;
  return memory;
}

std::variant<std::vector<std::uint8_t>, std::string> try_read_memory(Session& session, const Focus& focus,
                                                                     MemoryLocation location, std::size_t size) {
  if (size == 0) return std::vector<std::uint8_t>{};
  const auto* thread = std::get_if<GpuFocus>(&focus);
  if (thread == nullptr) return read_at(session, focus, fmt::format("{:#x}", location.address), size);
  if (location.space == MemorySpace::parameter) {
    const auto base = parameter_base(session, *thread);
    if (!base) return "the kernel has no parameters, or its code can't be read";
    location = {MemorySpace::constant, *base + location.address};
  }
  if (location.space != MemorySpace::constant) {
    return read_at(session, focus, fmt::format("(@{} char*){:#x}", name_of(location.space), location.address), size);
  }
  // A light dump has the parameters, but not the rest of their bank.
  if (location.bank == 0) {
    auto parameters = read_at(session, focus, fmt::format("(@parameter char*){:#x}", location.address), size);
    if (parameters.index() == 0) return parameters;
  }
  return read_at(session, focus, fmt::format("$_cuda_const_bank({},{:#x})", location.bank, location.address), size);
}

std::vector<std::uint8_t> read_memory(Session& session, const Focus& focus, MemoryLocation location, std::size_t size) {
  session.core().require_stopped();
  if (size > max_read_size)
    fail("{} is more than the limit of {} for one read.", byte_size(size), byte_size(max_read_size));
  auto result = try_read_memory(session, focus, location, size);
  if (auto* bytes = std::get_if<std::vector<std::uint8_t>>(&result)) return std::move(*bytes);
  auto cause = dialect::plain_cause(std::get<std::string>(result));
  if (session.core().is_dump() && cause.starts_with("it is out"))
    cause = "it is out of range, or this dump was taken without it";
  fail("Can't read {} of {} memory at {:#x}: {}.", byte_size(size),
       std::holds_alternative<GpuFocus>(focus) ? name_of(location.space) : "host", location.address, cause);
}

std::vector<DisassembledInstruction> disassemble_function(Session& session, const Focus& focus, Address pc) {
  auto reply = session.ask({focus}, mi::Command(fmt::format("-data-disassemble -a {:#x} -- 4", pc))).get();
  // Outside any known function, show what follows.
  if (!reply.ok())
    reply =
        session.ask({focus}, mi::Command(fmt::format("-data-disassemble -s {:#x} -e {:#x} -- 0", pc, pc + 256))).get();
  std::vector<DisassembledInstruction> instructions;
  const auto add = [&](mi::Value instruction, const Frame& source) {
    instructions.push_back(
        {instruction["address"].number().value_or(0), instruction["inst"].string(), source.file, source.line});
  };
  for (const auto entry : reply.checked()["asm_insns"]) {
    if (entry["inst"]) add(entry, {});
    for (const auto instruction : entry["line_asm_insn"]) add(instruction, dialect::frame(entry));
  }
  return instructions;
}

}  // namespace warpsight
