#include "debugger/session/parameter_names.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/session/kernel_arguments.hpp"
#include "debugger/session/machine_state.hpp"
#include "debugger/session/values.hpp"

namespace warpsight {
namespace {

class ParameterValues {
 public:
  ParameterValues(Session& session, const Focus& focus, std::shared_ptr<const LaunchedKernel> kernel)
      : session_(session), thread_(focus), kernel_(std::move(kernel)), parameters_(kernel_->parameters) {}

  // What stands for the word in an expression. Empty if it is no parameter.
  std::optional<std::string> text_for(std::string_view word) {
    const auto name = word.substr(0, word.find('.'));
    const auto* const parameter = find(name);
    if (parameter == nullptr) return std::nullopt;
    const auto type = arrays::parse_declared_type(parameter->type);
    if (name != word) {
      const auto offset = parse_unsigned(word.substr(name.size() + 1));
      if (!offset || *offset > parameter->size || parameter->size - *offset < sizeof(Address)) refuse(*parameter, name);
      return fmt::format("{:#x}", word_at(parameter->offset + *offset, sizeof(Address)));
    }
    if (parameter->size > sizeof(Address)) refuse(*parameter, name);
    const auto bits = word_at(parameter->offset, parameter->size);
    const auto own = type.element();
    if (!type.is_pointer) return own ? "(" + format_number(bits, own->format) + ")" : fmt::format("{:#x}", bits);
    if (!element) element = own;
    // gdb knows none of the program's types here. One of the same size gives the same pointer arithmetic.
    return fmt::format("((@global char(*)[{}]){:#x})", own ? own->format.size * own->lanes : 1, bits);
  }

  std::optional<arrays::ElementType> element;

 private:
  const sass::KernelParameter* find(std::string_view name) const {
    constexpr std::string_view prefix = "$param";
    if (const auto number = name.starts_with(prefix) ? parse_unsigned(name.substr(prefix.size())) : std::nullopt) {
      if (*number == 0 || *number > parameters_.size())
        fail("There is no {}: the kernel has {}.", name, counted(parameters_.size(), "parameter"));
      return &parameters_[*number - 1];
    }
    const auto found = std::ranges::find(parameters_, name, &sass::KernelParameter::name);
    return found != parameters_.end() && !name.empty() ? &*found : nullptr;
  }

  std::uint64_t word_at(Address offset, std::uint32_t size) {
    const auto bytes = kernel_->bytes.substr(offset, size);
    return arrays::Array{.format = {.size = size}, .bytes = bytes}.bits_at(0);
  }

  // Padding and small integers make words that look like pointers, so each one is tried.
  [[noreturn]] void refuse(const sass::KernelParameter& parameter, std::string_view name) {
    std::string pointers;
    for (Address offset = 0; offset + sizeof(Address) <= parameter.size; offset += sizeof(Address)) {
      const auto word = word_at(parameter.offset + offset, sizeof(Address));
      const auto read =
          gdb::read_memory(session_.link(), *session_.snapshot(), thread_, {MemorySpace::global, word}, 1);
      if (!std::holds_alternative<gdb::ReadFailure>(read))
        pointers += fmt::format("\n  {}.{} = {:#x}", name, offset, word);
    }
    fail(
        "{} is a parameter of {}, and a build without -G does not name its members. {}{}", name,
        byte_size(parameter.size),
        pointers.empty() ? "None of its words points to memory that can be read." : "Its pointers go by their offsets:",
        pointers);
  }

  Session& session_;
  Focus thread_;
  std::shared_ptr<const LaunchedKernel> kernel_;
  const std::vector<sass::KernelParameter>& parameters_;
};

}  // namespace

std::optional<ResolvedParameters> with_parameter_values(Session& session, const Context& context,
                                                        const std::string& expression) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$.";
  const bool numbered = contains(expression, "$param");
  const auto* const thread = std::get_if<GpuFocus>(&context.focus);
  const auto finished = session.stop() != nullptr ? session.stop()->finished : nullptr;
  if (thread == nullptr && !finished) {
    if (numbered) fail("A kernel's parameters can be named in that kernel, or at 'break launch PATTERN done'.");
    return std::nullopt;
  }
  if (!numbered && !type_of(session, context, expression).empty()) return std::nullopt;
  // With -G, a name that gdb knows may be wrongly used, and gdb's message is then the right one.
  if (!numbered && thread != nullptr && !locals(session, context).empty()) return std::nullopt;
  ParameterValues values(session, context.focus, thread != nullptr ? launched_kernel(session, *thread) : finished);
  std::string resolved;
  for (std::string_view rest = expression; !rest.empty();) {
    const auto word = rest.substr(0, std::max<std::size_t>(1, rest.find_first_not_of(letters)));
    resolved += values.text_for(word).value_or(std::string(word));
    rest.remove_prefix(word.size());
  }
  return resolved != expression ? std::optional(ResolvedParameters{resolved, values.element}) : std::nullopt;
}

}  // namespace warpsight
