#include "debugger/diagnosis/hangs/loops.hpp"

#include <algorithm>
#include <deque>
#include <tuple>

namespace warpsight::hangs {
namespace {

constexpr int deepest_call = 16;
constexpr std::size_t most_callees = 256;
// A wait is a few dozen instructions, or some hundreds in -G code.
constexpr std::size_t longest_wait_loop = 6000;
constexpr std::size_t most_candidates = 64;

// An mbarrier or a lock says more about a wait than a load does.
int weight_of(WaitState state) { return state == WaitState::spinning ? 0 : state == WaitState::mbarrier ? 2 : 1; }

Registers general_registers(int first, int last) {
  Registers registers;
  for (int at = first; at <= last; ++at) registers.insert(sass::Register{sass::RegisterFile::general, 0}.plus(at));
  return registers;
}

// A compare-and-swap whose expected value changes is the retry of an update, not a wait.
Registers poll_inputs(const sass::Instruction& instruction, const Transfer& transfer) {
  return instruction.has("CAS") ? transfer.reads : address_registers(instruction);
}

bool adds_something(const sass::Instruction& instruction) {
  const auto& amount = instruction.operands.back();
  return is_atomic(instruction) && !instruction.has("CAS") && !instruction.has("EXCH") &&
         !(amount.is(sass::RegisterFile::general) && amount.reg.is_fixed());
}

}  // namespace

class Loops::Analysis {
 public:
  Analysis(Loops& loops, const sass::Function& function, const sass::Loop& loop)
      : loops_(loops),
        function_(function),
        loop_(loop),
        region_(function, &loop, [&loops](const auto& instruction) { return loops.transfer_of(instruction); }) {}

  Parts run() {
    find_exits();
    facts_.anchor = {{&function_, exits_.empty() ? region_.instructions().back() : exits_.front()}};
    facts_.has_exit = !exits_.empty();
    const auto may_wait = [&](std::size_t index) {
      const auto& one = at(index);
      return one.is_call() || poll_state(one) || one.is(sass::Kind::sleep) || reads_clock(one);
    };
    const auto& all = region_.instructions();
    facts_.works = std::ranges::any_of(all, [&](auto index) { return is_work(at(index)); });
    if (all.size() > longest_wait_loop || (facts_.works && std::ranges::none_of(all, may_wait)))
      return {{}, {}, facts_};

    study_exits();
    find_work();
    Parts parts{.rest = facts_};
    if (const auto poll = choose_poll()) {
      parts.idle = waiting_facts(*poll);
      parts.idle_instructions = idle_instructions(poll->index);
    } else if (!facts_.works) {
      parts.rest = pausing_facts();
    }
    return parts;
  }

 private:
  struct Candidate {
    std::size_t index = 0;
    WaitState state = WaitState::spinning;
    bool decides_exit = false;
    std::vector<std::size_t> cycle;
  };

  const sass::Instruction& at(std::size_t index) const { return function_.instructions[index]; }
  const CallFacts* call_at(std::size_t index) { return at(index).is_call() ? &loops_.call_facts(at(index)) : nullptr; }

  bool tells_time(std::size_t index) {
    return reads_clock(at(index)) || (call_at(index) != nullptr && call_at(index)->timed);
  }
  bool sleeps(std::size_t index) {
    return at(index).is(sass::Kind::sleep) || (call_at(index) != nullptr && call_at(index)->sleeps);
  }
  std::optional<WaitState> polls(std::size_t index) {
    return call_at(index) != nullptr ? call_at(index)->poll : poll_state(at(index));
  }

  bool is_counted(const Origins& origins) {
    return std::ranges::any_of(origins.at_entry, [&](const auto& entry) { return region_.is_carried(entry.first); });
  }

  // Whether the registers can differ between iterations. A pointer that is kept in shared memory doesn't count.
  bool varies(std::size_t index, const Registers& registers) {
    const auto origins = region_.all_origins(index, registers);
    return is_counted(origins) || std::ranges::any_of(origins.definitions, [&](std::size_t definition) {
             return tells_time(definition) || (polls(definition) && !is_shared_load(at(definition)));
           });
  }

  void find_exits() {
    for (const auto index : region_.instructions()) {
      const auto leaves = [&](std::size_t next) { return !region_.holds(next); };
      if (at(index).is(sass::Kind::exit, sass::Kind::return_from_call) ||
          std::ranges::any_of(function_.flow.next(index), leaves)) {
        exits_.push_back(index);
      }
    }
  }

