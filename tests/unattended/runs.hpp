#pragma once

// Starts `warpsight run` as a user would.

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "base/text.hpp"
#include "debugger/unattended/process_table.hpp"
#include "tests/history/watched_job.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight::testing {

using Words = std::vector<std::string>;

// Here, and on a machine behind a command prefix.
#define EITHER_MACHINE GENERATE(Words{}, (Words{"--via", "env"}))

inline Invocation run_of(Words flags, const Words& command, const Path& folder = {}) {
  flags.insert(flags.begin(), {warpsight_program(), "run"});
  flags.emplace_back("--");
  flags.insert(flags.end(), command.begin(), command.end());
  return {flags, {}, folder};
}

inline ProcessResult run_to_end(const Invocation& invocation, std::string_view input = {}) {
  return run_process(invocation, input, std::chrono::minutes(3));
}

// What the driver does at a fault, with a dump that it once wrote.
inline std::string faults_like(const std::string& name) {
  return fmt::format(R"(sh -c 'cp {} "${{CUDA_COREDUMP_FILE%\%p}}$$"; kill -ABRT $$')", dump(name).string());
}

inline bool still_runs(std::string_view printed_id) {
  return !family_of(local_processes(), {static_cast<int>(parse_unsigned(trim(printed_id)).value())}).empty();
}

// A run that has printed its first line.
struct StartedRun {
  explicit StartedRun(const Invocation& invocation) {
    process = start_process(invocation, {[this](std::string_view bytes) {
                              output += bytes;
                              if (contains(output, "\n")) printed.set();
                            }});
    REQUIRE(printed.wait_for(std::chrono::minutes(1)));
  }

  std::string output;
  Latch printed;
  std::unique_ptr<Process> process;
};

// Writes a Python program in which `cuda` is the stand-in for the driver, with a context. Its own text starts at
// line 2.
inline void write_cuda_script(const Path& file, std::string_view text) {
  write_file_atomically(file, fmt::format("import ctypes, os; cuda = ctypes.CDLL('{}'); "
                                          "cuda.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_long()), 0)\n{}",
                                          stand_in_driver().string(), text));
}

}  // namespace warpsight::testing
