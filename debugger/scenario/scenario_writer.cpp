// Turns a session's journal into a scenario that passes on every run. Which warp reaches a breakpoint first, where it
// sits and what its addresses are all change from run to run. So breakpoints are narrowed to the thread that the user
// looked at, and what still depends on timing is kept as a comment.

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/model/report.hpp"
#include "debugger/scenario/comparison.hpp"
#include "debugger/scenario/journal.hpp"
#include "debugger/scenario/places.hpp"
#include "debugger/scenario/runner.hpp"
#include "debugger/scenario/words.hpp"
#include "debugger/session/values.hpp"

namespace warpsight::scenario {
namespace {

using ThreadName = std::pair<BlockIndex, ThreadIndex>;

bool is_one_of(std::string_view command, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, take_word(command)) != 0;
}

std::size_t longest_run(std::string_view text, int (*belongs)(int)) {
  std::size_t longest = 0;
  std::size_t run = 0;
  for (const unsigned char letter : text) longest = std::max(longest, run = belongs(letter) != 0 ? run + 1 : 0);
  return longest;
}

// True for pointers, and for numbers large enough to be one. Integers of 32 bits have at most 8 hexadecimal or 10
// decimal digits.
bool may_hold_address(std::string_view text) {
  constexpr std::size_t most_hexadecimal = 8;
  constexpr std::size_t most_decimal = 11;
  for (auto at = text.find("0x"); at != std::string_view::npos; at = text.find("0x", at + 2)) {
    if (leading_name(text.substr(at + 2)).size() > most_hexadecimal || contains(text, "*)")) return true;
  }
  return std::ranges::any_of(split(text, ' '), [](std::string_view word) {
    return !contains(word, ".") && longest_run(word, std::isdigit) > most_decimal;
  });
}

bool names_hardware(std::string_view command) {
  while (!command.empty()) {
    if (is_one_of(take_word(command), {"sm", "warp"})) return true;
  }
  return false;
}

// The last line with nothing in it that looks like a time, an address or a process number.
std::optional<std::string_view> stable_line(std::string_view output) {
  const auto lines = split_lines(output);
  const auto stable = std::find_if(lines.rbegin(), lines.rend(), [](std::string_view line) {
    const auto digits = longest_run(line, std::isdigit);
    const bool timed = contains(line, ".") || contains(line, "ms") || contains(line, "us") || contains(line, " s") ||
                       contains(line, "0x") || std::ranges::count(line, ':') > 1;
    return !trim(line).empty() && !contains(line, "\r") && !contains(line, "/") &&
           (digits == 0 || (digits < 3 && !timed));
  });
  return stable == lines.rend() ? std::nullopt : std::optional(*stable);
}

std::string place_phrase(const Frame& frame) {
  const auto at = place(frame);
  return at.empty() ? "" : " at " + (contains(at, " ") || contains(at, "#") ? quoted_text(at) : at);
}

const GpuFocus* gpu_hit(const JournalEntry& entry) {
  const bool is_hit = entry.stop && entry.stop->kind == StopKind::breakpoint && entry.stop->breakpoint;
  return is_hit ? std::get_if<GpuFocus>(&entry.stop->focus) : nullptr;
}

// For each breakpoint that can be narrowed, the thread at whose stops the user did most.
std::map<int, ThreadName> choose_threads(const std::vector<JournalEntry>& entries) {
  struct Use {
    std::map<ThreadName, int> entries;
    std::set<GridId> grids;
  };
  std::map<int, Use> uses;
  int* tally = nullptr;
  for (const auto& entry : entries) {
    if (const auto* const hit = gpu_hit(entry)) {
      auto& use = uses[*entry.stop->breakpoint];
      use.grids.insert(hit->grid);
      tally = &use.entries[{hit->block, hit->thread}];
    } else if (entry.exit || (entry.stop && entry.stop->kind != StopKind::step)) {
      tally = nullptr;
    }
    if (tally != nullptr) ++*tally;
  }
  const bool counts_hits = std::ranges::any_of(entries, [](const JournalEntry& entry) {
    return is_one_of(entry.command, {"ignore"}) ||
           (is_one_of(entry.command, {"continue"}) && entry.command != "continue");
  });
  std::map<int, ThreadName> chosen;
  for (const auto& entry : entries) {
    const auto use = entry.new_breakpoint ? uses.find(entry.new_breakpoint->number) : uses.end();
    if (use == uses.end() || counts_hits || (use->second.grids.size() > 1 && use->second.entries.size() > 1)) continue;
    chosen[use->first] =
        std::ranges::max_element(use->second.entries, {}, [](auto& tallied) { return tallied.second; })->first;
  }
  return chosen;
}

// A bug shows in a thread that stands out, or where a run of threads with like values ends.
std::vector<Fold> telling_folds(std::vector<Fold> folds) {
  constexpr std::size_t most_folds = 6;
  std::set<std::uint32_t> beside_a_run;
  for (const auto& fold : folds) {
    if (fold.positions.size() > 1) beside_a_run.insert({fold.positions.front() - 1, fold.positions.back() + 1});
  }
  std::erase_if(folds, [](const Fold& fold) { return fold.failed; });
  std::ranges::stable_sort(folds, std::greater(), [&](const Fold& fold) {
    return std::tuple(fold.oddity != Oddity::none, fold.positions.size() > 1, beside_a_run.contains(fold.positions[0]));
  });
  folds.resize(std::min(folds.size(), most_folds));
  std::ranges::sort(folds, {}, &Fold::positions);
  return folds;
}

class Writer {
 public:
  Writer(const std::vector<JournalEntry>& entries, Path folder)
      : folder_(std::move(folder)), chosen_(choose_threads(entries)) {
    for (const auto& entry : entries) write(entry);
  }

