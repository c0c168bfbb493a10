#pragma once

// Resuming and ending the program. Stops arrive as the link's events.

#include <string>

#include "debugger/targets/link.hpp"

namespace warpsight {

enum class Motion { run, resume, next, step, next_instruction, step_instruction, finish, until, advance };

namespace gdb {

// Returns as soon as the program runs. `argument` is a count, or for `until` and `advance` a location.
void resume(Link& link, const Context& context, Motion motion, const std::string& argument = {});
// Fails unless the motion takes this argument.
void check_argument(Motion motion, const std::string& argument);

void kill(Link& link);
void detach(Link& link);

// Of the environment that the program is given. Empty if it is not set.
std::string program_variable(Link& link, const std::string& name);
void set_program_variable(Link& link, const std::string& name, const std::string& value);
// Whether CUDA_LAUNCH_BLOCKING is 1 in the environment that the program is given.
bool launches_will_block(Link& link);

}  // namespace gdb
}  // namespace warpsight
