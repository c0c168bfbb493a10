#pragma once

// A kernel's parameters as its author knows them. The cubin has only their offsets and sizes: the types come from the
// mangled name, and the names from the debug information of a -G build or else from the source.

#include <string>
#include <vector>

#include "debugger/binary/cubin.hpp"
#include "debugger/machine/sources.hpp"
#include "debugger/sass/function.hpp"

namespace warpsight::sass {

struct KernelParameter {
  std::uint32_t offset = 0;  // From the first parameter.
  std::uint32_t size = 0;
  std::string type;  // "float const*". Empty for an extern "C" kernel or one of Triton's.
  std::string name;  // Empty where it isn't known.
};

// In order, with no names.
std::vector<KernelParameter> kernel_parameters(const Cubin& cubin, const Symbol& kernel);
// With their names.
std::vector<KernelParameter> kernel_parameters(const Cubin& cubin, const Function& kernel, Sources& sources);

// The names that the definition of `kernel`, in C++ or in Triton, gives to its `count` parameters. `line` is at or
// after the definition's start. Empty unless the source accounts for exactly that many.
std::vector<std::string> declared_parameter_names(const SourceFile& source, int line, std::string_view kernel,
                                                  std::size_t count);

}  // namespace warpsight::sass
