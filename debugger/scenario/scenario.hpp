#pragma once

// A scenario file, read and checked: the prompt's commands, with expectations between them.

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/event_loop.hpp"
#include "base/files.hpp"
#include "debugger/scenario/expectation.hpp"

namespace warpsight::scenario {

constexpr std::string_view scenario_extension = ".scenario";
constexpr std::size_t max_scenario_size = 16 << 20;
constexpr std::size_t max_line_length = 64 << 10;

struct RunCommand {
  std::optional<Duration> interrupt_after;
};
struct Build {
  std::string shell_command;
};
struct SetEnvironment {
  std::string name;
  std::string value;
};

struct Step {
  int line = 0;
  std::string text;               // As written, without its comment. A define … end block is one step.
  std::optional<Duration> limit;  // From the last `timeout` line.
  std::variant<RunCommand, Expectation, Build, SetEnvironment> action;
};

struct Mistake {
  int line = 0;  // 0 for the file as a whole.
  std::string message;
};

struct Scenario {
  Path path;
  bool needs_gpu = false;
  std::vector<Step> steps;
  std::vector<Mistake> mistakes;  // A scenario with any of these must not be run.

  std::size_t expectation_count() const;
};

Scenario parse_scenario(std::string_view bytes, Path path);
// A file that can't be read is a scenario with a mistake.
Scenario read_scenario(const Path& path);

// The files themselves, and every *.scenario under the folders, by name. Fails for a folder with none.
std::vector<Path> find_scenarios(const std::vector<std::string>& files_and_folders);

}  // namespace warpsight::scenario
