#include "debugger/scenario/journal.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "debugger/recording/commands.hpp"
#include "debugger/scenario/scenario.hpp"

namespace warpsight::scenario {
namespace {

constexpr std::size_t most_entries = 100'000;
constexpr std::size_t output_tail_size = 4096;

void add_stop(JournalEntry& entry, const Stop& stop) {
  entry.stop = stop;
  if (stop.report) entry.summary = summarize(*stop.report);
}

class Journal {
 public:
  explicit Journal(Interpreter& interpreter)
      : interpreter_(interpreter),
        session_(interpreter.session()),
        subscription_(session_.subscribe([this](const SessionEvent& event) { on_event(event); })) {}

  void note(std::string_view text, const Outputs& outputs, std::string_view error) {
    const auto resumed = std::exchange(resumed_, std::nullopt);
    auto command = recording::canonical_command(interpreter_, text);
    if (command.empty() || (!error.empty() && !resumed) || entries_.size() >= most_entries) return;
    if (command == "run" && !session_.arguments().empty()) command += " " + session_.arguments();
    JournalEntry entry{.command = command, .target = session_.target(), .focus = session_.focus()};
    if (const auto* const stop = session_.stop(); stop != nullptr && resumed) {
      add_stop(entry, *stop);
      if (stop->kind == StopKind::interrupt) entry.interrupted_after = last_stop_ - *resumed;
    }
    if (const auto* const exit = std::get_if<Exited>(&session_.state()); exit != nullptr && resumed) {
      entry.exit = *exit;
      entry.last_output = std::exchange(output_tail_, {});
    }
    // What a loop or a user-defined command has printed need not hold once it has ended.
    const bool is_script = interpreter_.find(text) == nullptr;
    for (const auto& output : is_script ? Outputs{} : outputs) {
      std::visit(Overloaded{[&](const PrintedValue& value) { entry.values.push_back(value); },
                            [&](const FoldedValues& values) { entry.lane_values.push_back(values); },
                            [&](const BreakpointList& list) {
                              if (list.just_set && list.breakpoints.size() == 1)
                                entry.new_breakpoint = list.breakpoints[0];
                            },
                            [](const auto&) {}},
                 output);
    }
    entries_.add(entry);
  }

  Outputs save(std::string_view arguments) {
    auto words = shell_split(arguments);
    const bool forced = std::erase(words, "-force") > 0;
    if (words.empty()) fail("Name the file: save-scenario trap{}", scenario_extension);
    const Path path = join(words, " ");
    if (entries_.size() == 0) fail("There is nothing to save yet.");
    if (entries_.size() >= most_entries)
      fail("This session has run more than the limit of {} commands.", with_commas(most_entries));
    if (is_regular_file(path) && !forced && !saved_.contains(absolute(path))) {
      fail("{0} exists. To replace it: save-scenario -force {0}", path.string());
    }
    const auto text = scenario_of(entries_.unpack(), absolute(path).parent_path());
    write_file_atomically(path, text);
    saved_.insert(absolute(path));
    const auto checks = parse_scenario(text, path).expectation_count();
    return {Message{fmt::format("Saved {}, with {}. Run it with: warpsight test {}", path.string(),
                                counted(checks, "expectation"), shell_quote(path.string())),
                    checks == 0}};
  }

 private:
  void on_event(const SessionEvent& event) {
    if (const auto* const output = std::get_if<ProgramOutput>(&event)) {
      output_tail_ += output->bytes;
      if (output_tail_.size() > 2 * output_tail_size) {
        output_tail_.erase(0, output_tail_.find('\n', output_tail_.size() - output_tail_size));
      }
    }
    if (!std::holds_alternative<StateChanged>(event)) return;
    const bool running = std::holds_alternative<Running>(session_.state());
    if (running && !resumed_) resumed_ = Clock::now();
    if (!running && was_running_) last_stop_ = Clock::now();
    was_running_ = running;
    // A dump is often opened by the command line, which the observers don't see.
    const auto* const dump = std::get_if<DumpTarget>(&session_.target());
    if (dump != nullptr && session_.stop() != nullptr && std::exchange(last_dump_, dump->path) != dump->path) {
      JournalEntry opening{.target = *dump, .focus = session_.focus()};
      add_stop(opening, *session_.stop());
      entries_.add(opening);
    }
  }

  Interpreter& interpreter_;
  Session& session_;
  PackedJournal entries_;
  std::set<Path> saved_;
  std::optional<Clock::time_point> resumed_;  // When the present command first resumed the program.
  Clock::time_point last_stop_;
  bool was_running_ = false;
  std::string output_tail_;
  std::string last_dump_;
  Subscription subscription_;
};

}  // namespace

void add_save_scenario(Interpreter& interpreter) {
  const auto journal = std::make_shared<Journal>(interpreter);
  interpreter.observe([journal](std::string_view text, const Outputs& outputs, std::string_view error) {
    journal->note(text, outputs, error);
  });
  interpreter.add(
      {.name = "save-scenario",
       .usage = "[-force] FILE",
       .summary = "Write what you have done as a scenario for 'warpsight test', with its expectations",
       .examples = {{"save-scenario trap.scenario", "The stops, values and exit that you saw become checks"}},
       .run = [journal](const Call& call) { return journal->save(call.arguments); }});
}

}  // namespace warpsight::scenario
