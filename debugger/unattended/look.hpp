#pragma once

// Attaches cuda-gdb to a process whose GPU work seems to stand still, to see whether it does.

#include <functional>
#include <optional>
#include <string>

#include "debugger/model/report.hpp"
#include "debugger/session/session.hpp"

namespace warpsight {

struct LookRequest {
  int process = 0;
  Duration window{};  // For how long every thread must wait where it did.
  std::string dump;   // Where on the machine to write one, if there is something to report.
  std::function<bool()> abandoned;
};

struct LookResult {
  // A confirmed hang, or a fault that struck meanwhile. Otherwise the process runs on.
  std::optional<Report> report;
  std::string finding;  // With no report: "its kernel is slow, but advancing".
};

// Fails if it can't attach.
LookResult look_at(const SessionOptions& options, const LookRequest& request);

}  // namespace warpsight
