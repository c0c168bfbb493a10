#pragma once

// `run --nan`: watches a job's stores until the first NaN, and reports it.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/files.hpp"
#include "base/tasks.hpp"
#include "debugger/history/history.hpp"
#include "debugger/machine/sources.hpp"
#include "debugger/model/report.hpp"
#include "debugger/sass/disassembler.hpp"

namespace warpsight::nan {

struct NanOptions {
  std::vector<std::string> skipped;  // Parts of kernels' names, which may hold * and ?.
  std::uint64_t first_launch = 1;
};

// How to come to the same store in another run.
struct StorePosition {
  std::string symbol;
  std::uint64_t run = 0;                // Of that kernel.
  std::optional<std::uint64_t> offset;  // From the kernel's start, unless the store is in a function apart.
  std::string condition;                // That its register holds the NaN.
};

struct FoundNan {
  Report report;
  StorePosition position;
};

class NanSearch {
 public:
  struct Hooks {
    std::function<void(const std::string&)> notice;
    std::function<std::optional<history::History>(int process)> history_of;
  };

  // With `keeps_evidence`, all that the job is asked is kept in memory. Fails if the machine lacks a tool.
  NanSearch(std::shared_ptr<Machine> machine, std::vector<SourceMapping> mappings, NanOptions options,
            bool keeps_evidence, Hooks hooks);
  ~NanSearch();
  NanSearch(const NanSearch&) = delete;
  NanSearch& operator=(const NanSearch&) = delete;

  // The variables to start the job with.
  const std::vector<std::pair<std::string, std::string>>& environment() const;
  // The thread is still held then, so the job must be ended.
  Future<FoundNan> found() const;
  // For a job that has ended: waits for what is still being judged.
  void await_verdicts();
  // Fails if some stores were not watched, so that "no NaN" would be a guess.
  void require_complete() const;
  std::string evidence() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// By the file's content.
bool is_evidence(const Path& path);
// What the run that left this evidence reported, but for what its history knew. Fails if it found no NaN.
Report explain_evidence(std::string_view bytes, sass::Disassembler& disassembler, Sources& sources);

}  // namespace warpsight::nan