  std::string text() const {
    return fmt::format("# Saved from a debug session. Run it with: warpsight test THIS_FILE\n{}{}",
                       needs_gpu_ ? "needs gpu\n" : "", lines_);
  }

 private:
  // Whether every run will have the focus on this thread, at this point of its work.
  bool is_repeatable() const {
    const auto* const now = std::get_if<GpuFocus>(&focus_);
    const auto* const stopped = std::get_if<GpuFocus>(&stopped_focus_);
    const bool same_warp = stopped != nullptr ? now == nullptr || now->slot == stopped->slot : now == nullptr;
    return is_deterministic_ || (is_known_thread_ && same_warp);
  }

  void add(const std::string& line, bool live = true) {
    for (const auto part : split(line, '\n')) lines_ += fmt::format("{}{}\n", live && !is_skipping_ ? "" : "# ", part);
  }

  // What can't be read back, such as a value that is no expression, is kept as a comment.
  void add_expectation(const std::string& text, bool live = true) {
    try {
      parse_expectation(text);
    } catch (const Error&) {
      live = false;
    }
    add("expect " + text, live && !contains(mask_nested(text, false), " #"));
  }

  void write(const JournalEntry& entry) {
    write_target(entry.target);
    if (is_one_of(entry.command, {"file", "open", "help", "list", "quit", "save-scenario", "shell", "complete"}))
      return;
    if (entry.stop || entry.exit) return write_motion(entry);
    if (entry.new_breakpoint) return write_breakpoint(*entry.new_breakpoint);
    const auto* const gpu = std::get_if<GpuFocus>(&entry.focus);
    if (gpu != nullptr && entry.focus != focus_) return write_focus(*gpu);
    focus_ = entry.focus;
    if (is_one_of(entry.command, {"cuda"})) return;
    if (is_one_of(entry.command,
                  {"delete", "disable", "enable", "condition", "ignore", "clear", "commands", "define"})) {
      lines_ += entry.command + "\n";
    } else if (is_one_of(entry.command, {"kill"})) {
      is_skipping_ = false;
      add(entry.command, pending_run_.empty());
      is_deterministic_ = true;
    } else {
      const bool is_setting = is_one_of(entry.command, {"set"}) && !entry.command.starts_with("set var");
      const bool stable = !may_hold_address(entry.command) && !names_hardware(entry.command);
      if (!stable && !is_setting) return;
      if (is_setting) lines_ += entry.command + "\n";
      if (!is_setting) add(entry.command, is_repeatable());
      write_values(entry);
    }
  }

