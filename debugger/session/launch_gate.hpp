#pragma once

// The debugger's side of the gate in the job's library. See agent/launch_gate.hpp.

#include <functional>
#include <optional>
#include <string>

#include "agent/launch_gate.hpp"
#include "debugger/session/session.hpp"

namespace warpsight {

// What a part of the session makes of one of cuda-gdb's stops.
enum class StopVerdict {
  not_ours,
  resume,
  rerun,  // Start the program again.
  show,
};

class GateLink {
 public:
  explicit GateLink(Session& session) : session_(session) {}

  // For the next process. `announce` asks for a stop before its first launch.
  void prepare_to_run(bool announce);
  // Whether the process has the library, as far as its environment tells.
  bool exists() const { return exists_; }
  void on_new_target() { exists_ = false; }

  // Why the library has stopped the program. Empty for any other stop.
  std::optional<agent::GateEvent> event_at(const Stop& stop);

  // Changes take effect with send().
  agent::GateOrders orders{};
  // `matches` gives the counters that a kernel counts for, by its mangled name.
  std::function<std::uint16_t(const std::string&)> matches;
  // It does nothing unless the orders have changed, or `rematch` is set.
  void send(bool rematch = false);

 private:
  std::optional<Address> address();
  std::string read(Address at, std::size_t size);

  Session& session_;
  bool exists_ = false;
  std::optional<Address> address_;
  agent::GateOrders sent_{};
  std::vector<std::string> symbols_;
};

}  // namespace warpsight
