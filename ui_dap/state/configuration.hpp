#pragma once

// The arguments of `launch` and `attach`. docs/editor.md describes them.

#include <optional>
#include <string>
#include <vector>

#include "debugger/machine/sources.hpp"
#include "ui_dap/protocol/arguments.hpp"

namespace warpsight::dap {

struct EnvironmentChange {
  std::string name;
  std::optional<std::string> value;  // Empty to remove the variable.

  bool operator==(const EnvironmentChange&) const = default;
};

struct Configuration {
  std::string program;  // A program, a dump or a recording.
  std::optional<int> process_id;
  std::string arguments;  // As a shell would read them.
  std::string folder;
  std::vector<EnvironmentChange> environment;
  std::string debugger_path;
  std::vector<std::string> init_commands;
  bool stop_at_entry = false;
  bool break_on_launch = false;
  std::string on_api_error;
  bool no_debug = false;
  bool keeps_history = true;
  std::string ssh_host;
  std::string prefix;
  std::vector<SourceMapping> source_mappings;
};

// These fail with the name of the field that is wrong. They read `envFile` on this machine.
Configuration launch_configuration(const Arguments& arguments);
Configuration attach_configuration(const Arguments& arguments);

// Lines of NAME=VALUE, `export NAME=VALUE` or `unset NAME`. `name` is the file's, for messages.
std::vector<EnvironmentChange> parse_environment_file(std::string_view bytes, std::string_view name);

}  // namespace warpsight::dap
