#pragma once

// What `--batch --json` prints for a command. docs/formats.md describes the fields.

#include <optional>
#include <string>
#include <vector>

#include "debugger/commands/output.hpp"

namespace warpsight {

struct CommandRecord {
  std::string command;
  Outputs outputs;
  std::optional<std::string> error;
  std::string program_output;        // What the program printed while the command ran.
  std::vector<std::string> notices;  // Logged traps, dprintf lines and cuda-gdb's warnings.
};

// One line of JSON, with its newline.
std::string command_json_line(const CommandRecord& record);

}  // namespace warpsight
