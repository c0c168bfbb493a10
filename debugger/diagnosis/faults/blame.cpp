#include "debugger/diagnosis/faults/blame.hpp"

#include <algorithm>

#include "debugger/diagnosis/faults/odd_one_out.hpp"

namespace warpsight::faults {
namespace {

using dataflow::Attempt;
using dataflow::Attempts;
using dataflow::Bits;

constexpr std::string_view relies_on_memory = " The address was recomputed from memory as it is now.";

LaneMask lanes_of(const std::vector<Attempt>& attempts) {
  LaneMask lanes;
  for (const auto& attempt : attempts) lanes.add(attempt.lane);
  return lanes;
}

// Weighs one access of the instruction.
class Trial {
 public:
  Trial(dataflow::WarpFacts& warp, const sass::Access& access, const Fault& fault, Attempts attempts)
      : warp_(warp),
        exception_(exception_of(fault.code)),
        prover_(warp, access, exception_),
        attempts_(std::move(attempts)) {
    blame_.access = access;
    blame_.pointers = known_pointers(warp);
    for (const auto& attempt : attempts_.list) mark_bases(blame_.pointers, attempt.constants);
    blame_.ran_on = !attempts_.exhaustive;
    blame_.unexplained = attempts_.unexplained;
    if (exception_.names_lanes) {
      std::erase_if(attempts_.list, [&](const Attempt& attempt) { return !fault.lanes.has(attempt.lane); });
    }
    examine_all();
  }

  bool has_attempts() const { return !attempts_.list.empty(); }

  Blame decide() {
    if (!(by_hardware() || by_proof() || by_stack_depth() || by_comparison() || by_elimination())) leave_open();
    return finish();
  }

  // Puts the first bad run in place of the latest, if the lanes can be run again.
  std::optional<Blame> decide_by_replay(dataflow::AccessTracer& tracer, std::size_t access) {
    const auto lane = warp_.warp().active.first();
    bool passed_doubtful = false;
    const auto first = tracer.first_bad(access, [&](Address address) {
      const auto proof = prover_.examine(lane, Bits::exactly(address));
      if (proof.standing != Standing::open) return proof.standing == Standing::bad && proof.flaw != Flaw::below_stack;
      const auto reach =
          proof.space == MemorySpace::global ? reach_of(blame_.pointers, Bits::exactly(address)) : Reach::near;
      passed_doubtful |= reach == Reach::middling || reach == Reach::far;
      return reach == Reach::beyond;
    });
    // A pointer that walks away met its first unmapped page somewhere on the way.
    if (passed_doubtful && !attempts_.exhaustive && !blame_.guilty.empty()) {
      for (auto& attempt : blame_.guilty) attempt.address = {};
      return finish();
    }
    if (first.empty() || passed_doubtful) return std::nullopt;
    const auto proof = prover_.examine(first[0].lane, first[0].address);
    blame_.guilty = first;
    blame_.candidates = {};
    blame_.flaw = proof.flaw;
    blame_.certainty = Certainty::inferred;
    blame_.reason = "it is the first bad address when the warp's threads are run again from the start: " +
                    (proof.standing == Standing::bad ? prover_.reason(proof.flaw)
                                                     : "it is far from every pointer that the kernel was given.");
    return finish();
  }

 private:
  void examine_all() {
    const auto gave_data = [&](const Attempt& attempt) { return attempt.got_data && is_page_fault(exception_.code); };
    // A map that lacks pinned memory, say, shows in a load that worked, or in a bad parameter beside a wild index.
    bool lacks_near = false;
    bool lacks_far = false;
    for (const auto& attempt : attempts_.list) {
      if (prover_.examine(attempt.lane, attempt.address).flaw != Flaw::unmapped) continue;
      const auto* const base = nearest_pointer(blame_.pointers, attempt.address);
      const auto reach = reach_of(blame_.pointers, attempt.address);
      lacks_near |=
          reach == Reach::near && prover_.examine(attempt.lane, Bits::exactly(base->value)).flaw == Flaw::unmapped;
      lacks_far |= reach >= Reach::far;
      if (gave_data(attempt)) prover_.distrust_map();
    }
    if (lacks_near && lacks_far) prover_.distrust_map();
    for (const auto& attempt : attempts_.list) {
      auto proof = prover_.examine(attempt.lane, attempt.address);
      if (gave_data(attempt) && proof.standing == Standing::open) proof.standing = Standing::innocent;
      proofs_.push_back(proof);
    }
  }

  template <class Test>
  std::vector<Attempt> attempts_where(Test test) const {
    std::vector<Attempt> found;
    for (std::size_t at = 0; at < proofs_.size(); ++at) {
      if (test(attempts_.list[at], proofs_[at])) found.push_back(attempts_.list[at]);
    }
    return found;
  }

  std::vector<Attempt> standing(Standing which) const {
    return attempts_where([&](const Attempt&, const Proof& proof) { return proof.standing == which; });
  }

