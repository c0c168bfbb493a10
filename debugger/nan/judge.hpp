#pragma once

// Decides whether the bits that a held thread is about to store are a NaN.

#include <optional>
#include <string>

#include "debugger/nan/launched_kernel.hpp"
#include "debugger/nan/replay/replay.hpp"
#include "debugger/nan/stores/store_watch.hpp"

namespace warpsight::nan {

struct StoredNan {
  CodePlace place;
  std::uint32_t offset = 0;  // In what is stored.
  std::uint32_t bytes = 0;   // Of the number.
  bool is_certain = true;    // Else the bits are a NaN's, and the code suggests a float but doesn't prove one.

  // A replay that makes the same NaN, or else why there is none.
  std::optional<Replayed> replayed;
  Tag tag = 0;
  std::string why_no_replay;
  // The replay may have read numbers that the kernel had already overwritten.
  bool has_stale_inputs = false;
  // The block drew its work from a counter, and the replay is of the first draw that gives this NaN.
  bool has_guessed_tile = false;
};

struct Judgement {
  std::optional<StoredNan> nan;
  WordTypes types{};  // With no NaN: what to check this instruction's words as.
  std::string doubt;  // With no NaN: why it may have been one all the same.
};

Judgement judge(LaunchedKernel& kernel);

}  // namespace warpsight::nan
