#include "cli/options/flags.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/error.hpp"
#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "ui_tty/terminal/output.hpp"

namespace warpsight {
namespace {

// gdb's "-ex" is a long name with one dash, which CLI11 would read as "-e -x".
std::string with_two_dashes(std::string_view name) {
  return (name.size() > 2 && name[0] == '-' && name[1] != '-' ? "-" : "") + std::string(name);
}

const Flag* find_flag(const Flags& flags, std::string_view argument) {
  const auto wanted = with_two_dashes(argument.substr(0, argument.find('=')));
  for (const auto& flag : flags.flags) {
    for (const auto name : split(flag.names, ',')) {
      if (with_two_dashes(name) == wanted) return &flag;
    }
  }
  return nullptr;
}

[[noreturn]] void refuse_unknown(const Flags& flags, const std::string& command, const std::string& argument) {
  std::vector<std::string> names;
  for (const auto& flag : flags.flags) {
    for (const auto name : split(flag.names, ',')) names.emplace_back(name);
  }
  const auto meant = closest_word(argument, names);
  fail("Unknown option {}.{} See '{} --help'.", argument, meant ? " Did you mean " + *meant + "?" : "", command);
}

void show_help(const Flags& flags, const std::string& command, const std::string& summary) {
  StyledText text = styled(fmt::format("usage: {} [OPTIONS] {}\n\n{}\n\n", command, flags.operands.name, summary));
  std::vector<Line> rows;
  if (!flags.operands.name.empty()) rows.push_back({{"  " + flags.operands.name, Style::name}, {flags.operands.help}});
  for (const auto& flag : flags.flags) {
    rows.push_back({{fmt::format("  {} {}", flag.names, flag.value_name), Style::name}, {flag.help}});
  }
  append(text, table({{}, {}}, rows));
  print(text);
}

void declare(CLI::App& app, const Flag& flag) {
  std::vector<std::string> spellings;
  for (const auto name : split(flag.names, ',')) spellings.push_back(with_two_dashes(name));
  const auto names = join(spellings, ",");
  std::visit(Overloaded{[&](bool* target) { app.add_flag(names, *target); },
                        [&](std::vector<std::string>* target) {
                          app.add_option_function<std::string>(
                                 names, [target](const auto& value) { target->push_back(value); })
                              ->trigger_on_parse();
                        },
                        [&](const std::function<void(const std::string&)>& take) {
                          app.add_option_function<std::string>(names, take)->trigger_on_parse();
                        },
                        [&](auto* target) { app.add_option(names, *target)->take_last(); }},
             flag.target);
}

}  // namespace

bool parse_flags(const Flags& flags, const std::string& command, const std::string& summary,
                 std::vector<std::string> arguments) {
  // Operands are picked out here, so that nothing in another program's command line is taken for a flag of ours.
  std::vector<std::string> ours;
  std::vector<std::string> operands;
  bool flags_ended = false;
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    if (flags_ended || argument->size() < 2 || !argument->starts_with('-')) {
      operands.push_back(*argument);
      flags_ended |= flags.operands.end_flags;
    } else if (*argument == "--") {
      flags_ended = true;
    } else if (*argument == "--help" || *argument == "-h") {
      show_help(flags, command, summary);
      return false;
    } else {
      const Flag* const flag = find_flag(flags, *argument);
      if (flag == nullptr) refuse_unknown(flags, command, *argument);
      ours.push_back(with_two_dashes(*argument));
      if (std::holds_alternative<bool*>(flag->target) || contains(*argument, "=")) continue;
      if (++argument == arguments.end())
        fail("{} needs a value: {} {}", arguments.back(), arguments.back(), flag->value_name);
      ours.push_back(*argument);
    }
  }
  if (flags.operands.target != nullptr) {
    *flags.operands.target = std::move(operands);
  } else if (!operands.empty()) {
    fail("'{}' takes no operand, but got '{}'.", command, operands[0]);
  }

  CLI::App app;
  for (const auto& flag : flags.flags) declare(app, flag);
  std::ranges::reverse(ours);
  try {
    app.parse(ours);
  } catch (const CLI::Error& error) {
    fail("{}. See '{} --help'.", error.what(), command);
  }
  return true;
}

}  // namespace warpsight
