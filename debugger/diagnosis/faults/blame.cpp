#include "debugger/diagnosis/faults/blame.hpp"

#include <algorithm>
#include <set>

#include "debugger/diagnosis/faults/odd_one_out.hpp"

namespace warpsight::faults {
namespace {

using dataflow::AccessTrace;
using dataflow::Bits;
using dataflow::LaneAccess;

constexpr std::string_view relies_on_memory = " The address was recomputed from memory as it is now.";

LaneMask lanes_of(const std::vector<LaneAccess>& accesses) {
  LaneMask lanes;
  for (const auto& executed : accesses) lanes.add(executed.lane);
  return lanes;
}

// One access of the faulting instruction.
struct FaultingAccess {
  dataflow::WarpFacts& warp;
  dataflow::AccessTracer& tracer;
  const sass::Access& access;
  std::size_t position;  // In accesses_of.
  const Fault& fault;
  AddressChecker& checker;

  // The kernel's pointers, with those marked that the address comes from.
  std::vector<Pointer> pointers(const AccessTrace& trace) const {
    auto all = known_pointers(warp);
    for (const auto& executed : trace.accesses) mark_bases(all, executed.constants);
    const bool may_be_global = access.space == MemorySpace::global || access.space == MemorySpace::generic;
    if (!may_be_global || all.empty() || std::ranges::any_of(all, &Pointer::is_base)) return all;
    const auto bases = tracer.bases(position);
    for (auto& pointer : all) pointer.is_base = std::ranges::count(bases, pointer.value) != 0;
    return all;
  }
};

// Decides which lanes of a trace are guilty, by the strongest kind of evidence that applies.
class Attribution {
 public:
  Attribution(const FaultingAccess& faulting, AccessTrace trace, std::vector<Pointer> pointers)
      : warp_(faulting.warp),
        exception_(exception_of(faulting.fault.code)),
        checker_(faulting.checker),
        trace_(std::move(trace)) {
    blame_.access = faulting.access;
    blame_.pointers = std::move(pointers);
    blame_.ran_on = !trace_.exhaustive;
    blame_.unexplained = trace_.unexplained;
    if (exception_.names_lanes) {
      std::erase_if(trace_.accesses,
                    [&](const LaneAccess& executed) { return !faulting.fault.lanes.has(executed.lane); });
    }
    examine_all();
  }

  // A replay that lost track of some lanes may not list them at all, so it eliminates none.
  Blame decide_replayed() {
    if (trace_.exhaustive) return decide();
    if (!by_proof()) by_comparison();
    return finish();
  }

  Blame decide() {
    if (!(by_hardware() || by_proof() || by_stack_depth() || by_comparison() || by_elimination())) leave_open();
    // The map alone proved nothing, but the fault shows that it is right about these lanes.
    if (!blame_.guilty.empty() && blame_.violation == Violation::none && lanes_of(blame_.guilty) == unmapped_ &&
        trace_.exhaustive)
      blame_lanes(blame_.guilty, Certainty::proven, checker_.reason(blame_.violation = Violation::unmapped));
    return finish();
  }

 private:
  void examine_all() {
    const auto gave_data = [&](const LaneAccess& executed) {
      return executed.got_data && is_page_fault(exception_.code);
    };
    // A map that lacks pinned memory, say, shows in a load that worked, or in a bad parameter beside a wild index.
    bool lacks_near = false;
    bool lacks_far = false;
    for (const auto& executed : trace_.accesses) {
      if (checker_.examine(executed.lane, executed.address).violation != Violation::unmapped) continue;
      unmapped_.add(executed.lane);
      const auto* const base = nearest_pointer(blame_.pointers, executed.address);
      const auto reach = reach_of(blame_.pointers, executed.address);
      lacks_near |= reach == Reach::near &&
                    checker_.examine(executed.lane, Bits::exactly(base->value)).violation == Violation::unmapped;
      lacks_far |= reach == Reach::far;
      if (gave_data(executed)) checker_.distrust_map();
    }
    if ((lacks_near && lacks_far) || (!unmapped_.empty() && may_lack_the_array())) checker_.distrust_map();
    for (const auto& executed : trace_.accesses) {
      auto check = checker_.examine(executed.lane, executed.address);
      if (gave_data(executed) && check.validity == Validity::unknown) check.validity = Validity::valid;
      checks_.push_back(check);
    }
  }

