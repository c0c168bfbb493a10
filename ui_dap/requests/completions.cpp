#include <algorithm>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "ui_dap/requests/handlers.hpp"

namespace warpsight::dap {
namespace {

// The protocol counts columns in UTF-16 code units.
std::string_view first_units(std::string_view text, std::int64_t units) {
  std::size_t end = 0;
  while (end < text.size() && units > 0) {
    const auto next = next_character(text, end);
    units -= next - end == 4 ? 2 : 1;
    end = next;
  }
  return text.substr(0, end);
}

}  // namespace

Json on_completions(Exchange& exchange) {
  const auto& arguments = exchange.arguments();
  const auto& editor = exchange.connection.editor;
  const auto text = arguments.required_text("text");
  const auto lines = split(text, '\n');
  const std::size_t line = arguments.integer("line", editor.first_line).value_or(editor.first_line) - editor.first_line;
  const auto column = arguments.required_integer("column", editor.first_column);
  const std::string typed(first_units(line < lines.size() ? lines[line] : "", column - editor.first_column));

  // An item replaces the ASCII word before the cursor.
  constexpr std::string_view word_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-$";
  const auto kept = typed.find_last_not_of(word_letters) + 1;
  const auto length = static_cast<std::int64_t>(typed.size() - kept);
  auto targets = Json::array();
  const auto complete_after = [&](const std::string& command) {
    for (const auto& whole : exchange.debuggee().interpreter.complete(command + typed)) {
      if (!whole.starts_with(command + typed.substr(0, kept))) continue;
      targets.push_back({{"label", trim(std::string_view(whole).substr(command.size() + kept))},
                         {"start", std::max<std::int64_t>(editor.first_column, column - length)},
                         {"length", length}});
    }
  };
  complete_after("");
  if (targets.empty() && !typed.empty()) complete_after("print ");
  return {{"targets", targets}};
}

}  // namespace warpsight::dap
