#include "debugger/recording/privacy.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.hpp"

namespace warpsight::recording {
namespace {

constexpr std::size_t telling_length = 8;
constexpr std::string_view stand_in = "<environment variable>";

bool is_name_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

// How much of `text` spells the start of `value`. Backslashes that MI or gdb put in are passed over.
std::pair<std::size_t, std::size_t> common_start(std::string_view text, std::string_view value) {
  std::size_t in_text = 0;
  std::size_t in_value = 0;
  for (std::size_t at = 0; at < text.size() && in_value < value.size(); ++at) {
    if (text[at] == value[in_value]) {
      ++in_value;
      in_text = at + 1;
    } else if (text[at] != '\\' && text[at] != '\r') {
      break;
    }
  }
  return {in_text, in_value};
}

bool means_environment(std::string_view word) {
  return word.size() > 1 && std::string_view("environment").starts_with(word);
}

bool is_secret(std::string_view name, std::string_view value) {
  constexpr std::array marks{"SECRET", "TOKEN", "PASSW", "CREDENTIAL", "_KEY"};
  return value.size() >= telling_length && !value.starts_with('/') &&
         std::ranges::any_of(marks, [&](const char* mark) { return contains(name, mark); });
}

}  // namespace

EnvironmentFilter::EnvironmentFilter() {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto equals = text.find('=');
    if (equals != std::string_view::npos && equals + 1 < text.size()) {
      variables_.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  for (const auto& [name, value] : variables_) {
    if (is_secret(name, value)) secrets_.push_back(value);
  }
}

void EnvironmentFilter::learn(std::string_view console_line) {
  if (take_word(console_line) != "set" || !means_environment(take_word(console_line))) return;
  const std::string name(console_line.substr(0, console_line.find_first_of("= \t")));
  variables_.erase(name);
  set_by_user_.insert(name);
}

bool EnvironmentFilter::would_reveal(std::string_view command) const {
  if (command.starts_with('!') || command.starts_with('|')) return true;
  auto rest = command;
  const auto verb = take_word(rest);
  if (verb == "shell" || verb == "she" || verb == "shel" || verb == "pipe") return true;
  if (verb.ends_with("show") || verb == "sho")
    return means_environment(take_word(rest)) && !set_by_user_.contains(rest);
  std::string words(command);
  std::ranges::replace_if(words, [](unsigned char letter) { return std::isalpha(letter) == 0; }, ' ');
  return std::ranges::any_of(split(words, ' '),
                             [](auto word) { return word == "environ" || word == "envp" || word == "getenv"; });
}

std::string EnvironmentFilter::apply(std::string_view text) const {
  std::string filtered;
  std::size_t copied = 0;
  for (auto equals = text.find('='); equals != std::string_view::npos; equals = text.find('=', equals + 1)) {
    auto start = equals;
    while (start > copied && is_name_letter(text[start - 1])) --start;
    if (start > copied && start < equals && text[start - 1] == '\\') ++start;  // "\nNAME=" inside an MI string.
    const auto variable = variables_.find(text.substr(start, equals - start));
    if (variable == variables_.end()) continue;
    const auto [in_text, in_value] = common_start(text.substr(equals + 1), variable->second);
    if (in_value < std::min(telling_length, variable->second.size())) continue;
    (filtered += text.substr(copied, start - copied)) += stand_in;
    equals += in_text;
    copied = equals + 1;
  }
  filtered += text.substr(copied);
  for (const auto& secret : secrets_) {
    for (auto at = filtered.find(secret); at != std::string::npos; at = filtered.find(secret, at + stand_in.size())) {
      filtered.replace(at, secret.size(), stand_in);
    }
  }
  return filtered;
}

}  // namespace warpsight::recording
