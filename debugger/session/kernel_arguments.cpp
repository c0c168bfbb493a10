#include "debugger/session/kernel_arguments.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/sass/disassembler.hpp"
#include "debugger/sass/parameters.hpp"
#include "debugger/session/machine_state.hpp"
#include "debugger/session/stack.hpp"
#include "debugger/session/values.hpp"

namespace warpsight {
namespace {

// A pointer, a struct and an unknown type are shown in hexadecimal, unless they are too small for an address or a
// float.
std::string argument_text(std::string_view type, std::span<const std::uint8_t> bytes) {
  using Kind = NumberFormat::Kind;
  constexpr std::uint64_t largest_count = 1 << 23;
  const auto declared = arrays::parse_declared_type(type);
  const auto element = declared.is_pointer ? std::nullopt : declared.element();
  const auto fits = [&](std::uint32_t size) { return bytes.size() % size == 0; };
  const auto format = element && fits(element->format.size) ? element->format
                                                            : NumberFormat{Kind::hex, fits(8)   ? 8U
                                                                                      : fits(4) ? 4U
                                                                                      : fits(2) ? 2U
                                                                                                : 1U};
  std::vector<std::string> words;
  for (std::size_t at = 0; at < bytes.size(); at += format.size) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bytes[at], format.size);
    const bool is_count = bits < largest_count && format.size >= 4 && !declared.is_pointer;
    words.push_back(format.kind != Kind::hex ? format_number(bits, format)
                    : is_count               ? std::to_string(bits)
                                             : fmt::format("{:#x}", bits));
  }
  return words.size() == 1 ? words[0] : "{" + join(words, ", ") + "}";
}

std::vector<Variable> arguments_from_memory(Session& session, const GpuFocus& thread) {
  std::vector<Variable> variables;
  for (const auto& [offset, size, type, name] : parameters_of_kernel(session, thread)) {
    const auto value = argument_text(type, read_memory(session, thread, {MemorySpace::parameter, offset}, size));
    variables.push_back({.name = name.empty() ? fmt::format("parameter {}", variables.size() + 1) : name,
                         .type = type,
                         .value = value});
  }
  return variables;
}

}  // namespace

std::vector<sass::KernelParameter> parameters_of_kernel(Session& session, const GpuFocus& thread) {
  const auto stack = stack_of(session, thread);
  const Address in_kernel = stack.empty() ? 0 : stack.back().pc.value_or(0);
  const auto snapshot = session.snapshot();
  const auto image = snapshot->code_at(thread.slot.device, in_kernel);
  const auto kernel = image ? session.disassembler().function_at(*image, in_kernel) : nullptr;
  if (!kernel || !kernel->symbol.is_kernel) fail("The kernel's code is not available, so its parameters are unknown.");
  return kernel_parameters(sass::Cubin(image->relocated), *kernel, session.sources());
}

std::shared_ptr<const LaunchedKernel> launched_kernel(Session& session, const GpuFocus& thread) {
  auto parameters = parameters_of_kernel(session, thread);
  const std::size_t size = parameters.empty() ? 0 : parameters.back().offset + parameters.back().size;
  return std::make_shared<const LaunchedKernel>(
      LaunchedKernel{stack_of(session, thread).back().function, std::move(parameters),
                     read_bytes(session, thread, {MemorySpace::parameter, 0}, size)});
}

KernelArguments kernel_arguments(Session& session, const GpuFocus& thread) {
  const auto stack = stack_of(session, thread);
  if (stack.empty()) fail("This thread's stack can't be read.");
  KernelArguments arguments{.context = {thread, static_cast<int>(stack.size()) - 1}};
  const auto count = std::ranges::count_if(locals(session, arguments.context), &Local::argument);
  if (count == 0) {
    arguments.variables = arguments_from_memory(session, thread);
  } else {
    arguments.variables = local_variables(session, arguments.context);
    arguments.variables.resize(count);
  }
  return arguments;
}

}  // namespace warpsight
