#pragma once

#include <memory>
#include <string>
#include <vector>

#include "debugger/sass/parameters.hpp"
#include "debugger/session/variables.hpp"

namespace warpsight {

// Of the thread's kernel, in any build. Fails if its code is not available.
std::vector<sass::KernelParameter> parameters_of_kernel(Session& session, const GpuFocus& thread);

// A kernel with its arguments, which outlasts the kernel's run.
struct LaunchedKernel {
  std::string name;
  std::vector<sass::KernelParameter> parameters;
  std::string bytes;
};
std::shared_ptr<const LaunchedKernel> launched_kernel(Session& session, const GpuFocus& thread);

struct KernelArguments {
  Context context;  // The kernel's own frame, in which the variables' expressions hold.
  std::vector<Variable> variables;
};

// What the thread's kernel was launched with, whichever function the thread is in. A build without -G has no variables,
// so its arguments are read from parameter memory, typed from the kernel's signature, and have no expressions.
KernelArguments kernel_arguments(Session& session, const GpuFocus& thread);

}  // namespace warpsight