  void study_exits() {
    for (const auto index : exits_) {
      auto condition = region_.transfer(index).reads;
      condition.insert(at(index).guard.predicate);
      const auto origins = region_.all_origins(index, condition);
      deciders_.insert(origins.definitions.begin(), origins.definitions.end());
      facts_.counted = facts_.counted || is_counted(origins);
    }
    // A wait that starts its enclosing loop shares that loop's header, and so has a way back but no exit of its own.
    for (const auto latch : function_.flow.previous(function_.flow.blocks()[loop_.header].begin)) {
      if (!region_.holds(latch) || at(latch).targets.empty()) continue;
      deciders_.merge(region_.all_origins(latch, {at(latch).guard.predicate}).definitions);
    }
    follow_broadcasts();
    facts_.timed = std::ranges::any_of(deciders_, [&](auto index) { return tells_time(index); });
    facts_.backs_off = std::ranges::any_of(region_.instructions(), [&](auto index) { return sleeps(index); });
  }

  // One thread may poll for its block, and pass what it got through shared memory, as Triton does with every scalar
  // atomic.
  void follow_broadcasts() {
    if (std::ranges::none_of(deciders_, [&](auto index) { return is_shared_load(at(index)); })) return;
    for (const auto index : region_.instructions()) {
      const auto& one = at(index);
      if (one.is(sass::Kind::store) && one.traits.space == MemorySpace::shared)
        broadcast_.merge(region_.all_origins(index, {one.operands.back().reg}).definitions);
    }
  }

  // A store to one place may be a heartbeat, and a volatile load from many may be a scan of flags.
  void find_work() {
    for (const auto index : region_.instructions()) {
      const auto& one = at(index);
      const auto* const call = call_at(index);
      const bool moves_data = is_store(one) || is_atomic(one) || (is_load(one) && !one.has("STRONG"));
      if (is_work(one) || (moves_data && varies(index, address_registers(one))) ||
          (call != nullptr && (call->works || (call->stores && varies(index, call->arguments))))) {
        work_.insert(index);
      }
    }
    facts_.works = !work_.empty();
  }

  // How far each instruction is from `start`, with or against the flow, by ways that do no work.
  std::map<std::size_t, std::size_t> idle_ways(std::size_t start, bool forwards) {
    std::map<std::size_t, std::size_t> came_from;
    for (std::deque pending{start}; !pending.empty(); pending.pop_front()) {
      const auto from = pending.front();
      for (const auto to : forwards ? function_.flow.next(from) : function_.flow.previous(from)) {
        if (region_.holds(to) && !work_.contains(to) && came_from.emplace(to, from).second) pending.push_back(to);
      }
    }
    return came_from;
  }

  std::vector<std::size_t> shortest_idle_cycle(std::size_t poll) {
    const auto came_from = idle_ways(poll, true);
    if (!came_from.contains(poll)) return {};
    std::vector cycle{poll};
    for (auto index = came_from.at(poll); index != poll; index = came_from.at(index)) cycle.push_back(index);
    return cycle;
  }

  std::set<std::size_t> idle_instructions(std::size_t poll) {
    std::set<std::size_t> idle;
    const auto leading_back = idle_ways(poll, false);
    for (const auto& [index, from] : idle_ways(poll, true)) {
      if (leading_back.contains(index)) idle.insert(index);
    }
    return idle;
  }

  std::vector<Candidate> candidates() {
    std::vector<Candidate> found;
    for (const auto index : region_.instructions()) {
      const auto state = polls(index);
      if (!state || work_.contains(index) || found.size() == most_candidates) continue;
      const auto& one = at(index);
      const bool decides = deciders_.contains(index);
      if (!decides && !broadcast_.contains(index) &&
          (facts_.counted || is_shared_load(one) || *state == WaitState::lock))
        continue;
      if (facts_.works && !one.is_call() && adds_something(one)) continue;  // It takes the next item of work.
      const auto inputs = one.is_call() ? call_at(index)->poll_inputs : poll_inputs(one, region_.transfer(index));
      if (loops_.is_waited_out({&function_, index}, &loop_) || varies(index, inputs)) continue;
      if (auto cycle = shortest_idle_cycle(index); !cycle.empty())
        found.push_back({index, *state, decides, std::move(cycle)});
    }
    return found;
  }

