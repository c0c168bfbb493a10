#include "debugger/commands/script_text.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight {
namespace {

// In these blocks, nothing but `end` is a command.
bool holds_plain_text(std::string_view line) {
  const auto word = take_command_word(line);
  return word == "python" || word == "py" || word == "guile" || word == "document";
}

std::vector<ScriptLine> joined_lines(std::string_view script) {
  std::vector<ScriptLine> lines;
  bool continued = false;
  int number = 0;
  for (const auto ended_by_newline : split_lines(script)) {
    for (auto line : split(ended_by_newline, '\r')) {
      ++number;
      if (!continued) lines.push_back({.number = number});
      continued = line.ends_with('\\');
      lines.back().text += line.substr(0, line.size() - (continued ? 1 : 0));
    }
  }
  return lines;
}

}  // namespace

std::string_view take_command_word(std::string_view& text) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
  text = trim(text);
  const auto name = text.substr(0, text.starts_with('!') ? 1 : text.find_first_not_of(letters));
  text = trim(text.substr(name.size()));
  return name;
}

bool opens_block(std::string_view line) {
  const auto word = take_command_word(line);
  if (word == "python" || word == "py" || word == "guile") return line.empty();
  return word == "if" || word == "while" || word == "define" || word == "document" ||
         (word.size() >= 4 && std::string_view("commands").starts_with(word));
}

std::vector<ScriptLine> split_script(std::string_view script) {
  std::vector<ScriptLine> commands;
  int depth = 0;
  bool in_plain_text = false;
  for (const auto& line : joined_lines(script)) {
    const auto words = trim(line.text);
    if (depth > 0) {
      commands.back().text.append("\n").append(line.text);
    } else if (!words.empty() && !words.starts_with('#')) {
      commands.push_back({std::string(words), line.number});
    }
    if (words == "end" && depth > 0) {
      --depth;
      in_plain_text = false;
    } else if (!in_plain_text && opens_block(words)) {
      ++depth;
      in_plain_text = holds_plain_text(words);
    }
  }
  if (depth > 0) commands.back().unfinished = true;
  return commands;
}

std::vector<std::string> split_arguments(std::string_view text) {
  std::vector<std::string> arguments;
  char quote = 0;
  bool escaped = false;
  bool in_argument = false;
  for (const char letter : text) {
    if (quote == 0 && !escaped && (letter == ' ' || letter == '\t')) {
      in_argument = false;
      continue;
    }
    if (!std::exchange(in_argument, true)) arguments.emplace_back();
    arguments.back() += letter;
    if (std::exchange(escaped, !escaped && letter == '\\')) continue;
    if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    }
  }
  return arguments;
}

std::string with_arguments(std::string_view line, const std::vector<std::string>& arguments) {
  constexpr std::string_view marker = "$arg";
  std::string result;
  for (auto at = line.find(marker); at != std::string_view::npos; at = line.find(marker)) {
    result += line.substr(0, at);
    line.remove_prefix(at + marker.size());
    const auto digits = line.substr(0, line.find_first_not_of("0123456789"));
    if (line.starts_with('c')) {
      result += std::to_string(arguments.size());
      line.remove_prefix(1);
    } else if (const auto index = parse_unsigned(digits)) {
      if (*index >= arguments.size()) fail("Missing argument {} in user function.", *index);
      result += arguments[*index];
      line.remove_prefix(digits.size());
    } else {
      result += marker;
    }
  }
  return result.append(line);
}

}  // namespace warpsight
