#pragma once

// Runs programs with the library, against tests/data/history/driver.cpp.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/history/history.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight::testing {

inline Path stand_in_driver() {
  static const auto path = [] {
    const auto built =
        host_program("tests/data/history/driver.cpp", {"-shared", "-fPIC", "-Wl,-Bsymbolic,-soname,libcuda.so.1"});
    const auto named = built.parent_path() / "libcuda.so.1";
    std::error_code exists_already;
    create_symlink(built.filename(), named, exists_already);
    return named;
  }();
  return path;
}

// Optimised, so that its stacks have inlined calls and no frame pointers.
inline std::string stand_in_job() {
  static const auto path = host_program("tests/data/history/job.cpp",
                                        {"-g", "-O2", "-fno-optimize-sibling-calls", stand_in_driver(),
                                         "-Wl,-rpath," + stand_in_driver().parent_path().string(), "-ldl", "-pthread"});
  return path;
}

// The line that ends in that comment.
inline int line_marked(const Path& source, const std::string& comment) {
  const auto text = read_file(source);
  const auto lines = split_lines(text);
  const auto found = std::ranges::find_if(
      lines, [&](auto line) { return line.ends_with("// " + comment) || line.ends_with("# " + comment); });
  if (found == lines.end()) fail("{} has no line marked '{}'.", source.string(), comment);
  return static_cast<int>(found - lines.begin()) + 1;
}

inline int job_line(const std::string& comment) {
  return line_marked(project_file("tests/data/history/job.cpp"), comment);
}

struct WatchedJob {
  explicit WatchedJob(const std::string& preloaded = "")
      : environment(history::install_library(*local_machine(), *folder, preloaded)) {}

  ProcessResult run(std::vector<std::string> command) const { return run_process({std::move(command), environment}); }
  std::vector<history::ProcessStatus> statuses() const {
    return history::read_statuses(*local_machine(), folder->path());
  }
  history::History history() const {
    return history::History::read(local_machine(), folder->path(), statuses().at(0).process).value();
  }

  std::unique_ptr<Scratch> folder = local_machine()->make_scratch();
  std::vector<std::pair<std::string, std::string>> environment;
};

}  // namespace warpsight::testing
