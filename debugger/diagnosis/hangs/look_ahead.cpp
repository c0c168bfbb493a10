#include "debugger/diagnosis/hangs/look_ahead.hpp"

#include <map>

namespace warpsight::hangs {
namespace {

using dataflow::Bits;

constexpr int most_steps = 20'000;
constexpr int most_visits = 2;  // The first iteration may start half-way.
constexpr std::size_t most_calls_followed = 16;

struct Path {
  dataflow::Emulator thread;
  Address pc = 0;
  std::vector<Address> returns;
};

bool has_left(const WaitSite& site, CodePoint point, std::size_t depth) {
  if (site.loop == nullptr || depth > site.loop_depth) return false;
  return depth < site.loop_depth || point.function != site.function_of_loop || !site.loop_holds(point.index);
}

// Runs one instruction, and adds the ways on.
void advance(CodeMap& code, CodePoint point, Path path, std::vector<Path>& pending) {
  const auto& instruction = point.instruction();
  const Address following = instruction.address + sass::instruction_size;
  const auto* const callee = path.returns.size() < most_calls_followed ? code.callee(instruction) : nullptr;
  const bool opaque = instruction.is_call() && callee == nullptr;
  const Bits taken =
      path.thread.step(opaque ? dataflow::effect_of_opaque_call(instruction) : dataflow::effect_of(instruction));
  const bool ends = instruction.is(sass::Kind::exit, sass::Kind::trap);
  const bool returns = instruction.is(sass::Kind::return_from_call);
  if (!ends && !returns && callee == nullptr && instruction.targets.empty()) {
    path.pc = following;
    pending.push_back(std::move(path));
    return;
  }
  if (!taken.is(1)) pending.push_back({path.thread, following, path.returns});
  if (taken.is(0) || ends) return;
  for (const auto target : instruction.targets) pending.push_back({path.thread, target, path.returns});
  if (callee != nullptr) {
    path.returns.insert(path.returns.begin(), following);
    path.pc = callee->symbol.address;
    pending.push_back(std::move(path));
  } else if (returns && !path.returns.empty()) {
    path.pc = path.returns.front();
    path.returns.erase(path.returns.begin());
    pending.push_back(std::move(path));
  }
}

}  // namespace

void look_ahead(CodeMap& code, dataflow::Emulator thread, Address pc, std::vector<Address> returns,
                const WaitSite& site, const std::function<bool(CodePoint, dataflow::Emulator&)>& arrive) {
  std::map<std::pair<Address, std::vector<Address>>, int> visits;
  std::vector<Path> pending{{std::move(thread), pc, std::move(returns)}};
  for (int step = 0; step < most_steps && !pending.empty(); ++step) {
    auto path = std::move(pending.back());
    pending.pop_back();
    const auto point = code.point_at(path.pc);
    if (!point || has_left(site, *point, path.returns.size()) || ++visits[{path.pc, path.returns}] > most_visits)
      continue;
    if (arrive(*point, path.thread)) return;
    advance(code, *point, std::move(path), pending);
  }
}

}  // namespace warpsight::hangs
