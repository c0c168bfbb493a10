#include "debugger/diagnosis/hangs/notes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/text.hpp"
#include "debugger/diagnosis/hangs/relations.hpp"
#include "debugger/diagnosis/wording/wording.hpp"

namespace warpsight::hangs {
namespace {

std::string index_text(auto index, Extent extent) {
  return extent.y <= 1 && extent.z <= 1 ? std::to_string(index.x) : to_string(index);
}

std::string first_block(const WaitGroup& group) {
  return "block " + index_text(group.representative.block, group.grid.blocks);
}

bool spans_blocks(const WaitGroup& group) { return group.members.size() > 1 || count_of(group.members[0].blocks) > 1; }

std::string word_place(const PolledWord& word) {
  const auto space = word.space == MemorySpace::generic ? "" : fmt::format("{} ", name_of(word.space));
  return fmt::format("{}address {:#x}{}", space, word.address, word.relation.empty() ? "" : " (" + word.relation + ")");
}

std::string word_value(std::uint64_t value) {
  return value < 10000 ? std::to_string(value) : fmt::format("{:#x}", value);
}

std::string poll_note(const WaitGroup& group, const PolledWord& word, const WaitDetails& last) {
  const auto holds = word.value ? ", which holds " + word_value(*word.value) : "";
  const bool per_block = word.space == MemorySpace::shared && spans_blocks(group);
  if (group.thread_count > 1 && (per_block || !last.polled || last.polled->address != word.address)) {
    const bool differs = last.polled && last.polled->address != word.address;
    return fmt::format("In {}, thread {} polls {}{}.{}", first_block(group),
                       index_text(group.representative.thread, group.grid.threads), word_place(word), holds,
                       differs ? " Others poll other addresses." : "");
  }
  if (group.state == WaitState::lock) return fmt::format("The lock is at {}{}.", word_place(word), holds);
  return fmt::format("{} {}{}.", group.thread_count == 1 ? "It polls" : "They poll", word_place(word), holds);
}

bool lacks_only_bytes(const WaitGroup& group) {
  return group.mbarrier && group.mbarrier->pending == 0 && group.mbarrier->pending_bytes > 0;
}

std::string mbarrier_note(const WaitGroup& group, const WaitDetails& details) {
  const auto subject =
      fmt::format("{} mbarrier at {}", spans_blocks(group) ? "In " + first_block(group) + ", the" : "The",
                  word_place(*details.polled));
  if (!details.mbarrier) {
    return details.polled->value ? fmt::format(
                                       "{} holds {:#x}, which is no mbarrier: it was never initialised, or was "
                                       "overwritten.",
                                       subject, *details.polled->value)
                                 : subject + " can't be read.";
  }
  const auto& state = *details.mbarrier;
  auto note = fmt::format("{} is in phase {}, with {} of {} pending", subject, state.phase, state.pending,
                          counted(state.expected, "arrival"));
  if (state.pending_bytes > 0) note += fmt::format(" and {} still to be copied", counted(state.pending_bytes, "byte"));
  if (state.pending_bytes < 0) {
    note += fmt::format(", and has received {} more than it was told to expect", counted(-state.pending_bytes, "byte"));
  }
  const bool over = details.awaited_phase && *details.awaited_phase != state.phase;
  return note + (over ? ". The phase awaited has just ended, so this wait is over." : ".");
}

std::optional<std::string> loop_note(const LoopFacts& facts) {
  if (facts.invariant) {
    return "Nothing changes from one turn of this loop to the next. If it is meant to wait for a flag, the flag must "
           "be "
           "volatile or atomic, or the compiler reads it only once.";
  }
  if (!facts.has_exit) return "This loop has no way out.";
  if (facts.polls_something())
    return facts.backs_off && facts.state != WaitState::mbarrier ? std::optional("The loop sleeps between tries.")
                                                                 : std::nullopt;
  if (facts.state == WaitState::sleeping && !facts.backs_off) return "The loop waits for the clock.";
  return std::nullopt;
}

std::string group_numbers(const std::vector<std::size_t>& groups) {
  constexpr std::size_t most_shown = 8;
  std::vector<std::string> numbers;
  for (std::size_t at = 0; at < std::min(groups.size(), most_shown); ++at)
    numbers.push_back(std::to_string(groups[at] + 1));
  if (groups.size() > most_shown) numbers.emplace_back("others");
  const auto last = numbers.back();
  numbers.pop_back();
  return numbers.empty() ? "group " + last : "groups " + join(numbers, ", ") + " and " + last;
}

std::string who(const WaitGroup& group) {
  const auto& sets = group.members;
  if (sets.size() == 1 && sets[0].blocks.size() == 1 && sets[0].threads.size() == 1 && !spans_blocks(group)) {
    return fmt::format("{} {}", first_block(group), describe_ranges("thread", sets[0].threads, group.grid.threads));
  }
  return counted(group.thread_count, "thread");
}

// In a library's kernel the files say little, and the functions that the threads wait in say who they are.
std::string verdict_by_roles(const std::vector<Group>& groups) {
  constexpr std::size_t most_roles = 3;
  const auto& first = groups.front().report;
  auto verdict = fmt::format("{} {} in {}", who(first), describe_wait(first), role_of(first));
  if (lacks_only_bytes(first))
    verdict += fmt::format(", for {} that no copy brings", counted(first.mbarrier->pending_bytes, "byte"));
  std::vector<std::string> others;
  std::uint64_t elsewhere = 0;
  for (const auto& group : std::span(groups).subspan(1)) {
    const auto role = group.report.state == WaitState::warp_sync ? "" : role_of(group.report);
    if (role.empty() || others.size() + 1 == most_roles) {
      elsewhere += group.report.thread_count;
    } else {
      others.push_back(fmt::format("{} in {}", with_commas(group.report.thread_count), role));
    }
  }
  if (elsewhere != 0) others.push_back(with_commas(elsewhere) + " elsewhere");
  return others.empty() ? verdict : verdict + "; " + join(others, ", ");
}

std::vector<std::string> steps_for_polling(const std::vector<Group>& groups) {
  std::vector<std::string> steps{"Find who should write the polled word, and why it hasn't."};
  const auto& polled = groups.front().report.polled;
  const auto held = std::ranges::find_if(groups, [](const Group& group) {
    return group.report.state == WaitState::block_barrier && std::ranges::count(group.report.waits_for, 0U) != 0;
  });
  // Only their own block is likely to write shared memory.
  if (held != groups.end() && polled && polled->space == MemorySpace::shared) {
    steps.push_back(fmt::format("If it is group {}, then its barrier at {} lacks a partner on the path of group 1.",
                                held - groups.begin() + 1, describe_place(held->report)));
  }
  return steps;
}

}  // namespace

std::vector<std::string> notes_on_wait(const Group& group, const WaitDetails& first, const WaitDetails& last) {
  std::vector<std::string> notes;
  const auto& report = group.report;
  if (first.polled) {
    notes.push_back(report.state == WaitState::mbarrier ? mbarrier_note(report, first)
                                                        : poll_note(report, *first.polled, last));
  }
  if (report.state == WaitState::named_barrier && !report.barrier && first.barrier) {
    notes.push_back(fmt::format("They are at different barriers; the first thread is at barrier {}.", *first.barrier));
  }
  if (sass::parse_instruction(report.instruction).is(sass::Kind::set_register_count)) {
    notes.emplace_back("They ask for more registers (setmaxnreg.inc) than the block's other warps have given up.");
  }
  if (const auto note = group.site->facts != nullptr ? loop_note(*group.site->facts) : std::nullopt) {
    notes.push_back(*note);
  }
  return notes;
}

std::vector<std::string> notes_on_others(const std::vector<Group>& groups, std::size_t at) {
  const auto& group = groups[at].report;
  std::vector<std::string> notes;
  const auto block = linear(group.representative.block, group.grid.blocks);
  if (group.state == WaitState::named_barrier && group.barrier && group.barrier_threads) {
    std::uint64_t here = 0;
    for (const auto& other : groups) {
      const auto& grid = other.report.grid;
      if (other.report.barrier == group.barrier && grid.id == group.grid.id && grid.device == group.grid.device) {
        here += threads_in_block(other.report.members, block);
      }
    }
    notes.push_back(fmt::format("Barrier {} needs {}, and {} of {} wait there.", *group.barrier,
                                counted(*group.barrier_threads, "thread"), here, first_block(group)));
  }
  if (!group.waits_for.empty()) {
    const auto others = group_numbers(group.waits_for);
    const auto* const subject = group.thread_count == 1 ? "It waits" : "They wait";
    if (group.state == WaitState::mbarrier) {
      notes.push_back(fmt::format("That is as many as {} has in this block, so they probably wait for it.", others));
    } else if (group.state == WaitState::named_barrier && group.barrier_threads) {
      notes.push_back(fmt::format("The block's other threads are in {}.", others));
    } else {
      notes.push_back(fmt::format("{} for {}.", subject, others));
    }
  }
  const auto same_exits = [&](const Group& other) {
    const auto& grid = other.report.grid;
    return grid.id == group.grid.id && grid.device == group.grid.device &&
           describe_threads(other.report.exited, grid) == describe_threads(group.exited, grid);
  };
  if (awaits_exited_threads(group)) {
    notes.push_back(
        fmt::format("As many have exited, and can no longer arrive: {}.", describe_threads(group.exited, group.grid)));
  } else if (!group.exited.empty() &&
             std::none_of(groups.begin(), groups.begin() + std::min<std::size_t>(at, 16), same_exits)) {
    notes.push_back(fmt::format("Exited: {}.", describe_threads(group.exited, group.grid)));
  }
  return notes;
}

std::string hang_verdict(const std::vector<Group>& groups) {
  const auto& first = groups.front().report;
  std::uint64_t total = 0;
  std::uint64_t behind = 0;
  std::uint64_t in_cycle = 0;
  for (std::size_t at = 0; at < groups.size(); ++at) {
    total += groups[at].report.thread_count;
    if (at == 0 || groups[at].report.waits_for.empty() || !leads_to(groups, at, 0)) continue;
    (leads_to(groups, 0, at) ? in_cycle : behind) += groups[at].report.thread_count;
  }
  if (first.state == WaitState::unknown) {
    return fmt::format("{} at {} in the code", counted(total, "thread"), counted(groups.size(), "place"));
  }
  const auto* const them = first.thread_count == 1 ? "it" : "them";
  auto verdict = fmt::format("{} {} ({})", who(first), describe_wait(first), describe_place(first));
  if (!role_of(first).empty() && !is_user_code(*leading_frame(first.frames))) return verdict_by_roles(groups);
  const auto more = [](std::uint64_t count, std::string_view verb) {
    return fmt::format("{} more {}{}", with_commas(count), verb, count == 1 ? "s" : "");
  };
  if (in_cycle != 0) return verdict + fmt::format(", in a deadlock with {} more", with_commas(in_cycle));
  if (behind != 0) return verdict + fmt::format(", and {} for {}", more(behind, "wait"), them);
  if (total == first.thread_count) return verdict;
  return verdict + fmt::format("; {} elsewhere", counted(total - first.thread_count, "other thread"));
}

std::vector<std::string> hang_next_steps(const std::vector<Group>& groups) {
  const auto& first = groups.front().report;
  switch (first.state) {
    case WaitState::spinning: return steps_for_polling(groups);
    case WaitState::lock: return {"Find who holds the lock: it may have exited, or be waiting in one of these groups."};
    case WaitState::mbarrier:
      if (first.mbarrier && first.mbarrier->pending_bytes != 0) {
        return {
            "Check that expect_tx is given exactly the bytes that the copies deliver, and that each copy is issued."};
      }
      return {"Check the mbarrier's count, and that every role runs the same number of stages."};
    case WaitState::named_barrier:
      return {"Check each barrier's number and thread count against the warps that reach it."};
    case WaitState::block_barrier:
    case WaitState::cluster_barrier:
    case WaitState::warp_sync:
      return {"Check that all threads take the same barriers and warp collectives, in one order."};
    case WaitState::sleeping:
    case WaitState::computing: return {"Check the loop's bound for these threads: it may be huge, or never be met."};
    case WaitState::dependency:
    case WaitState::unknown: break;
  }
  return {};
}

}  // namespace warpsight::hangs
