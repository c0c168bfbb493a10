#include <cstdint>
#include <string_view>

#include "debugger/scenario/comparison.hpp"
#include "debugger/scenario/scenario.hpp"

// Any bytes are a scenario or a list of mistakes, and any text can be compared with what a scenario expects.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpsight::scenario;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  for (const auto& step : parse_scenario(bytes, "fuzz.scenario").steps) {
    const auto* const value = std::get_if<ExpectValue>(std::get_if<Expectation>(&step.action));
    if (value != nullptr && value->comparison) satisfies(value->expression, *value->comparison);
  }
  return 0;
}
