#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/commands/families.hpp"
#include "debugger/session/variables.hpp"

namespace warpsight {
namespace {

// The brace that closes the one at the start of `text`.
std::size_t closing_brace(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '{') ++depth;
    if (text[at] == '}' && --depth == 0) return at;
  }
  return std::string_view::npos;
}

// An expression that fails leaves its error in the text, so that a breakpoint's later commands still run.
Outputs log_message(const Call& call) {
  std::string text;
  for (auto rest = call.arguments; !rest.empty();) {
    const auto end = rest.starts_with('{') ? closing_brace(rest) : std::string_view::npos;
    if (end == std::string_view::npos) {
      text += rest.front();
      rest.remove_prefix(1);
      continue;
    }
    try {
      text += evaluate_variable(call.session, call.session.context(), std::string(rest.substr(1, end - 1))).value;
    } catch (const Error& error) {
      text += fmt::format("<error: {}>", error.what());
    }
    rest.remove_prefix(end + 1);
  }
  return said(text);
}

}  // namespace

std::vector<CommandSpec> log_commands() {
  return {{.name = "log-message",
           .usage = "TEXT",
           .summary = "Print the text, with each {EXPRESSION} replaced by its value",
           .examples = {{"log-message thread {threadIdx.x} has {sum}", "Useful among a breakpoint's commands"}},
           .run = log_message}};
}

}  // namespace warpsight