  // A flag that is read in every iteration is the wait; one that is read now and then is a way to give up.
  std::optional<Candidate> choose_poll() {
    const auto all = candidates();
    const auto best = std::ranges::min_element(all, {}, [](const Candidate& candidate) {
      return std::tuple(!candidate.decides_exit, -weight_of(candidate.state), candidate.cycle.size());
    });
    if (best == all.end()) return std::nullopt;
    // A slot of shared memory may only pass on the result of the real poll.
    const auto relayed = std::ranges::find_if(all, [&](const Candidate& candidate) {
      return !is_shared_load(at(candidate.index)) && (!candidate.decides_exit || broadcast_.contains(candidate.index));
    });
    return is_shared_load(at(best->index)) && relayed != all.end() ? *relayed : *best;
  }

  // The compiler tries an mbarrier once in line, and moves the loop to the function's end. A loop there that comes
  // after another from the same source line gets no row in the line table, and so inherits the other's call site. Its
  // first try then stands for it, provided that has the line too: first tries often have a neighbour's.
  std::optional<std::size_t> first_try(std::size_t poll) const {
    const auto& flow = function_.flow;
    auto ways_in = flow.previous(flow.blocks()[loop_.header].begin);
    std::erase_if(ways_in, [&](std::size_t index) { return region_.holds(index); });
    if (!is_mbarrier_test(at(poll)) || ways_in.size() != 1 || at(ways_in[0]).targets.empty()) return std::nullopt;
    const auto line_of = [&](std::size_t index) { return place(function_.frames_at(at(index).address).front()); };
    const auto header = flow.blocks()[loop_.header].begin;
    if (header == 0 || line_of(header - 1) != line_of(poll)) return std::nullopt;
    const auto failed = at(ways_in[0]).guard.predicate;
    for (auto index = ways_in[0]; index-- > flow.blocks()[flow.block_of(ways_in[0])].begin;) {
      if (!registers_used(at(index)).writes.contains(failed)) continue;
      return is_mbarrier_test(at(index)) && line_of(index) == line_of(poll) ? std::optional(index) : std::nullopt;
    }
    return std::nullopt;
  }

  LoopFacts waiting_facts(const Candidate& poll) {
    auto facts = facts_;
    facts.state = poll.state;
    facts.anchor = {{&function_, first_try(poll.index).value_or(poll.index)}};
    facts.polls = {{&function_, poll.index}};
    if (const auto* const call = call_at(poll.index)) {
      facts.anchor.insert(facts.anchor.end(), call->anchor.begin(), call->anchor.end());
      facts.polls = call->polls;
    }
    // A counter that only moves off the shortest way round counts waits that have ended.
    const std::set<std::size_t> cycle(poll.cycle.begin(), poll.cycle.end());
    for (const auto index : region_.instructions()) {
      const auto* const call = call_at(index);
      for (const auto reg : call != nullptr ? call->written : region_.transfer(index).writes) {
        if (call != nullptr || cycle.contains(index) || !region_.is_carried(reg)) facts.changing.insert(reg);
      }
    }
    return facts;
  }

  LoopFacts pausing_facts() {
    auto facts = facts_;
    const auto& all = region_.instructions();
    bool changes = false;
    for (const auto index : all) {
      const auto& one = at(index);
      const auto* const call = call_at(index);
      const auto& written = call != nullptr ? call->written : region_.transfer(index).writes;
      facts.changing.insert(written.begin(), written.end());
      changes = changes || call != nullptr || is_store(one) || is_atomic(one) || one.is(sass::Kind::store) ||
                poll_state(one) || one.is(sass::Kind::block_barrier) || one.is_collective();
    }
    if (facts.backs_off || facts.timed) {
      facts.state = WaitState::sleeping;
      const auto pause = [&](auto index) { return facts.backs_off ? sleeps(index) : tells_time(index); };
      facts.anchor = {{&function_, *std::ranges::find_if(all, pause)}};
    } else if (!changes && std::ranges::none_of(facts.changing, [&](auto reg) {
                 return !reg.is_predicate() && region_.is_carried(reg);
               })) {
      facts.state = WaitState::spinning;
      facts.invariant = true;
      const auto load =
          std::ranges::find_if(all, [&](auto index) { return is_load(at(index)) && deciders_.contains(index); });
      if (load != all.end()) facts.polls = {facts.anchor.front() = {&function_, *load}};
    }
    return facts;
  }

