#include "debugger/targets/memory.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/binary/cubin.hpp"
#include "debugger/model/report.hpp"
#include "debugger/targets/dialect.hpp"
#include "debugger/targets/expressions.hpp"
#include "debugger/targets/reservations.hpp"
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
  const auto reply = ask_in_any_frame(link, focus, mi::Command(command));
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

// "c[0x0][0x210]"
std::optional<MemoryLocation> constant_operand(std::string_view text) {
  const auto middle = text.find("][");
  if (!text.starts_with("c[") || !text.ends_with(']') || middle == std::string_view::npos) return std::nullopt;
  const auto bank = parse_unsigned(text.substr(2, middle - 2));
  const auto offset = parse_unsigned(text.substr(middle + 2, text.size() - middle - 3));
  if (!bank || !offset) return std::nullopt;
  return MemoryLocation{MemorySpace::constant, *offset, static_cast<std::uint32_t>(*bank)};
}

mi::Command pointee_query(const std::string& expression) {
  return dialect::evaluation(fmt::format("(unsigned long)&*({})", expression));
}

// As a pointer, and as a number.
std::array<Future<mi::Reply>, 2> ask_for_address(Link& link, const Context& context, const std::string& expression) {
  return {link.ask(context, pointee_query(expression)),
          link.ask(context, dialect::evaluation(fmt::format("(unsigned long)({})", expression)))};
}

}  // namespace

void prepare_to_locate(Link& link, const Context& context, const std::string& expression) {
  ask_for_address(link, context, expression);
  if (!std::holds_alternative<GpuFocus>(context.focus)) prepare_to_find_reservations(link);
}

std::optional<Address> probe_address(Link& link, const Context& context, const std::string& expression) {
  const auto reply = link.ask(context, pointee_query(expression), Mode::probing).get();
  const bool may_be_in_library = !reply.ok() && Refusal(reply.error()).kind() == Refusal::Kind::unknown_name;
  if (may_be_in_library && link.read_all_symbols()) return probe_address(link, context, expression);
  return reply["value"].number();
}

MemoryLocation locate(Link& link, const Context& context, const std::string& expression,
                      std::optional<MemorySpace> space) {
  if (const auto operand = constant_operand(expression); operand && space == MemorySpace::constant) return *operand;
  if (const auto address = parse_unsigned(expression)) return {space.value_or(MemorySpace::generic), *address};
  const auto [as_pointer, as_number] = ask_for_address(link, context, expression);
  arrays::DeclaredType type;
  try {
    type = declared_type_of(link, context, expression);
  } catch (const Refusal&) {
    // Without making the call, gdb finds no type for &v.data()[3].
    if (!as_pointer.get().ok() || !std::holds_alternative<HostFocus>(context.focus)) throw;
  }
  const auto& value = dialect::checked((as_pointer.get().ok() ? as_pointer : as_number).get())["value"];
  if (!value.number()) fail("'{}' is {}, not an address.", expression, value.text());
  const auto own_space = type.is_indirect() ? type.space : std::nullopt;
  MemoryLocation location{space.value_or(own_space.value_or(MemorySpace::generic)), *value.number()};
  // 13.2 keeps the space in the top bits of a local's address.
  if (own_space == MemorySpace::local || own_space == MemorySpace::shared) location.address &= 0xffffffff;
  return location;
}

std::string pointer_to(Link& link, const Focus& focus, MemoryLocation location) {
  if (!std::holds_alternative<GpuFocus>(focus))
    return fmt::format("{}{:#x}", is_gpu_address(link, location.address) ? "(@global char*)" : "", location.address);
  if (location.space != MemorySpace::constant)
    return fmt::format("(@{} char*){:#x}", name_of(location.space), location.address);
  return fmt::format("$_cuda_const_bank({},{:#x})", location.bank, location.address);
}

ReadResult read_memory(Link& link, Snapshot& gpu, const Focus& focus, MemoryLocation location, std::size_t size) {
  if (size == 0) return std::vector<std::uint8_t>{};
  const auto* thread = std::get_if<GpuFocus>(&focus);
  if (thread != nullptr && location.space == MemorySpace::parameter) {
    const auto base = parameter_base(link, gpu, *thread);
    if (!base) return ReadFailure{"the kernel has no parameters, or its code can't be read"};
    location = {MemorySpace::constant, *base + location.address};
  }
  // A light dump has the parameters, but not the rest of their bank.
  if (thread != nullptr && location.space == MemorySpace::constant && location.bank == 0) {
    auto parameters = read_at(link, focus, fmt::format("(@parameter char*){:#x}", location.address), size);
    if (parameters.index() == 0) return parameters;
  }
  return read_at(link, focus, pointer_to(link, focus, location), size);
}