  // A dump leaves out memory that is mapped into a larger reserved range, as PyTorch's expandable segments are. Such a
  // range lies apart, whereas an ordinary allocation that has been freed lay among those that the dump has.
  bool may_lack_the_array() {
    if (!warp_.snapshot().is_dump()) return false;
    std::vector<Address> addresses;
    for (const auto& executed : trace_.accesses) addresses.push_back(executed.address.value);
    std::ranges::sort(addresses);
    const auto median = addresses[addresses.size() / 2];
    const auto* const base = nearest_pointer(blame_.pointers, Bits::exactly(median));
    return !checker_.is_among_allocations(base != nullptr && base->is_base ? base->value : median);
  }

  template <class Test>
  std::vector<LaneAccess> accesses_where(Test test) const {
    std::vector<LaneAccess> found;
    for (std::size_t at = 0; at < checks_.size(); ++at) {
      if (test(trace_.accesses[at], checks_[at])) found.push_back(trace_.accesses[at]);
    }
    return found;
  }

  std::vector<LaneAccess> accesses_with(Validity which) const {
    return accesses_where([&](const LaneAccess&, const AddressCheck& check) { return check.validity == which; });
  }

  // Lanes that may have made the access with any address, and so could account for the fault.
  LaneMask lanes_with_lost_addresses() const {
    return lanes_of(accesses_where([](const LaneAccess& executed, const AddressCheck& check) {
      return check.validity == Validity::unknown && !executed.address.is_exact();
    }));
  }

  // Of lanes with bad addresses, those that surely made the access are guilty. So is one that stands alone.
  bool blame_lanes(std::vector<LaneAccess> implicated, Certainty certainty, const std::string& reason) {
    const bool alone = implicated.size() == 1 && trace_.exhaustive &&
                       ((blame_.candidates | lanes_with_lost_addresses()) & ~lanes_of(implicated)).empty();
    blame_.candidates = blame_.candidates | lanes_of(implicated);
    unconfirmed_ = unconfirmed_ | lanes_of(implicated);
    if (alone && !implicated[0].certain) certainty = Certainty::inferred;
    std::erase_if(implicated, [&](const LaneAccess& executed) { return !executed.certain && !alone; });
    if (implicated.empty()) return false;
    const bool used_memory = std::ranges::any_of(implicated, &LaneAccess::used_memory);
    blame_.guilty = std::move(implicated);
    blame_.certainty = used_memory ? Certainty::inferred : certainty;
    blame_.reason = reason + std::string(used_memory ? relies_on_memory : "");
    return true;
  }

  bool by_hardware() {
    auto marked = trace_.accesses;
    for (auto& executed : marked) executed.certain = true;
    return exception_.names_lanes && blame_lanes(marked, Certainty::proven, "the hardware named the thread.");
  }

  bool by_proof() {
    const auto implicated = accesses_with(Validity::invalid);
    if (implicated.empty()) return false;
    // One that only may have made the access isn't guilty while another's address is unknown.
    const auto is_unknown = [](const LaneAccess& executed) { return !executed.address.is_exact(); };
    if (std::ranges::none_of(implicated, &LaneAccess::certain) &&
        std::ranges::any_of(accesses_with(Validity::unknown), is_unknown))
      return false;
    const auto first = std::ranges::find_if(implicated, &LaneAccess::certain);
    const auto& example = first != implicated.end() ? *first : implicated[0];
    blame_.violation = checker_.examine(example.lane, example.address).violation;
    return blame_lanes(implicated, Certainty::proven, checker_.reason(blame_.violation));
  }

