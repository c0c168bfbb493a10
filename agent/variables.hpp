#pragma once

#include "agent/python_stack.hpp"

namespace warpsight::agent {

// Looks for tensors among the variables of these frames. Needs the lock.
void search_variables(const PythonStack& stack);

}  // namespace warpsight::agent