  void write_target(const Target& target) {
    if (std::holds_alternative<AttachedTarget>(target) || std::holds_alternative<ServerTarget>(target)) {
      fail("A scenario starts its own program, and this one was running already. Use --record to keep such a session.");
    }
    const auto* const program = std::get_if<ProgramTarget>(&target);
    const auto* const dump = std::get_if<DumpTarget>(&target);
    const auto path = program != nullptr ? program->path : (dump != nullptr ? dump->path : target_);
    if (std::exchange(target_, path) == path) return;
    // A path that isn't here is on another machine.
    std::error_code unreachable;
    auto relative = exists(Path(path), unreachable) ? std::filesystem::proximate(path, folder_).string() : path;
    if (relative.starts_with("../../../")) relative = std::filesystem::weakly_canonical(path);
    if (!contains(relative, "/")) relative.insert(0, "./");
    is_dump_ = dump != nullptr;
    is_skipping_ = false;
    add(fmt::format("{} {}", is_dump_ ? "open" : "file", shell_quote(relative)));
  }

  void write_breakpoint(const Breakpoint& breakpoint) {
    auto request = breakpoint.request;
    if (request.location.starts_with("*0x") && !breakpoint.places.empty() && breakpoint.places[0].line) {
      request.location = place(breakpoint.places[0]);
    }
    if (const auto thread = chosen_.find(breakpoint.number); thread != chosen_.end()) {
      std::tie(request.block, request.thread) = thread->second;
    }
    lines_ += command_for(request) + "\n";
  }

  void write_focus(const GpuFocus& focus) {
    const auto* const before = std::get_if<GpuFocus>(&focus_);
    const auto kernel =
        before != nullptr && before->kernel != focus.kernel ? fmt::format(" kernel {}", number(focus.kernel)) : "";
    focus_ = focus;
    add("cuda" + kernel + phrase_for(focus_), is_repeatable());
    if (is_repeatable()) add_expectation("focus" + phrase_for(focus_));
    if (!is_repeatable() && !is_skipping_) add("(That warp may be elsewhere on another run.)", false);
  }

  void write_values(const JournalEntry& entry) {
    const auto check = [&](const std::string& expression, const std::string& value, std::string_view scope) {
      // History and registers hold what earlier commands, or the addresses of this run, left there.
      if (expression.empty() || expression.starts_with('/') || contains(expression, "$") ||
          has_side_effects(expression) || may_hold_address(value) || !is_literal(value) || contains(value, "<") ||
          contains(value, "\n") || (value.starts_with('{') && contains(entry.command, " /"))) {
        return;
      }
      const auto subject =
          mask_nested(expression, true).find_first_of("=<>&|?") == std::string::npos || contains(expression, "->")
              ? expression
              : "(" + expression + ")";
      add_expectation(fmt::format("value {} == {}{}", subject, value, scope), is_repeatable());
    };
    // Other formats, such as binary, don't read back as the same number.
    const auto format = entry.command.find(" /");
    if (format != std::string::npos && !entry.command.substr(format).starts_with(" /d")) return;
    std::string_view printed = entry.command;
    if (take_word(printed) == "print" && printed.starts_with('/')) take_word(printed);
    for (const auto& value : entry.values)
      check(value.expression.empty() ? std::string(printed) : value.expression, value.value, "");
    for (const auto& lanes : entry.lane_values) {
      if (lanes.whole_block && !is_deterministic_) continue;
      for (const auto& fold : telling_folds(lanes.folds)) {
        const auto in = [&](std::uint32_t position) {
          return " in thread " + to_string(from_linear<ThreadIndex>(lanes.first_thread + position, lanes.block_size));
        };
        const bool is_uniform = lanes.folds.size() == 1 && fold.last.empty();
        const auto* const everywhere = lanes.whole_block ? " in all threads" : " in all lanes";
        check(lanes.expression, fold.first, is_uniform ? everywhere : in(fold.positions.front()));
        if (!is_uniform && fold.positions.size() > 1)
          check(lanes.expression, fold.last.empty() ? fold.first : fold.last, in(fold.positions.back()));
      }
    }
  }

