#pragma once

#include <span>

#include "agent/driver.hpp"
#include "agent/format.hpp"

namespace warpsight::agent {

// The Kernel item of a CUfunction or a CUkernel, if it has been launched before. Needs the lock.
ItemId known_kernel(Handle function);
// Asks the driver for its name and parameters, so it is called without the lock. Zero if there is no room.
ItemId learn_kernel(Handle function);

// Needs the lock.
std::span<const ParameterPlace> parameters_of(ItemId kernel);

}  // namespace warpsight::agent
