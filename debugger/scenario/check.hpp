#pragma once

// Checks one expectation against a session, and leaves the session as it was.

#include <optional>
#include <string>

#include "debugger/scenario/expectation.hpp"
#include "debugger/session/session.hpp"

namespace warpsight::scenario {

// Text that has been printed, which the session itself does not keep.
struct CapturedText {
  std::string program_output;        // Since the program was last started, with LF line ends.
  bool output_was_dropped = false;   // The output passed the limit, and its start was dropped.
  std::string printed;               // What the last command printed.
  std::optional<std::string> error;  // The last command's error.
};

// Empty when the expectation is met. Otherwise it describes the actual state, in the expectation's own terms.
using Mismatch = std::optional<std::string>;

// An expectation that can't be evaluated is a mismatch too.
Mismatch check(const Expectation& expectation, Session& session, const CapturedText& captured);

Mismatch check_value(const ExpectValue& expected, Session& session);
Mismatch check_register(const ExpectRegister& expected, Session& session);
Mismatch check_count(const ExpectCount& expected, Session& session);

// "stop trap at faults.cu:19 in trap_one block (0,0,0) thread (15,0,0)", "exit 0"
std::string describe(const RunState& state);

}  // namespace warpsight::scenario
