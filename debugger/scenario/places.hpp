#pragma once

// Whether a frame or a thread is where an expectation says.

#include <string>
#include <vector>

#include "debugger/model/focus.hpp"
#include "debugger/model/frame.hpp"
#include "debugger/scenario/expectation.hpp"

namespace warpsight::scenario {

// By `at` and `in`.
bool is_at(const Frame& frame, const Whereabouts& where);
// Of a stack, innermost first: the frames down to the first in the user's code, and the calls that it is inlined at.
bool is_at(const std::vector<Frame>& frames, const Whereabouts& where);
// By `block` and `thread`.
bool is_in(BlockIndex block, ThreadIndex thread, const Whereabouts& where);
bool is_in(const Focus& focus, const Whereabouts& where);

// As an expectation says them, with a space in front: " at faults.cu:19 in trap_one", " block (0,0,0) thread (15,0,0)".
std::string phrase_for(const Frame& frame);
std::string phrase_for(BlockIndex block, ThreadIndex thread);
std::string phrase_for(const Focus& focus);

}  // namespace warpsight::scenario