  // Of lanes with bad addresses, those that surely made the access are guilty. So is one that stands alone.
  bool convict(std::vector<Attempt> accused, Certainty certainty, const std::string& reason) {
    const bool alone = lanes_of(accused).count() == 1 && accused.size() == 1 && attempts_.exhaustive;
    blame_.candidates = blame_.candidates | lanes_of(accused);
    unconfirmed_ = unconfirmed_ | lanes_of(accused);
    if (alone && !accused[0].certain) certainty = Certainty::inferred;
    std::erase_if(accused, [&](const Attempt& attempt) { return !attempt.certain && !alone; });
    if (accused.empty()) return false;
    const bool used_memory = std::ranges::any_of(accused, &Attempt::used_memory);
    blame_.guilty = std::move(accused);
    blame_.certainty = used_memory ? Certainty::inferred : certainty;
    blame_.reason = reason + std::string(used_memory ? relies_on_memory : "");
    return true;
  }

  bool by_hardware() {
    auto marked = attempts_.list;
    for (auto& attempt : marked) attempt.certain = true;
    return exception_.names_lanes && convict(marked, Certainty::proven, "the hardware named the thread.");
  }

  bool by_proof() {
    const auto accused = standing(Standing::bad);
    if (accused.empty()) return false;
    // One that only may have made the access isn't guilty while another's address is unknown.
    const auto is_unknown = [](const Attempt& attempt) { return !attempt.address.is_exact(); };
    if (std::ranges::none_of(accused, &Attempt::certain) && std::ranges::any_of(standing(Standing::open), is_unknown))
      return false;
    const auto first = std::ranges::find_if(accused, &Attempt::certain);
    const auto& example = first != accused.end() ? *first : accused[0];
    blame_.flaw = prover_.examine(example.lane, example.address).flaw;
    return convict(accused, Certainty::proven, prover_.reason(blame_.flaw));
  }

  // An optimised build doesn't check its stack pointer: the overflow shows as an ordinary access to a frame.
  bool by_stack_depth() {
    const auto in_frame = attempts_where([&](const Attempt& attempt, const Proof& proof) {
      const auto top = warp_.value_of(attempt.lane, 1);
      return proof.standing == Standing::open && proof.space == MemorySpace::local && attempt.address.is_exact() &&
             top &&
             (blame_.access.base.index == 1 ||
              warp_.resolve(blame_.access.space, attempt.address.value).address >= *top);
    });
    if (exception_.kind != ReportKind::out_of_range || in_frame.empty()) return false;
    auto deepest = in_frame;
    const auto lowest =
        std::ranges::min(in_frame, {}, [](const Attempt& attempt) { return attempt.address.value; }).address;
    std::erase_if(deepest, [&](const Attempt& attempt) { return attempt.address != lowest; });
    blame_.overflowed_stack = true;
    return convict(deepest, Certainty::inferred,
                   "the address is in the thread's own frame, and no lane's stack is deeper.");
  }

  bool by_comparison() {
    const auto suspects = attempts_where([&](const Attempt&, const Proof& proof) {
      return proof.standing != Standing::innocent &&
             (proof.space == MemorySpace::global || (proof.space == MemorySpace::generic && warp_.windows()));
    });
    if (exception_.subject == Subject::alignment) return false;
    Lineup lineup{.pointers = blame_.pointers};
    // Only a page fault says that some page is missing.
    lineup.holds_the_culprit = attempts_.exhaustive && is_page_fault(exception_.code);
    for (const auto& attempt : suspects) lineup.suspects.push_back(attempt.address);
    for (const auto& attempt : attempts_where([](const Attempt& it, const Proof& proof) {
           return proof.standing == Standing::innocent && proof.space == MemorySpace::global && it.address.is_exact();
         })) {
      lineup.innocent.push_back(attempt.address.value);
    }
    const auto odd = find_odd_ones(lineup);
    std::vector<Attempt> accused;
    accused.reserve(odd.guilty.size());
    for (const auto at : odd.guilty) accused.push_back(suspects[at]);
    for (const auto at : odd.doubtful) blame_.candidates.add(suspects[at].lane);
    // The report leads with the lowest guilty thread, so that one must be known.
    if (!odd.doubtful.empty() && (odd.guilty.empty() || odd.doubtful[0] < odd.guilty[0])) return false;
    return convict(accused, Certainty::inferred, odd.reason + ".");
  }

  bool by_elimination() {
    // A lane whose latest run was harmless isn't cleared of an earlier one.
    auto left = attempts_where([&](const Attempt&, const Proof& proof) {
      return proof.standing != Standing::innocent || !attempts_.exhaustive;
    });
    if (lanes_of(left).count() != 1 || exception_.subject == Subject::code) return false;
    auto accused = left[0];
    accused.certain = true;
    if (left.size() > 1 || !attempts_.exhaustive) accused.address = {};
    if (left.size() > 1) accused.return_addresses.reset();
    const bool only_one_ran = lanes_of(attempts_.list).count() == 1;
    return convict(
        {accused}, Certainty::inferred,
        only_one_ran ? "no other lane of the warp ran the instruction." : "every other lane of the warp is cleared.");
  }

