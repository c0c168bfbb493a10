#pragma once

namespace warpsight {

constexpr int exit_done = 0;
constexpr int exit_failed = 1;     // An expectation, a --batch command or a doctor check.
constexpr int exit_bad_input = 2;  // Bad usage, unreadable input or a missing program.

}  // namespace warpsight