  // An optimised build doesn't check its stack pointer: the overflow shows as an ordinary access to a frame.
  bool by_stack_depth() {
    const auto in_frame = accesses_where([&](const LaneAccess& executed, const AddressCheck& check) {
      const auto top = warp_.value_of(executed.lane, 1);
      return check.validity == Validity::unknown && check.space == MemorySpace::local && executed.address.is_exact() &&
             top &&
             (blame_.access.base.index == 1 ||
              warp_.resolve(blame_.access.space, executed.address.value).address >= *top);
    });
    if (exception_.kind != ReportKind::out_of_range || in_frame.empty()) return false;
    auto deepest = in_frame;
    const auto lowest =
        std::ranges::min(in_frame, {}, [](const LaneAccess& executed) { return executed.address.value; }).address;
    std::erase_if(deepest, [&](const LaneAccess& executed) { return executed.address != lowest; });
    blame_.overflowed_stack = true;
    return blame_lanes(deepest, Certainty::inferred,
                       "the address is in the thread's own frame, and no lane's stack is deeper.");
  }

  bool by_comparison() {
    const auto suspects = accesses_where([&](const LaneAccess&, const AddressCheck& check) {
      return check.validity != Validity::valid &&
             (check.space == MemorySpace::global || (check.space == MemorySpace::generic && warp_.windows()));
    });
    if (exception_.subject == Subject::alignment) return false;
    WarpAddresses addresses{.pointers = blame_.pointers, .memory_size = largest_memory(warp_.architecture())};
    // Only a page fault says that some page is missing.
    addresses.includes_bad_address = trace_.exhaustive && is_page_fault(exception_.code);
    for (const auto& executed : suspects) addresses.suspects.push_back(executed.address);
    for (const auto& executed : accesses_where([](const LaneAccess& it, const AddressCheck& check) {
           return check.validity == Validity::valid && check.space == MemorySpace::global && it.address.is_exact();
         })) {
      addresses.innocent.push_back(executed.address.value);
    }
    const auto odd = find_outliers(addresses);
    std::vector<LaneAccess> implicated;
    implicated.reserve(odd.guilty.size());
    for (const auto at : odd.guilty) implicated.push_back(suspects[at]);
    for (const auto at : odd.doubtful) blame_.candidates.add(suspects[at].lane);
    if (odd.guilty.empty()) return false;
    unconfirmed_ = unconfirmed_ | blame_.candidates | lanes_of(implicated);
    // The report leads with the lowest guilty thread, so that one must be known.
    is_ambiguous_ = !odd.doubtful.empty() && odd.doubtful[0] < odd.guilty[0];
    return !is_ambiguous_ && blame_lanes(implicated, Certainty::inferred, odd.reason + ".");
  }

  bool by_elimination() {
    // A lane whose latest run was harmless isn't cleared of an earlier one.
    auto left = accesses_where([&](const LaneAccess&, const AddressCheck& check) {
      return check.validity != Validity::valid || !trace_.exhaustive;
    });
    if (lanes_of(left).count() != 1 || exception_.subject == Subject::code) return false;
    auto implicated = left[0];
    implicated.certain = true;
    if (left.size() > 1 || !trace_.exhaustive) implicated.address = {};
    if (left.size() > 1) implicated.return_addresses.reset();
    const bool only_one_ran = lanes_of(trace_.accesses).count() == 1;
    return blame_lanes(
        {implicated}, Certainty::inferred,
        only_one_ran ? "no other lane of the warp ran the instruction." : "every other lane of the warp is cleared.");
  }

  void leave_open() {
    const auto left = accesses_where([&](const LaneAccess&, const AddressCheck& check) {
      return check.validity != Validity::valid || !trace_.exhaustive;
    });
    if (trace_.exhaustive && !unconfirmed_.empty()) {
      blame_.candidates = unconfirmed_ | lanes_with_lost_addresses();
      blame_.reason = is_ambiguous_
                          ? "these lanes' addresses stand out, but a huge array could hold some of them."
                          : "some of these lanes hold bad addresses, but which of them made the access is lost.";
      return;
    }
    blame_.candidates = lanes_of(left.empty() ? trace_.accesses : left);
    if (blame_.candidates.empty()) blame_.candidates = warp_.launched_lanes();
    const bool all_known =
        std::ranges::all_of(left, [](const LaneAccess& executed) { return executed.address.is_exact(); });
    blame_.reason =
        !trace_.exhaustive        ? "the warp ran on after the access, and its registers may be those of a later one."
        : trace_.accesses.empty() ? "no path leads from the instruction to where the warp's lanes are."
        : left.empty()
            ? "every lane's address is valid now. The memory may be read-only, another GPU's, or mapped since."
        : !all_known ? "the addresses were overwritten, and what they were computed from is gone."
                     : "no address stands out, and there is no list of allocations to check them against.";
  }

