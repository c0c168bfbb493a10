// The man page and shell completion, written from the same declarations that the command line is parsed by.

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/subcommands/subcommand.hpp"
#include "debugger/commands/interpreter.hpp"
#include "ui_tty/terminal/output.hpp"

namespace warpsight {
namespace {

// Only the words of the flags may be read: their targets are gone.
Flags own_flags(const SubcommandEntry& entry) { return entry.make()->flags(); }

Flags shared_flags() {
  Flags flags;
  CommonOptions().declare(flags);
  flags.flags.push_back({"--version", "", "Print the version"});
  flags.flags.push_back({"--help", "", "Print the options"});
  return flags;
}

std::vector<Flag> all_flags(const SubcommandEntry& entry) {
  auto flags = own_flags(entry).flags;
  for (auto& flag : shared_flags().flags) flags.push_back(std::move(flag));
  return flags;
}

std::string escaping(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char letter : text)
    escaped += contains(special, {&letter, 1}) ? std::string{'\\', letter} : std::string{letter};
  return escaped;
}

std::string roff_item(std::string_view term, std::string_view rest, std::string_view text) {
  return fmt::format(".TP\n\\fB{}\\fR {}\n\\&{}.\n", escaping(term, "-\\"), escaping(rest, "-\\"),
                     escaping(text, "-\\"));
}

std::string roff_flags(const Flags& flags) {
  std::string text = flags.operands.name.empty() ? "" : roff_item(flags.operands.name, "", flags.operands.help);
  for (const auto& flag : flags.flags) text += roff_item(flag.names, flag.value_name, flag.help);
  return text;
}

std::string man_page() {
  auto page = fmt::format(
      ".TH WARPSIGHT 1 \"\" \"warpsight {}\"\n.SH NAME\nwarpsight \\- a terminal debugger for CUDA kernels\n.SH "
      "SYNOPSIS\n",
      version());
  for (const auto& entry : subcommands())
    page += fmt::format(".B warpsight {}\n[OPTIONS] {}\n.br\n", entry.name, own_flags(entry).operands.name);
  page +=
      ".SH DESCRIPTION\nwarpsight drives cuda\\-gdb, and says which thread, line and address are behind a fault, and "
      "who "
      "waits for whom in a hang.\n";
  for (const auto& entry : subcommands())
    page += fmt::format(".SS warpsight {}\n{}.\n{}", entry.name, entry.summary, roff_flags(own_flags(entry)));
  page += ".SH SHARED OPTIONS\n" + roff_flags(shared_flags()) +
          ".SH COMMANDS\nAny other command goes through to cuda\\-gdb.\n";
  Session unstarted({});
  const Interpreter interpreter(unstarted);
  for (const auto& command : interpreter.commands()) page += roff_item(command.name, command.usage, command.summary);
  return page + ".SH EXIT STATUS\n" + roff_item("0", "", "Done") +
         roff_item("1", "", "An expectation, a --batch command or a doctor check failed") +
         roff_item("2", "", "Bad usage, unreadable input or a missing program") +
         ".PP\n\\fBrun\\fR passes on the command's own status, except 70 for a GPU fault or hang and 125 for a failure "
         "of its own.\n"
         ".SH ENVIRONMENT\n" +
         roff_item("PATH, CUDA_HOME, CUDA_PATH", "", "Where NVIDIA's programs are looked for, before /usr/local/cuda") +
         roff_item("XDG_CACHE_HOME, XDG_STATE_HOME", "",
                   "Where disassembly, history and the console's state are kept") +
         roff_item("NO_COLOR", "", "Turns colour off") + ".SH SEE ALSO\nThe manual, in share/doc/warpsight.\n";
}

std::string bash_completion() {
  std::vector<std::string> names;
  std::string cases;
  for (const auto& entry : subcommands()) {
    std::vector<std::string> words;
    for (const auto& flag : all_flags(entry)) {
      for (const auto name : split(flag.names, ',')) words.emplace_back(name);
    }
    cases.insert(0, fmt::format("    {}) words='{}' ;;\n", entry.name.empty() ? "*" : entry.name, join(words, " ")));
    if (!entry.name.empty()) names.emplace_back(entry.name);
  }
  return fmt::format(R"sh(_warpsight() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} words
  case ${{COMP_WORDS[1]}} in
{}  esac
  if [[ ${{COMP_WORDS[COMP_CWORD - 1]}} == --color ]]; then
    words='auto always never'
  elif [[ $current != -* ]]; then
    ((COMP_CWORD == 1)) && words='{}' || words=
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current"; ((COMP_CWORD == 1)) && compgen -f -- "$current")
}}
complete -o default -o filenames -F _warpsight warpsight
)sh",
                     cases, join(names, " "));
}

std::string zsh_completion() {
  std::string names;
  std::string cases;
  for (const auto& entry : subcommands()) {
    std::vector<std::string> specs;
    for (const auto& flag : all_flags(entry)) {
      const auto value = flag.value_name.empty() ? "" : fmt::format(":{}:_files", escaping(flag.value_name, ":"));
      for (const auto name : split(flag.names, ','))
        specs.push_back(fmt::format("*{}[{}]{}", name, escaping(flag.help, "[]:"), value));
    }
    specs.emplace_back("*:file:_files");
    cases.insert(0, entry.name.empty() ? fmt::format("  *) _arguments {} ;;\n", shell_join(specs))
                                       : fmt::format("  {}) shift words; ((CURRENT--)); _arguments {} ;;\n", entry.name,
                                                     shell_join(specs)));
    if (!entry.name.empty()) names += ' ' + shell_quote(fmt::format("{}:{}", entry.name, entry.summary));
  }
  return fmt::format(
      "#compdef warpsight\nlocal -a subcommands=({} )\nif ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then\n"
      "  _describe subcommand subcommands\n  _files\n  return\nfi\ncase $words[2] in\n{}esac\n",
      names, cases);
}

class Generate : public Subcommand {
 public:
  Flags flags() override { return {.operands = {"man|bash|zsh", "What to print", &wanted_}}; }

  int run(CommonOptions& /*options*/) override {
    const auto wanted = join(wanted_, " ");
    if (wanted != "man" && wanted != "bash" && wanted != "zsh") fail("'warpsight generate' takes man, bash or zsh.");
    print_raw(wanted == "man" ? man_page() : wanted == "bash" ? bash_completion() : zsh_completion());
    return exit_done;
  }

 private:
  std::vector<std::string> wanted_;
};

}  // namespace

std::unique_ptr<Subcommand> make_generate() { return std::make_unique<Generate>(); }

}  // namespace warpsight
