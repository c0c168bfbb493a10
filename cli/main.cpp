#include <fmt/format.h>

#include <algorithm>
#include <clocale>
#include <csignal>

#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/subcommands/subcommand.hpp"
#include "ui_tty/terminal/output.hpp"

namespace warpsight {
namespace {

// Takes the subcommand's name out of the arguments. The shared flags may come before it.
const SubcommandEntry& take_subcommand(std::vector<std::string>& arguments) {
  Flags shared;
  CommonOptions options;
  options.declare(shared);
  auto word = arguments.begin();
  while (word != arguments.end()) {
    const auto name = word->substr(0, word->find('='));
    if (std::ranges::find(shared.flags, name, &Flag::names) == shared.flags.end()) break;
    word += std::min<std::ptrdiff_t>(name == *word ? 2 : 1, arguments.end() - word);
  }
  for (const auto& entry : subcommands().subspan(1)) {
    if (word != arguments.end() && *word == entry.name) {
      arguments.erase(word);
      return entry;
    }
  }
  return subcommands().front();
}

std::string summary_of(const SubcommandEntry& entry) {
  auto summary = fmt::format("{}.", entry.summary);
  if (!entry.name.empty()) return summary;
  summary += " Or one of these, each with its own --help:\n";
  for (const auto& other : subcommands().subspan(1)) {
    summary += fmt::format("\n  warpsight {:8} {}", other.name, other.summary);
  }
  return summary;
}

int run(std::vector<std::string> arguments) {
  const auto& entry = take_subcommand(arguments);
  const auto subcommand = entry.make();
  try {
    CommonOptions options;
    bool wants_version = false;
    auto flags = subcommand->flags();
    options.declare(flags);
    flags.flags.push_back({"--version", "", "Print the version", &wants_version});
    const std::string command(trim(fmt::format("warpsight {}", entry.name)));
    if (!parse_flags(flags, command, summary_of(entry), std::move(arguments))) return exit_done;
    if (wants_version) {
      print_raw(fmt::format("warpsight {}\n", version()));
      return exit_done;
    }
    options.apply();
    return subcommand->run(options);
  } catch (const std::exception& error) {
    print_error(error.what());
    return subcommand->error_code();
  }
}

}  // namespace
}  // namespace warpsight

int main(int argc, char** argv) {
  std::setlocale(LC_CTYPE, "");
  // A closed pipe or a file size limit is an error to report, after cleaning up.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return warpsight::run({argv + 1, argv + argc});
}
