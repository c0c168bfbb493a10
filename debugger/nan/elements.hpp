#pragma once

// Names for the memory that a held kernel reads and writes.

#include <string>
#include <vector>

#include "debugger/nan/host_facts.hpp"
#include "debugger/nan/launched_kernel.hpp"
#include "debugger/sass/parameters.hpp"

namespace warpsight::nan {

class ElementNames {
 public:
  ElementNames(LaunchedKernel& kernel, HostFacts& host, Sources& sources);

  // "weights[3, 77]", "z[76877]", "element 12 of parameter 3", or an address. `bytes` is the size of an element.
  std::string element_at(Address address, std::uint32_t bytes);
  // "parameter eps", "parameter 2", "byte 40 of parameter 1"
  std::string parameter_at(std::uint32_t offset) const;

 private:
  const sass::KernelParameter* parameter_holding(std::uint32_t offset) const;

  LaunchedKernel& kernel_;
  HostFacts& host_;
  std::vector<sass::KernelParameter> parameters_;
};

}  // namespace warpsight::nan