  void leave_open() {
    const auto left = attempts_where([&](const Attempt&, const Proof& proof) {
      return proof.standing != Standing::innocent || !attempts_.exhaustive;
    });
    if (attempts_.exhaustive && !unconfirmed_.empty()) {
      blame_.candidates = unconfirmed_;
      blame_.reason = "these lanes hold bad addresses, but which of them made the access is lost.";
      return;
    }
    blame_.candidates = lanes_of(left.empty() ? attempts_.list : left);
    if (blame_.candidates.empty()) blame_.candidates = warp_.launched_lanes();
    const bool all_known = std::ranges::all_of(left, [](const Attempt& attempt) { return attempt.address.is_exact(); });
    blame_.reason =
        !attempts_.exhaustive    ? "the warp ran on after the access, and its registers may be those of a later one."
        : attempts_.list.empty() ? "no path leads from the instruction to where the warp's lanes are."
        : left.empty()
            ? "every lane's address is valid now. The memory may be read-only, another GPU's, or mapped since."
        : !all_known ? "the addresses were overwritten, and what they were computed from is gone."
                     : "no address stands out, and there is no list of allocations to check them against.";
  }

  Blame finish() {
    auto blame = blame_;
    auto& guilty = blame.guilty;
    guilty.erase(std::ranges::unique(guilty, {}, &Attempt::lane).begin(), guilty.end());
    const auto lanes = lanes_of(guilty);
    blame.candidates = blame.candidates & ~lanes;
    blame.others = attempts_where([&](const Attempt& attempt, const Proof&) { return !lanes.has(attempt.lane); });
    if (!guilty.empty()) blame.access.space = prover_.examine(guilty[0].lane, guilty[0].address).space;
    if (blame.access.space == MemorySpace::generic && is_page_fault(exception_.code))
      blame.access.space = MemorySpace::global;
    return blame;
  }

  dataflow::WarpFacts& warp_;
  const Exception& exception_;
  Prover prover_;
  Attempts attempts_;
  std::vector<Proof> proofs_;
  LaneMask unconfirmed_;  // Accused, but perhaps they took no part.
  Blame blame_;
};

bool is_settled(const Blame& blame) { return !blame.guilty.empty() && blame.guilty[0].address.is_exact(); }

Blame blame_access(dataflow::WarpFacts& warp, dataflow::AccessTracer& tracer, const sass::Access& access,
                   std::size_t position, const Fault& fault) {
  auto pending = tracer.pending(position);
  // Other exceptions are raised soon after the load, but nothing holds the warp until then.
  const bool is_held = is_page_fault(fault.code) && !pending.list.empty();
  std::optional<Trial> trial;
  if (!pending.list.empty()) {
    pending.exhaustive = is_held;
    auto blame = trial.emplace(warp, access, fault, std::move(pending)).decide();
    blame.ran_on = false;
    if (is_settled(blame)) return blame;
  }
  if (!is_held) trial.emplace(warp, access, fault, tracer.latest(position));
  auto blame = trial->decide();
  if ((is_settled(blame) && !blame.ran_on) || blame.overflowed_stack) return blame;
  const auto replayed = trial->decide_by_replay(tracer, position);
  if (!replayed) return blame;
  const auto same = [](const Attempt& a, const Attempt& b) { return a.lane == b.lane && a.address == b.address; };
  const bool agrees = blame.guilty.empty() || blame.ran_on || lanes_of(blame.guilty) == lanes_of(replayed->guilty);
  return agrees && !std::ranges::equal(blame.guilty, replayed->guilty, same) ? *replayed : blame;
}

}  // namespace

Blame assign_blame(dataflow::WarpFacts& warp, sass::Disassembler& disassembler,
                   const std::shared_ptr<const sass::Function>& function, const Fault& fault) {
  dataflow::AccessTracer tracer(warp, disassembler, function, *fault.pc);
  const auto accesses = accesses_of(*function->at(*fault.pc));
  if (accesses.size() == 1) return blame_access(warp, tracer, accesses[0], 0, fault);

  // Of a copy's two sides only the global one can have a page fault. Otherwise only a proof tells which it was.
  const std::size_t global = accesses[0].space == MemorySpace::global ? 0 : 1;
  auto blame = blame_access(warp, tracer, accesses[global], global, fault);
  if (is_page_fault(fault.code)) return blame;
  auto other = blame_access(warp, tracer, accesses[1 - global], 1 - global, fault);
  if (other.flaw != Flaw::none && !other.guilty.empty()) return other;
  if (blame.flaw != Flaw::none && !blame.guilty.empty()) return blame;
  blame.candidates = blame.candidates | other.candidates | lanes_of(blame.guilty) | lanes_of(other.guilty);
  blame.guilty.clear();
  blame.certainty = Certainty::unknown;
  blame.reason = "neither side of the copy can be shown to be wrong.";
  return blame;
}

}  // namespace warpsight::faults
