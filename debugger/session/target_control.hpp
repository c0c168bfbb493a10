#pragma once

// Owns what is being debugged, and what a new cuda-gdb must be told to debug it in the same way. cuda-gdb keeps CUDA
// state from one target to the next, so each target gets a new one.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "debugger/session/run_control.hpp"

namespace warpsight {

class TargetControl {
 public:
  TargetControl(const SessionOptions& options, Sources& sources, gdb::Link& link, GpuState& gpu,
                BreakpointControl& breakpoints, RunControl& run, Listeners& listeners)
      : options_(options),
        sources_(sources),
        link_(link),
        gpu_(gpu),
        breakpoints_(breakpoints),
        run_(run),
        listeners_(listeners) {}

  const Target& target() const { return target_; }
  bool waits_at_exception() const { return exception_found_at_ == link_.moves() && link_.has_process(); }

  void open_program(const std::string& path);
  void open_dump(const std::string& path);
  void attach(int pid);
  void connect(const std::string& address, const std::string& program);
  void detach();
  void close();
  // For a stop of a recording.
  void assume(const Target& target, bool is_stopped);

  // Fails unless `run` can start the target.
  void prepare_to_run();
  // Says so if the program has kernels, but the machine has no GPU.
  void mention_missing_gpu();

  std::string apply_setting(const Context& context, const std::string& lines);
  std::string arguments() const;

  // Gives a cuda-gdb that was started on demand the program, the settings and the breakpoints.
  void prepare_gdb();
  void on_resumed() { link_.keep_process_waiting(false); }

 private:
  enum class ProgramState { loaded, missing };

  void leave();
  void repeat_settings();

  const SessionOptions& options_;
  Sources& sources_;
  gdb::Link& link_;
  GpuState& gpu_;
  BreakpointControl& breakpoints_;
  RunControl& run_;
  Listeners& listeners_;

  Target target_;
  ProgramState program_ = ProgramState::loaded;  // It is missing if it was gone when a new cuda-gdb started.
  std::vector<std::string> settings_;
  std::shared_ptr<void> dump_file_;                  // Keeps the file that cuda-gdb reads.
  std::optional<std::uint64_t> exception_found_at_;  // The link's moves() when attach() found one.
};

}  // namespace warpsight
