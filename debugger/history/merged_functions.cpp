#include "debugger/history/merged_functions.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "debugger/binary/names.hpp"
#include "debugger/history/source_words.hpp"

namespace warpsight::history {
namespace {

bool defines(std::string_view line, std::string_view name) {
  const auto words = words_in(line.substr(0, line.find('(')));
  return contains(line, "(") && words.size() > 1 && words.back() == name && words.front() != "return" &&
         line.substr(0, line.find('(')).find_first_of("=#.") == std::string_view::npos &&
         (contains(line, "{") || !trim(line).ends_with(';'));
}

bool is_defined_in(const SourceFile& file, std::string_view name) {
  return std::ranges::any_of(file.lines,
                             [&](const std::string& line) { return contains(line, name) && defines(line, name); });
}

}  // namespace

void correct_merged_functions(std::vector<Frame>& chain, Sources& sources) {
  for (std::size_t index = 0; index + 1 < chain.size(); ++index) {
    auto& frame = chain[index];
    const auto& caller = chain[index + 1];
    if (!is_user_code(frame) || !is_user_code(caller)) continue;
    const auto name = sass::short_name(sass::demangle(frame.function));
    const auto words = words_in(std::string_view(name).substr(0, name.find('<')));
    const auto file = sources.find(frame.file);
    const auto calling_file = sources.find(caller.file);
    if (words.empty() || !file || !calling_file || *caller.line > std::ssize(calling_file->lines)) continue;
    const auto& line = calling_file->lines[*caller.line - 1];
    if (has_word(line, words.back()) || contains(name, "operator") || contains(name, "~") ||
        !is_defined_in(*file, words.back()))
      continue;
    auto called = words_in(line);
    std::erase_if(called, [&](std::string_view word) {
      return !contains(line, std::string(word) + "(") || defines(line, word) || !is_defined_in(*file, word);
    });
    if (!called.empty()) frame = {.function = called.size() == 1 ? std::string(called[0]) : "", .inlined = true};
  }
}

}  // namespace warpsight::history
