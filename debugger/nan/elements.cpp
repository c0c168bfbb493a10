#include "debugger/nan/elements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "debugger/history/tensor_places.hpp"

namespace warpsight::nan {

ElementNames::ElementNames(LaunchedKernel& kernel, HostFacts& host, Sources& sources)
    : kernel_(kernel),
      host_(host),
      parameters_(kernel_parameters(kernel.code.cubin(), kernel.code.function(kernel.symbol), sources)) {}

const sass::KernelParameter* ElementNames::parameter_holding(std::uint32_t offset) const {
  const auto found = std::ranges::find_if(parameters_, [&](const auto& it) { return offset - it.offset < it.size; });
  return found != parameters_.end() ? &*found : nullptr;
}

std::string ElementNames::parameter_at(std::uint32_t offset) const {
  const auto* parameter = parameter_holding(offset);
  if (parameter == nullptr) return fmt::format("byte {} of the parameters", offset);
  const auto name = parameter->name.empty() ? std::to_string(parameter - parameters_.data() + 1) : parameter->name;
  return parameter->size > sizeof(Address) ? fmt::format("byte {} of parameter {}", offset - parameter->offset, name)
                                           : "parameter " + name;
}

std::string ElementNames::element_at(Address address, std::uint32_t bytes) {
  const auto made = host_.allocation_at(address, kernel_.launch);
  if (made && made->tensor) {
    auto tensor = *made->tensor;
    const bool has_name = !tensor.name.empty();
    if (!has_name) tensor.name = "element ";
    const auto element = history::element_name(tensor, address);
    if (!element.empty()) return has_name ? element : fmt::format("{} of {}", element, describe(*made->tensor));
  }
  // The array is the nearest that a parameter points to, since a framework keeps many in one allocation.
  const auto allocation = kernel_.held.allocation_at(address);
  if (!allocation) return fmt::format("{:#x}", address);
  const auto lowest = made ? made->address : allocation->range.start;
  const auto values = kernel_.parameters();
  Address start = 0;
  const sass::KernelParameter* parameter = nullptr;
  for (std::uint32_t offset = 0; offset + sizeof(Address) <= values.size(); offset += sizeof(Address)) {
    Address pointer = 0;
    std::memcpy(&pointer, &values[offset], sizeof pointer);
    if (pointer < lowest || pointer > address || pointer <= start) continue;
    start = pointer;
    parameter = parameter_holding(offset);
  }
  if (start == 0) return fmt::format("{:#x}, {} into its allocation", address, counted(address - lowest, "byte"));
  const auto index = (address - start) / bytes;
  if (parameter == nullptr || parameter->size != sizeof(Address))
    return fmt::format("element {} of the array at {:#x}", with_commas(index), start);
  return parameter->name.empty() ? fmt::format("element {} of {}", with_commas(index), parameter_at(parameter->offset))
                                 : fmt::format("{}[{}]", parameter->name, index);
}

}  // namespace warpsight::nan