  void write_motion(const JournalEntry& entry) {
    auto command = entry.command;
    const bool is_step = entry.stop && entry.stop->kind == StopKind::step && !is_one_of(command, {"run", "start"});
    const auto* const hit = gpu_hit(entry);
    const auto chosen = hit != nullptr ? chosen_.find(*entry.stop->breakpoint) : chosen_.end();
    if (chosen != chosen_.end() && chosen->second != ThreadName(hit->block, hit->thread)) {
      // The narrowed breakpoint won't stop here. The next stop that it does make is reached in this one's place.
      if (is_one_of(command, {"run"})) pending_run_ = command;
      is_skipping_ = true;
      add("Another thread's stop is left out: the order of warps changes from run to run.");
    } else if (!is_step && std::exchange(is_skipping_, false) && !is_one_of(command, {"run"})) {
      command = pending_run_.empty() ? "continue" : pending_run_;
    } else if (is_step && !is_repeatable()) {
      is_skipping_ = true;
    }
    if (!is_skipping_) pending_run_.clear();
    if (entry.interrupted_after) {
      const auto seconds = std::chrono::duration<double>(*entry.interrupted_after).count();
      add(fmt::format("interrupt-after {}s", std::ceil(seconds) + 1));
    }
    if (!command.empty()) add(command);
    focus_ = stopped_focus_ = entry.focus;
    needs_gpu_ |= !is_dump_ && std::holds_alternative<GpuFocus>(entry.focus);
    if (entry.stop) write_stop(*entry.stop, entry.summary.value_or(ReportSummary{}), chosen != chosen_.end());
    if (entry.exit) write_exit(*entry.exit, entry.last_output);
  }

  void write_stop(const Stop& stop, const ReportSummary& summary, bool is_narrowed) {
    const bool on_gpu = std::holds_alternative<GpuFocus>(stop.focus);
    const bool is_hang = summary.kind == ReportKind::hang;
    is_deterministic_ = is_dump_ || is_hang;
    if (stop.kind == StopKind::step) {
      is_known_thread_ = is_known_thread_ && !is_hang;
    } else {
      // Where several threads are guilty, another may be caught first next time.
      is_known_thread_ = stop.kind != StopKind::interrupt && (!on_gpu || is_narrowed || summary.has_one_culprit);
    }
    if (is_hang) return write_hang(summary);
    if (stop.kind == StopKind::interrupt) return add_expectation("stop interrupt");
    const bool names_thread = on_gpu && (is_known_thread_ || (is_dump_ && stop.kind != StopKind::fault));
    const auto where = place_phrase(stop.place) + (names_thread ? phrase_for(stop.focus) : "");
    add_expectation(fmt::format("stop {}{}", name_of(stop.kind), where));
    if (stop.kind == StopKind::fault && summary.kind != ReportKind::idle)
      add_expectation(fmt::format("diagnosis {}", name_of(summary.kind)));
  }

  void write_hang(const ReportSummary& summary) {
    add_expectation("stop hang");
    std::map<WaitState, std::uint64_t> counts;
    for (const auto& group : summary.groups) counts[group.state] += group.thread_count;
    for (const auto& [state, count] : counts) add_expectation(fmt::format("threads {} {}", count, name_of(state)));
    for (const auto& [state, count, where] : summary.groups) {
      if (where.line) add_expectation(fmt::format("threads >= {} {}{}", count, name_of(state), place_phrase(where)));
    }
  }

  void write_exit(const Exited& exit, std::string_view output) {
    is_deterministic_ = true;
    if (const auto line = stable_line(output)) add_expectation("output line " + quoted_text(*line));
    add_expectation("exit " + (exit.code ? std::to_string(*exit.code) : exit.signal));
  }

  Path folder_;
  std::map<int, ThreadName> chosen_;
  std::string lines_;
  std::string target_;
  std::string pending_run_;
  Focus focus_;
  Focus stopped_focus_;
  bool needs_gpu_ = false;
  bool is_dump_ = false;
  bool is_deterministic_ = true;  // Every thread is in the same place on every run: a dump, a hang, or no process.
  bool is_known_thread_ = true;
  bool is_skipping_ = false;  // Commands become comments, at a stop that the scenario won't make.
};

}  // namespace

std::string scenario_of(const std::vector<JournalEntry>& entries, const Path& folder) {
  return Writer(entries, folder).text();
}

}  // namespace warpsight::scenario
