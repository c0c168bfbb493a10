#pragma once

// A subcommand's command line, declared as data: the parser, --help, the man page and shell completion all read it.

#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace warpsight {

struct Flag {
  std::string names;       // "--json", or "-o,--output"
  std::string value_name;  // "FILE". Empty for a switch.
  std::string help;
  // A vector takes repeats, and so does a function, which sees them in order with other flags'.
  std::variant<bool*, int*, std::string*, std::vector<std::string>*, std::function<void(const std::string&)>> target;
};

struct Operands {
  std::string name;  // "DUMP_OR_FOLDER…"
  std::string help;
  std::vector<std::string>* target = nullptr;
  bool end_flags = false;  // From the first operand on, everything is one: they are another program's command line.
};

struct Flags {
  std::vector<Flag> flags;
  Operands operands;
};

// Fills the targets. False when it has answered --help instead. Fails on bad usage.
bool parse_flags(const Flags& flags, const std::string& command, const std::string& summary,
                 std::vector<std::string> arguments);

}  // namespace warpsight
