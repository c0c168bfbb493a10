#include "debugger/targets/memory.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.hpp"
#include "debugger/binary/cubin.hpp"
#include "debugger/model/report.hpp"
#include "debugger/targets/dialect.hpp"
#include "debugger/targets/threads.hpp"

namespace warpsight::gdb {
namespace {

// Where the kernel's first parameter is in constant bank 0.
std::optional<Address> parameter_base(Link& link, Snapshot& gpu, const GpuFocus& thread) {
  const auto frames = stack(link, thread);
  const Address pc = frames.empty() ? 0 : frames.back().pc.value_or(0);
  const auto image = gpu.code_at(thread.slot.device, pc);
  if (!image) return std::nullopt;
  const sass::Cubin cubin(image->relocated);
  const auto* kernel = cubin.function_at(pc);
  return kernel != nullptr ? cubin.layout(*kernel).parameter_base : std::nullopt;
}

// -data-read-memory-bytes gives zeros for global memory, with no error, and fails on shared memory (13.0, memory.mi).
ReadResult read_at(Link& link, const Focus& focus, const std::string& pointer, std::size_t size) {
  const auto command = fmt::format("-data-read-memory -- {} x 1 1 {}", mi::quote(pointer), size);
  const auto reply = link.ask({focus}, mi::Command(command)).get();
  if (!reply.ok()) {
    const auto cause = dialect::plain_cause(reply.error());
    // A dump gives the same error for memory that it merely left out.
    if (link.holds_dump() && cause.starts_with("it is out"))
      return ReadFailure{"it is out of range, or this dump was taken without it"};
    return ReadFailure{cause, contains(reply.error(), "CUDBG_ERROR_INVALID_MEMORY_ACCESS")};
  }
  std::vector<std::uint8_t> bytes;
  for (const auto byte : reply["memory"].first()["data"]) {
    const auto value = byte.number();
    if (!value) return ReadFailure{fmt::format("only the first {} can be read", counted(bytes.size(), "byte"))};
    bytes.push_back(static_cast<std::uint8_t>(*value));
  }
  if (bytes.size() != size) return ReadFailure{"cuda-gdb gave a short answer"};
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

PointedMemory locate(Link& link, const Context& context, const std::string& expression,
                     std::optional<MemorySpace> space) {
  if (const auto operand = constant_operand(expression); operand && space == MemorySpace::constant) return {*operand};
  if (const auto address = parse_unsigned(expression)) return {{space.value_or(MemorySpace::generic), *address}};
  const auto own_type = link.ask(context, mi::Command::console("whatis " + expression));
  const auto pointed_type = link.ask(context, mi::Command::console(fmt::format("whatis *({})", expression)));
  const auto as_pointer = link.ask(context, dialect::evaluation(fmt::format("(unsigned long)&*({})", expression)));
  const auto as_number = link.ask(context, dialect::evaluation(fmt::format("(unsigned long)({})", expression)));
  const auto type = dialect::checked(own_type.get()).output;
  const auto element = pointed_type.get().output;
  const auto& value = dialect::checked((as_pointer.get().ok() ? as_pointer : as_number).get())["value"];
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

ReadResult read_memory(Link& link, Snapshot& gpu, const Focus& focus, MemoryLocation location, std::size_t size) {
  if (size == 0) return std::vector<std::uint8_t>{};
  const auto* thread = std::get_if<GpuFocus>(&focus);
  if (thread == nullptr) return read_at(link, focus, fmt::format("{:#x}", location.address), size);
  if (location.space == MemorySpace::parameter) {
    const auto base = parameter_base(link, gpu, *thread);
    if (!base) return ReadFailure{"the kernel has no parameters, or its code can't be read"};
    location = {MemorySpace::constant, *base + location.address};
  }
  if (location.space != MemorySpace::constant) {
    return read_at(link, focus, fmt::format("(@{} char*){:#x}", name_of(location.space), location.address), size);
  }
  // A light dump has the parameters, but not the rest of their bank.
  if (location.bank == 0) {
    auto parameters = read_at(link, focus, fmt::format("(@parameter char*){:#x}", location.address), size);
    if (parameters.index() == 0) return parameters;
  }
  return read_at(link, focus, fmt::format("$_cuda_const_bank({},{:#x})", location.bank, location.address), size);
}

std::vector<DisassembledInstruction> disassemble(Link& link, const Focus& focus, Address pc) {
  auto reply = link.ask({focus}, mi::Command(fmt::format("-data-disassemble -a {:#x} -- 4", pc))).get();
  // Outside any known function, show what follows.
  if (!reply.ok())
    reply = link.ask({focus}, mi::Command(fmt::format("-data-disassemble -s {:#x} -e {:#x} -- 0", pc, pc + 256))).get();
  std::vector<DisassembledInstruction> instructions;
  const auto add = [&](mi::Value instruction, const Frame& source) {
    instructions.push_back(
        {instruction["address"].number().value_or(0), instruction["inst"].string(), source.file, source.line});
  };
  for (const auto entry : dialect::checked(reply)["asm_insns"]) {
    if (entry["inst"]) add(entry, {});
    for (const auto instruction : entry["line_asm_insn"]) add(instruction, dialect::frame(entry));
  }
  return instructions;
}

}  // namespace warpsight::gdb