std::string bytes_at(Link& link, Snapshot& gpu, const Focus& focus, MemoryLocation location, std::size_t size) {
  const auto* thread = std::get_if<GpuFocus>(&focus);
  auto space = fmt::format("@{} ", name_of(location.space));
  auto address = fmt::format("{:#x}", location.address);
  if (thread == nullptr) {
    space = is_gpu_address(link, location.address) ? "@global " : "";
  } else if (location.space == MemorySpace::parameter) {
    const auto base = parameter_base(link, gpu, *thread);
    if (!base) fail("The kernel has no parameters, or its code can't be read.");
    address = fmt::format("{:#x}", *base + location.address);
  } else if (location.space == MemorySpace::constant && location.bank == 0) {
    space = "@parameter ";
  } else if (location.space == MemorySpace::constant) {
    space = "@global ";
    address = pointer_to(link, focus, location);
  }
  return fmt::format("*({}char(*)[{}]){}", space, size, address);
}

std::string read_memory_by_file(Link& link, Snapshot& gpu, Machine& machine, const Focus& focus,
                                MemoryLocation location, std::size_t size) {
  const auto scratch = machine.make_scratch();
  const auto path = scratch->path() + "/memory";
  // gdb has no way to quote this name.
  if (path.find_first_of(" \t") != std::string::npos) fail("TMPDIR must not hold a blank: {}", scratch->path());
  query_large(link, {focus}, fmt::format("dump binary value {} {}", path, bytes_at(link, gpu, focus, location, size)),
              Mode::computing);
  auto bytes = machine.read_file(path);
  if (!bytes || bytes->size() != size)
    fail("cuda-gdb could not write {} to {}. Is that disk full?", byte_size(size), path);
  return std::move(*bytes);
}

std::string bytes_of_value(Link& link, const Context& context, const std::string& expression) {
  const auto size = query(link, context, fmt::format("output sizeof({})", expression), Mode::computing);
  // gdb converts between any two types of one size, but a string is an array of characters already.
  const auto cast = expression.starts_with('"') ? "" : fmt::format("(unsigned char[{}])", size);
  const auto line =
      fmt::format("with print repeats unlimited -- with print elements unlimited -- output/x {}({})", cast, expression);
  const auto list = query(link, context, line, Mode::computing);
  std::string bytes;
  for (auto byte : split(std::string_view(list).substr(1, list.size() - 2), ',')) {
    const auto value = parse_unsigned(trim(byte));
    if (!value) fail("Can't take the bytes of {}, which is {}.", expression, list);
    bytes += static_cast<char>(*value);
  }
  return bytes;
}

std::optional<Address> host_symbol_address(Link& link, std::string_view name) {
  return link.ask({any_host_thread(link)}, dialect::evaluation(fmt::format("(unsigned long)&{}", name)))
      .get()["value"]
      .number();
}

std::string read_host_memory(Link& link, Address address, std::size_t size) {
  if (size == 0) return {};
  const mi::Command command(fmt::format("-data-read-memory-bytes {:#x} {}", address, size));
  const auto reply = link.ask_afresh({any_host_thread(link)}, command).get();
  const auto digits = dialect::checked(reply)["memory"].first()["contents"].text();
  if (digits.size() != 2 * size) fail("Can't read {} at {:#x}.", byte_size(size), address);
  std::string bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2)
    bytes += static_cast<char>(parse_unsigned(fmt::format("0x{}", digits.substr(at, 2))).value_or(0));
  return bytes;
}

void write_host_memory(Link& link, Address address, std::string_view bytes) {
  auto command = fmt::format("-data-write-memory-bytes {:#x} ", address);
  for (const unsigned char byte : bytes) command += fmt::format("{:02x}", byte);
  dialect::checked(link.act({any_host_thread(link)}, mi::Command(command), Effect::settings).get());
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