  Loops& loops_;
  const sass::Function& function_;
  const sass::Loop& loop_;
  Region region_;
  LoopFacts facts_;
  std::vector<std::size_t> exits_;
  std::set<std::size_t> deciders_;   // The instructions that the exits depend on.
  std::set<std::size_t> broadcast_;  // Those that they depend on by way of shared memory.
  std::set<std::size_t> work_;
};

const LoopFacts& Loops::facts(CodePoint point, const sass::Loop& loop) {
  const auto& both = parts(*point.function, loop);
  return both.idle_instructions.contains(point.index) ? both.idle : both.rest;
}

const Loops::Parts& Loops::parts(const sass::Function& function, const sass::Loop& loop) {
  // Entered before it is filled, so that recursion in the code ends here.
  const auto [entry, is_new] = loops_.try_emplace(&loop);
  if (is_new) entry->second = Analysis(*this, function, loop).run();
  return entry->second;
}

bool Loops::is_waited_out(CodePoint point, const sass::Loop* outer) {
  const auto* const loop = point.function->flow.loop_of(point.index);
  if (loop == nullptr || loop == outer) return false;
  const auto& inner = parts(*point.function, *loop).idle;
  return inner.polls_something() && !inner.counted && !inner.timed;
}

Transfer Loops::transfer_of(const sass::Instruction& instruction) {
  if (instruction.is_call()) {
    // Only a callee that was compiled together with its caller is free of the calling convention.
    const auto& call = call_facts(instruction);
    if (!instruction.has("REL")) return {call.arguments, general_registers(4, 5)};
    return {call.poll ? call.poll_inputs : call.written, call.written};
  }
  return registers_used(instruction);
}

const CallFacts& Loops::call_facts(const sass::Instruction& call) {
  const auto* const function =
      call_depth_ < deepest_call && calls_.size() < most_callees ? code_.callee(call) : nullptr;
  const auto [entry, is_new] = calls_.try_emplace(function);
  if (!is_new || function == nullptr) return entry->second;

  ++call_depth_;
  CallFacts facts;
  const auto passed = general_registers(4, 15);
  Region region(*function, nullptr, [this](const auto& instruction) { return transfer_of(instruction); });
  for (const auto index : region.instructions()) {
    const CodePoint point{function, index};
    const auto& one = point.instruction();
    const CallFacts inner = one.is_call() ? call_facts(one)
                                          : CallFacts{.poll = is_shared_load(one) ? std::nullopt : poll_state(one),
                                                      .polls = {point},
                                                      .poll_inputs = poll_inputs(one, region.transfer(index)),
                                                      .written = region.transfer(index).writes,
                                                      .works = is_work(one),
                                                      .stores = is_store(one),
                                                      .timed = reads_clock(one),
                                                      .sleeps = one.is(sass::Kind::sleep)};
    for (const auto reg : region.transfer(index).reads) {
      if (passed.contains(reg) && !facts.written.contains(reg)) facts.arguments.insert(reg);
    }
    facts.written.insert(inner.written.begin(), inner.written.end());
    facts.works |= inner.works;
    facts.stores |= inner.stores;
    facts.timed |= inner.timed;
    facts.sleeps |= inner.sleeps;
    if (!inner.poll || (facts.poll && weight_of(*inner.poll) < weight_of(*facts.poll))) continue;
    if (is_waited_out(point, nullptr)) continue;
    if (facts.poll == inner.poll) {
      facts.anchor.clear();  // Which of them runs depends on the arguments, so the call itself stands for the poll.
    } else {
      facts.poll = inner.poll;
      facts.anchor = {point};
      facts.anchor.insert(facts.anchor.end(), inner.anchor.begin(), inner.anchor.end());
      facts.polls.clear();
      facts.poll_inputs.clear();
    }
    facts.polls.insert(inner.polls.begin(), inner.polls.end());
    for (const auto& [reg, computed] : region.origins(index, inner.poll_inputs).at_entry) facts.poll_inputs.insert(reg);
  }
  --call_depth_;
  return entry->second = std::move(facts);
}

}  // namespace warpsight::hangs
