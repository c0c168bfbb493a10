#include "debugger/diagnosis/hangs/details.hpp"

#include <fmt/format.h>

#include "debugger/diagnosis/hangs/look_ahead.hpp"

namespace warpsight::hangs {
namespace {

// Further off than this, a parameter is more likely another allocation.
constexpr std::uint64_t furthest_relation = 4 << 20;

std::string plus(const std::string& base, std::uint64_t offset) {
  return offset == 0 ? base : fmt::format("{} + {}", base, offset);
}

std::string relation_of(dataflow::WarpFacts& warp, Address address) {
  if (const auto* const cubin = warp.cubin()) {
    for (const auto& variable : cubin->variables()) {
      if (variable.contains(address)) return plus(variable.name(), address - variable.address);
    }
  }
  std::string relation;
  std::uint64_t nearest = furthest_relation;
  const auto& parameters = warp.layout().parameters;
  for (std::size_t at = 0; at < parameters.size(); ++at) {
    constexpr std::uint32_t largest_parameter = 32 << 10;
    const auto [start, size] = parameters[at];
    for (std::uint32_t offset = 0; start % 8 == 0 && offset + 8 <= std::min(size, largest_parameter); offset += 8) {
      const auto pointer = warp.parameter(start + offset, 8);
      if (!pointer || *pointer == 0 || address - *pointer >= nearest) continue;
      nearest = address - *pointer;
      relation = plus(size == 8 ? fmt::format("parameter {}", at + 1)
                                : fmt::format("the pointer at byte {} of parameter {}", offset, at + 1),
                      nearest);
    }
  }
  return relation;
}

void read_barrier(const sass::Instruction& instruction, dataflow::Emulator& thread, WaitDetails& details) {
  const auto numbers = barrier_operands(instruction);
  if (numbers.empty()) return;
  details.barrier = thread.value_of(*numbers[0]);
  if (numbers.size() > 1) details.barrier_threads = thread.value_of(*numbers[1]);
  if (numbers.size() > 1 && !details.barrier_threads) details.barrier.reset();  // Or it might pass for __syncthreads().
  if (details.barrier_threads && is_packed_barrier(instruction)) *details.barrier_threads >>= 16;
  if (details.barrier) *details.barrier %= 16;
  if (details.barrier_threads == 0U) details.barrier_threads.reset();
}

bool read_poll(dataflow::WarpFacts& warp, LaneId lane, const sass::Instruction& instruction, dataflow::Emulator& thread,
               WaitDetails& details) {
  const auto effect = dataflow::effect_of(instruction);
  const auto address = effect.accesses.empty() ? std::nullopt : thread.next_access(effect, 0).address.bits.exact();
  if (!address) return false;
  const auto location = warp.resolve(instruction.traits.space, *address);
  const auto bytes = std::min(sass::accesses_of(instruction).front().bytes.value_or(4), 8U);
  auto& word = details.polled.emplace(PolledWord{location.space, location.address});
  if (word.space == MemorySpace::global) word.relation = relation_of(warp, word.address);
  // In a cluster, a block's own shared memory has its rank above the offset.
  if (word.space == MemorySpace::shared &&
      word.address / dataflow::window_size == warp.special(lane, dataflow::Special::cluster_rank)) {
    word.address %= dataflow::window_size;
  }
  // The same address is rank 0's to the instruction, and the block's own to a snapshot.
  const bool in_rank_0 = location.space == MemorySpace::shared && location.address < dataflow::window_size &&
                         instruction.traits.space == MemorySpace::generic &&
                         warp.special(lane, dataflow::Special::cluster_rank) > 0U;
  if (!in_rank_0) word.value = warp.memory(lane, {word.space, word.address}, bytes);
  if (is_mbarrier_test(instruction) && word.value) {
    details.mbarrier = decode_mbarrier(*word.value);
    if (const auto parity = thread.value_of(instruction.operands.back())) details.awaited_phase = *parity >> 31;
  }
  return true;
}

// Takes a thread that is held past its instruction back to it, and returns where to run it on from.
Address rewind(CodeMap& code, const LaneGroup& lane_group, dataflow::Emulator& thread) {
  const auto& site = *lane_group.site;
  const auto point = code.point_at(site.pc);
  if (site.loop != nullptr || lane_group.position->where.is_ahead || !point) return lane_group.position->pc;
  Address start = site.pc;
  Address overrun = site.pc + sass::instruction_size;
  // The instruction after a packed barrier undoes the two before it.
  if (is_packed_barrier(point->instruction()) && lane_group.position->pc > overrun &&
      point->function->at(overrun)->is(sass::Kind::shift)) {
    start -= 2 * sass::instruction_size;
    overrun += sass::instruction_size;
  }
  for (; overrun < lane_group.position->pc; overrun += sass::instruction_size) {
    for (const auto reg : registers_used(*point->function->at(overrun)).writes) thread.forget(reg);
  }
  return start;
}

}  // namespace

WaitDetails details_of(Snapshot& snapshot, CodeMap& code, const LaneGroup& lane_group, LaneId lane) {
  const auto& site = *lane_group.site;
  const bool at_barrier = site.state == WaitState::named_barrier;
  const bool polls = site.facts != nullptr ? site.facts->polls_something() : site.state == WaitState::mbarrier;
  WaitDetails details;
  if (!at_barrier && (!polls || site.state == WaitState::dependency)) return details;

  dataflow::WarpFacts warp(snapshot, *lane_group.warp);
  StoppedLane environment(warp, lane);
  dataflow::Emulator stopped(environment);
  const Address start = rewind(code, lane_group, stopped);
  look_ahead(code, std::move(stopped), start, lane_group.position->returns, site,
             [&](CodePoint point, dataflow::Emulator& thread) {
               const auto& instruction = point.instruction();
               if (site.facts != nullptr) {
                 return site.facts->polls.contains(point) && read_poll(warp, lane, instruction, thread, details);
               }
               if (instruction.address != site.pc) return false;
               if (at_barrier) read_barrier(instruction, thread, details);
               if (!at_barrier) read_poll(warp, lane, instruction, thread, details);
               return true;
             });
  return details;
}

}  // namespace warpsight::hangs
