#pragma once

// Holds one expectation against a session, and leaves the session as it was.

#include <optional>
#include <string>

#include "debugger/scenario/expectation.hpp"
#include "debugger/session/session.hpp"

namespace warpsight::scenario {

// What has been said, as opposed to what the session can be asked.
struct Heard {
  std::string program_output;        // Of this run, with plain line ends.
  bool output_was_dropped = false;   // Its start, beyond the limit.
  std::string printed;               // By the last command.
  std::optional<std::string> error;  // Of the last command.
};

// Empty when the expectation is met. Otherwise what is so instead, in the expectation's own terms.
using Mismatch = std::optional<std::string>;

// What can't be found out is a mismatch too.
Mismatch check(const Expectation& expectation, Session& session, const Heard& heard);

Mismatch check_value(const ExpectValue& expected, Session& session);
Mismatch check_register(const ExpectRegister& expected, Session& session);
Mismatch check_count(const ExpectCount& expected, Session& session);

// "stop trap at faults.cu:19 in trap_one block (0,0,0) thread (15,0,0)", "exit 0"
std::string describe(const RunState& state);

}  // namespace warpsight::scenario
