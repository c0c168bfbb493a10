#pragma once

// Whether a frame or a thread is where an expectation says.

#include <string>
#include <vector>

#include "debugger/model/focus.hpp"
#include "debugger/model/frame.hpp"
#include "debugger/scenario/expectation.hpp"

namespace warpsight::scenario {

// Checks the filter's `at` and `in` parts.
bool is_at(const Frame& frame, const PlaceFilter& where);
// A stack matches by any frame down to the first in the user's code, or by a call that this frame is inlined at.
bool is_at(const std::vector<Frame>& frames, const PlaceFilter& where);
// Checks the filter's `block` and `thread` parts.
bool is_in(BlockIndex block, ThreadIndex thread, const PlaceFilter& where);
bool is_in(const Focus& focus, const PlaceFilter& where);

// As an expectation says them, with a space in front: " at faults.cu:19 in trap_one", " block (0,0,0) thread (15,0,0)".
std::string phrase_for(const Frame& frame);
std::string phrase_for(BlockIndex block, ThreadIndex thread);
std::string phrase_for(const Focus& focus);

}  // namespace warpsight::scenario
