#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "debugger/machine/sources.hpp"

namespace warpsight::dap {

// Speaks the Debug Adapter Protocol on standard input and output until the editor disconnects or goes away, and then
// closes the session. The machine and the mappings are used where a launch configuration names none.
void serve(std::function<std::shared_ptr<Machine>()> machine, std::vector<SourceMapping> source_mappings);

}  // namespace warpsight::dap
