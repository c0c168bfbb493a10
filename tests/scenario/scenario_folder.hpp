#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight::testing {

// A folder with a space in its name, holding the host program `story`.
class ScenarioFolder {
 public:
  ScenarioFolder() {
    create_directory(path_);
    copy_file(host_program("tests/data/programs/story.cpp", {"-g", "-O0", "-std=c++17"}), path_ / "story");
  }

  const Path& path() const { return path_; }

  std::string write(const std::string& name, std::string_view text) const {
    write_file_atomically(path_ / name, text);
    return path_ / name;
  }

  // Runs warpsight with this as its working folder.
  ProcessResult run(std::vector<std::string> arguments,
                    std::vector<std::pair<std::string, std::string>> environment = {}) const {
    arguments.insert(arguments.begin(), warpsight_program());
    return run_process({std::move(arguments), std::move(environment), path_}, {}, std::chrono::minutes(3));
  }

  // The same, on a machine with no cuda-gdb, no nvdisasm and no cache.
  ProcessResult run_bare(std::vector<std::string> arguments) const {
    return run(std::move(arguments),
               {{"PATH", "/nowhere"}, {"CUDA_HOME", "/nowhere"}, {"XDG_CACHE_HOME", root_ / "cache"}});
  }

 private:
  TemporaryFolder root_;
  Path path_ = root_ / "my tests";
};

inline std::vector<std::string> batch(std::vector<std::string> arguments, const std::vector<std::string>& commands) {
  const auto after_subcommand = arguments.begin() + (arguments.front() == "replay" ? 1 : 0);
  std::vector<std::string> flags{"--batch"};
  for (const auto& command : commands) flags.insert(flags.end(), {"-ex", command});
  arguments.insert(after_subcommand, flags.begin(), flags.end());
  return arguments;
}

}  // namespace warpsight::testing
