#include "debugger/diagnosis/faults/rerun.hpp"

#include "debugger/dataflow/emulator.hpp"
#include "debugger/dataflow/program.hpp"

namespace warpsight::faults {
namespace {

constexpr std::size_t most_rerun_steps = 200'000;
// Each costs a live process a round trip.
constexpr std::size_t most_rerun_reads = 4096;

// Shared and local memory have been reused since the lane read them.
class GlobalMemoryNow : public dataflow::LaneEnvironment {
 public:
  using LaneEnvironment::LaneEnvironment;

  std::optional<std::uint64_t> read(MemoryLocation location, dataflow::LoadKind kind) override {
    if (location.space != MemorySpace::global || ++reads_ > most_rerun_reads) return std::nullopt;
    return warp_.memory(lane_, location, kind.bytes);
  }

 private:
  std::size_t reads_ = 0;
};

}  // namespace

std::map<Address, Address> loads_on_the_way_to(dataflow::WarpFacts& warp, LaneId lane,
                                               const std::shared_ptr<const sass::Function>& kernel, Address goal) {
  using When = dataflow::Edge::When;
  if (!kernel->symbol.is_kernel) return {};
  const dataflow::Program program(kernel, [](const sass::Instruction&) { return nullptr; });
  GlobalMemoryNow memory(warp, lane);
  dataflow::Emulator thread(memory);
  std::map<Address, Address> loads;
  auto at = dataflow::Program::entry;
  for (std::size_t count = 0; count < most_rerun_steps && at != dataflow::Program::exit; ++count) {
    const auto& step = program.steps()[at];
    const auto* const instruction = step.instruction;
    if (instruction != nullptr && instruction->address == goal) return loads;
    if (instruction != nullptr && instruction->is(sass::Kind::load) && !step.effect->accesses.empty()) {
      const auto [address, happens] = thread.next_access(*step.effect, 0);
      if (!happens.is(0)) loads.erase(instruction->address);
      if (happens.is(1) && address.bits.is_exact()) loads[instruction->address] = address.bits.value;
    }
    auto taken = thread.step(*step.effect);
    // Both ways from a test for divergence do the same.
    if (instruction != nullptr && (instruction->has("DIV") || instruction->has("CONV")))
      taken = dataflow::Bits::exactly(0);
    auto ways = step.edges;
    std::erase_if(ways, [&](const dataflow::Edge& edge) {
      return (edge.when == When::taken && taken.is(0)) || (edge.when == When::not_taken && taken.is(1));
    });
    if (ways.size() != 1) break;
    at = ways[0].to;
  }
  return {};
}

}  // namespace warpsight::faults
