#include "debugger/session/unset_variables.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/binary/debug_info.hpp"

namespace warpsight {
namespace {

// The names in an expression, without members, built-in variables, registers and convenience variables.
std::vector<std::string> variables_named_in(std::string_view expression) {
  const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  constexpr auto built_in =
      std::to_array<std::string_view>({"threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize"});
  std::vector<std::string> names;
  for (const auto* at = expression.begin(); (at = std::find_if(at, expression.end(), is_letter)) != expression.end();) {
    const auto* const end = std::find_if_not(at, expression.end(), is_letter);
    const auto before = trim({expression.begin(), at});
    const std::string_view name(at, end);
    const bool is_other = before.ends_with('.') || before.ends_with("->") || before.ends_with('$') ||
                          std::isdigit(static_cast<unsigned char>(*at)) != 0 || std::ranges::count(built_in, name) > 0;
    if (!is_other) names.emplace_back(name);
    at = end;
  }
  return names;
}

}  // namespace

struct UnsetVariables::Module {
  explicit Module(std::string_view bytes) : cubin(bytes) {}

  sass::Cubin cubin;
  sass::DebugInfo debug_info{cubin};
};

UnsetVariables::UnsetVariables(Session& session, std::string_view expression)
    : session_(session), names_(variables_named_in(expression)) {}

UnsetVariables::~UnsetVariables() = default;

std::map<std::string, int> UnsetVariables::declarations_at(DeviceId device, Address pc, int inlining) {
  try {
    if (!gpu_) gpu_ = session_.snapshot();
    const auto code = gpu_->code_at(device, pc);
    if (!code) return {};
    auto& module = modules_[code->relocated.data()];
    if (!module) module = std::make_unique<Module>(code->relocated);
    const auto* const function = module->cubin.function_at(pc);
    if (function == nullptr) return {};
    return module->debug_info.declarations(function->section, pc, inlining);
  } catch (const Error&) {
    return {};
  }
}

std::optional<std::string> UnsetVariables::find(DeviceId device, const std::vector<Frame>& stack, int level) {
  if (names_.empty() || level >= std::ssize(stack) || !stack[level].pc || !stack[level].line) return std::nullopt;
  const auto frame = stack.begin() + level;
  const std::pair key(*frame->pc,
                      static_cast<int>(std::ranges::find(frame, stack.end(), false, &Frame::inlined) - frame));
  if (!declarations_.contains(key)) declarations_.emplace(key, declarations_at(device, key.first, key.second));
  const auto& declared = declarations_[key];
  for (const auto& name : names_) {
    const auto found = declared.find(name);
    if (found == declared.end() || found->second < *frame->line) continue;
    if (found->second > *frame->line) return name;
    // A loop comes back to the line that declares its counter.
    const auto text = session_.sources().line(frame->file, *frame->line).value_or("");
    if (!contains(text, "for (") && !contains(text, "for(")) return name;
  }
  return std::nullopt;
}

}  // namespace warpsight