  Blame finish() {
    auto blame = blame_;
    auto& guilty = blame.guilty;
    guilty.erase(std::ranges::unique(guilty, {}, &LaneAccess::lane).begin(), guilty.end());
    const auto lanes = lanes_of(guilty);
    blame.candidates = blame.candidates & ~lanes;
    blame.others =
        accesses_where([&](const LaneAccess& executed, const AddressCheck&) { return !lanes.has(executed.lane); });
    if (!guilty.empty()) blame.access.space = checker_.examine(guilty[0].lane, guilty[0].address).space;
    if (blame.access.space == MemorySpace::generic && is_page_fault(exception_.code))
      blame.access.space = checker_.intended_space();
    return blame;
  }

  dataflow::WarpFacts& warp_;
  const Exception& exception_;
  AddressChecker& checker_;
  AccessTrace trace_;
  std::vector<AddressCheck> checks_;
  LaneMask unmapped_;     // According to the map, whether or not it is trusted.
  LaneMask unconfirmed_;  // They hold bad addresses, but may not have made the access.
  bool is_ambiguous_ = false;
  Blame blame_;
};

bool is_settled(const Blame& blame) { return !blame.guilty.empty() && blame.guilty[0].address.is_exact(); }

// A loop can make millions of accesses. Of each lane's, this keeps the first in each page, up to the first bad one.
AccessTrace trace_of(const std::vector<dataflow::LaneReplay>& replays, AddressChecker& checker, bool is_dump) {
  AccessTrace trace{.exhaustive = !replays.empty()};
  for (const auto& replay : replays) {
    std::set<std::pair<Address, Validity>> seen;
    bool is_decided = replay.is_complete;
    for (const auto& [address, used_memory, return_addresses] : replay.accesses) {
      const auto check = checker.examine(replay.lane, Bits::exactly(address));
      // The stack pointer was another then.
      if (check.violation == Violation::below_stack) {
        is_decided = false;
        break;
      }
      if (!seen.emplace(address / gpu_page, check.validity).second) continue;
      trace.accesses.push_back({replay.lane, Bits::exactly(address), true, false, used_memory, *return_addresses, {}});
      // A dump's map may yet turn out to be incomplete.
      if (check.validity != Validity::invalid || (check.violation == Violation::unmapped && is_dump)) continue;
      is_decided = true;
      break;
    }
    trace.exhaustive &= is_decided;
  }
  return trace;
}

// A pointer that walks away met its first unmapped page somewhere on the way, and the report is about that access.
void forget_later_addresses(Blame& blame, const AccessTrace& replayed, AddressChecker& checker) {
  for (auto& guilty : blame.guilty) {
    for (const auto& earlier : replayed.accesses) {
      if (earlier.lane != guilty.lane) continue;
      if (earlier.address == guilty.address) break;
      const auto check = checker.examine(earlier.lane, earlier.address);
      if (check.validity == Validity::unknown && check.space == MemorySpace::global &&
          reach_of(blame.pointers, earlier.address) != Reach::near)
        guilty.address = {};
    }
  }
}

// The replay can add threads and find earlier addresses. It clears a thread only of a guess about a later iteration.
Blame better_of(Blame from_registers, Blame from_replay) {
  const auto same = [](const LaneAccess& a, const LaneAccess& b) { return a.lane == b.lane && a.address == b.address; };
  const bool clears_some = !(lanes_of(from_registers.guilty) & ~lanes_of(from_replay.guilty)).empty();
  const bool may_clear = from_registers.certainty != Certainty::proven && from_registers.ran_on && !from_replay.ran_on;
  if (from_replay.guilty.empty() || (clears_some && !may_clear) ||
      std::ranges::equal(from_registers.guilty, from_replay.guilty, same))
    return from_registers;
  from_replay.certainty = Certainty::inferred;
  from_replay.reason = "the warp's threads were run again from the start, and " + from_replay.reason;
  from_replay.ran_on = from_registers.ran_on;
  from_replay.unexplained = from_registers.unexplained;
  return from_replay;
}

// Whether a lane still waits for a load can be lost while it is certain that the lane loaded from that very address.
void confirm_by_latest(AccessTrace& pending, const FaultingAccess& faulting) {
  const auto is_unconfirmed = [](const LaneAccess& it) { return !it.certain && it.address.is_exact(); };
  if (std::ranges::none_of(pending.accesses, is_unconfirmed)) return;
  for (const auto& latest : faulting.tracer.latest(faulting.position).accesses) {
    for (auto& executed : pending.accesses) {
      if (!is_unconfirmed(executed) || !latest.certain || latest.lane != executed.lane ||
          latest.address != executed.address)
        continue;
      executed.certain = true;
      executed.used_memory |= latest.used_memory;
    }
  }
}

Blame blame_access(const FaultingAccess& faulting) {
  const auto decide = [&](const AccessTrace& trace) {
    return Attribution(faulting, trace, faulting.pointers(trace)).decide();
  };
  auto pending = faulting.tracer.pending(faulting.position);
  // Other exceptions are raised soon after the load, but nothing holds the warp until then.
  const bool is_held = is_page_fault(faulting.fault.code) && !pending.accesses.empty();
  Blame blame;
  if (!pending.accesses.empty()) {
    pending.exhaustive = is_held;
    blame = decide(pending);
    if (blame.guilty.empty()) {
      confirm_by_latest(pending, faulting);
      blame = decide(pending);
    }
    blame.ran_on = false;
    if (is_settled(blame)) return blame;
  }
  if (!is_held) blame = decide(faulting.tracer.latest(faulting.position));
  if ((is_settled(blame) && !blame.ran_on) || blame.overflowed_stack) return blame;

  const auto replayed =
      trace_of(faulting.tracer.replay(faulting.position), faulting.checker, faulting.warp.snapshot().is_dump());
  if (replayed.accesses.empty()) return blame;
  blame = better_of(blame, Attribution(faulting, replayed, blame.pointers).decide_replayed());
  if (blame.ran_on) forget_later_addresses(blame, replayed, faulting.checker);
  return blame;
}

}  // namespace

Blame assign_blame(dataflow::WarpFacts& warp, sass::Disassembler& disassembler,
                   const std::shared_ptr<const sass::Function>& function, const Fault& fault) {
  dataflow::AccessTracer tracer(warp, disassembler, function, *fault.pc);
  const auto accesses = accesses_of(*function->at(*fault.pc));
  const auto blame_at = [&](std::size_t position) {
    AddressChecker checker(warp, accesses[position], exception_of(fault.code),
                           [&](MemorySpace space) { return tracer.may_point_into(position, space); });
    return blame_access({warp, tracer, accesses[position], position, fault, checker});
  };
  if (accesses.size() == 1) return blame_at(0);

  // Of a copy's two sides only the global one can have a page fault. Otherwise only a proof tells which it was.
  const std::size_t global = accesses[0].space == MemorySpace::global ? 0 : 1;
  auto blame = blame_at(global);
  if (is_page_fault(fault.code)) return blame;
  auto other = blame_at(1 - global);
  if (other.violation != Violation::none && !other.guilty.empty()) return other;
  if (blame.violation != Violation::none && !blame.guilty.empty()) return blame;
  blame.candidates = blame.candidates | other.candidates | lanes_of(blame.guilty) | lanes_of(other.guilty);
  blame.guilty.clear();
  blame.certainty = Certainty::unknown;
  blame.reason = "neither side of the copy can be shown to be wrong.";
  return blame;
}

}  // namespace warpsight::faults
