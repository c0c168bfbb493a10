#include "debugger/scenario/runner.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "debugger/commands/interpreter.hpp"
#include "debugger/model/report.hpp"
#include "debugger/recording/commands.hpp"
#include "debugger/recording/player.hpp"
#include "debugger/recording/recorder.hpp"
#include "debugger/scenario/check.hpp"

namespace warpsight::scenario {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_output_kept = 64 << 20;
constexpr Duration least_build_limit = 30min;
// Time for our own work after a limit has passed, such as stopping and diagnosing a full GPU.
constexpr Duration grace = 30s;
constexpr Duration late_output_wait = 500ms;

std::string format_seconds(Duration duration) {
  return fmt::format("{:g}s", std::chrono::duration<double>(duration).count());
}

class WorkingFolder {
 public:
  explicit WorkingFolder(const Path& folder) { std::filesystem::current_path(folder); }
  ~WorkingFolder() {
    std::error_code ignored;
    std::filesystem::current_path(previous_, ignored);
  }
  WorkingFolder(const WorkingFolder&) = delete;
  WorkingFolder& operator=(const WorkingFolder&) = delete;

 private:
  Path previous_ = std::filesystem::current_path();
};

// Whether the scenario expects its program to be still running here.
bool expects_hang(const Expectation& expectation) {
  if (const auto* const stop = std::get_if<ExpectStop>(&expectation)) {
    return stop->kind == "hang" || stop->kind == "interrupt" || stop->kind == "running";
  }
  const auto* const diagnosis = std::get_if<ExpectDiagnosis>(&expectation);
  return diagnosis != nullptr && (diagnosis->kind == "hang" || diagnosis->kind == "running");
}

class Run {
 public:
  Run(const Scenario& scenario, const RunOptions& options, std::set<std::string>& finished_builds)
      : scenario_(scenario),
        options_(options),
        finished_builds_(finished_builds),
        player_(options.replay_from ? std::make_unique<recording::Player>(*options.replay_from) : nullptr),
        recorder_(options.record_to ? std::make_unique<recording::Recorder>(*options.record_to) : nullptr),
        session_(player_     ? player_->session_options()
                 : recorder_ ? recorder_->tap(options.session)
                             : options.session),
        subscription_(session_.subscribe([this](const SessionEvent& event) { on_event(event); })) {
    if (player_) player_->serve(session_, [this] { run_out_of_time(); });
    if (recorder_) recorder_->watch(interpreter_);
  }

  RunResult finish() {
    for (; at_ < scenario_.steps.size() && !result_.failure && !interpreter_.memory().wants_quit; ++at_) take_step();
    for (; at_ < scenario_.steps.size() && !result_.failure; ++at_) {
      if (std::holds_alternative<Expectation>(step().action)) record_failure("to be checked", "'quit' came first");
    }
    if (result_.failure && !unresponsive_) within(grace, [this] { capture_surroundings(); });
    if (!unresponsive_) within(grace, [this] { session_.close(); });
    if (recorder_) recorder_->finish();
    result_.program_output = std::move(captured_.program_output);
    return std::move(result_);
  }

 private:
  const Step& step() const { return scenario_.steps[at_]; }
  // In a replay, the recording tells where time ran out.
  Duration limit() const { return player_ ? default_limit : step().limit.value_or(options_.limit); }

  void record_failure(std::string expected, std::string actual) {
    if (!result_.failure) result_.failure = {step().line, step().text, std::move(expected), std::move(actual)};
  }

  void on_event(const SessionEvent& event) {
    if (const auto* const notice = std::get_if<Notice>(&event)) captured_.printed += notice->text + "\n";
    const auto* const output = std::get_if<ProgramOutput>(&event);
    if (output == nullptr) return;
    auto& text = captured_.program_output;
    for (const char letter : output->bytes) {
      if (letter == '\n' && text.ends_with('\r')) text.pop_back();
      text += letter;
    }
    if (text.size() > most_output_kept) {
      text.erase(0, most_output_kept / 2);
      captured_.output_was_dropped = true;
    }
  }

  // Returns false if the work took too long. The work must handle its own errors.
  bool within(Duration allowed, std::function<void()> work) {
    if (tasks_.spawn(std::move(work)).wait_for(allowed)) return true;
    abandon();
    return false;
  }

  void abandon() {
    tasks_.cancel();
    unresponsive_ = true;
  }

  void run_out_of_time() {
    out_of_time_ = true;
    session_.interrupt();
  }

  // Interrupts the work when its time is up, and returns its error.
  std::optional<std::string> interrupting_after(Duration allowed, std::function<void()> work) {
    out_of_time_ = false;
    const auto done = tasks_.spawn(std::move(work));
    if (!done.wait_for(allowed)) run_out_of_time();
    if (!done.wait_for(grace)) {
      abandon();
      record_failure("an answer within " + format_seconds(allowed), "cuda-gdb does not answer, even to an interrupt");
      return std::nullopt;
    }
    try {
      done.get();
      return std::nullopt;
    } catch (const Error& error) {
      return error.what();
    }
  }

  void take_step() {
    std::visit(Overloaded{[this](const RunCommand& command) { run_command(command); },
                          [this](const Expectation& expectation) { expect(expectation); },
                          [this](const Build& build) { run_build(build); },
                          [this](const SetEnvironment& variable) {
                            environment_.emplace_back(variable.name, variable.value);
                            execute(fmt::format("set environment {}={}", variable.name, variable.value), limit());
                            if (captured_.error) record_failure("the variable to be set", *captured_.error);
                          }},
               step().action);
  }

  void execute(const std::string& text, Duration allowed) {
    const auto recorded =
        player_ ? player_->recorded_in_place_of(recording::canonical_command(interpreter_, text)) : std::nullopt;
    for (const auto& command : recorded.value_or(std::vector{text})) {
      if (!result_.failure) execute_as_given(command, allowed);
    }
  }

  void execute_as_given(const std::string& text, Duration allowed) {
    captured_.printed.clear();
    if (player_)
      interpreter_.leave_scripts_to_gdb([this](std::string_view script) { return player_->has_action(script); });
    captured_.error = interrupting_after(allowed, [&] {
      if (player_) player_->begin_command(recording::canonical_command(interpreter_, text));
      interpreter_.execute(text, [this](const Output& output) {
        const auto* const message = std::get_if<Message>(&output);
        captured_.printed += message != nullptr && message->verbatim ? message->text : options_.render({output});
      });
    });
    if (!player_) return;
    if (const auto mismatch = player_->end_command()) record_failure("a command that the recording has", *mismatch);
  }

  // Whether one of the expectations that directly follow the present step matches.
  bool is_expected_next(const std::function<bool(const Expectation&)>& matches) const {
    for (auto next = at_ + 1; next < scenario_.steps.size(); ++next) {
      const auto* const expectation = std::get_if<Expectation>(&scenario_.steps[next].action);
      if (expectation == nullptr) break;
      if (matches(*expectation)) return true;
    }
    return false;
  }

  void fail_on_time() {
    record_failure(fmt::format("to be done within {}", format_seconds(step().limit.value_or(options_.limit))),
                   session_.stop() != nullptr ? "time ran out: " + describe(session_.state()) : "time ran out");
  }

  void run_command(const RunCommand& command) {
    const auto* const spec = interpreter_.find(step().text);
    if (spec != nullptr && (spec->name == "run" || spec->name == "start")) captured_ = {};
    execute(step().text, player_ ? limit() : command.interrupt_after.value_or(limit()));
    const bool overran = out_of_time_ && !command.interrupt_after && !is_expected_next(expects_hang);
    if (overran) fail_on_time();
    if (captured_.error &&
        !is_expected_next([](const auto& next) { return std::holds_alternative<ExpectError>(next); })) {
      record_failure("the command to succeed", "error: " + *captured_.error);
    }
    if (recorder_ && !unresponsive_) {
      const auto depth = options_.record_briefly ? recording::Depth::thread : recording::Depth::everything;
      within(grace + limit(), [&] { recorder_->capture(depth); });
    }
  }

  Mismatch await_text(const ExpectText& text) {
    const auto start = Clock::now();
    auto mismatch = check(text, session_, captured_);
    while (mismatch && !text.absent && text.source == ExpectText::Source::program && !out_of_time_ &&
           (std::holds_alternative<Running>(session_.state()) || Clock::now() - start < late_output_wait)) {
      const auto size = captured_.program_output.size();
      sleep_for(20ms);
      if (size != captured_.program_output.size()) mismatch = check(text, session_, captured_);
    }
    return mismatch;
  }

  void expect(const Expectation& expectation) {
    Mismatch mismatch;
    const bool waits = std::holds_alternative<Running>(session_.state());
    const auto error = interrupting_after(waits ? limit() : std::max(limit(), grace), [&] {
      session_.begin_command();
      if (const auto* const text = std::get_if<ExpectText>(&expectation)) {
        mismatch = await_text(*text);
        if (out_of_time_) session_.wait_for_stop();
        return;
      }
      if (!std::holds_alternative<ExpectError>(expectation)) session_.wait_for_stop();
      mismatch = check(expectation, session_, captured_);
    });
    if (out_of_time_ && !expects_hang(expectation)) fail_on_time();
    if (error || mismatch) {
      std::string_view expected = step().text;
      take_word(expected);
      record_failure(std::string(expected), error ? *error : *mismatch);
    }
    if (!result_.failure) ++result_.checks;
  }

  void run_build(const Build& build) {
    if (player_ || !options_.build) return;
    auto key = fmt::format("{}\n{}", std::filesystem::current_path().string(), build.shell_command);
    for (const auto& [name, value] : environment_) key += fmt::format("\n{}={}", name, value);
    if (finished_builds_.contains(key)) return;
    // Another command may have written over what the earlier ones made.
    if (!has_built_) finished_builds_.clear();
    has_built_ = true;
    try {
      const auto result = options_.session.machine->run(
          {{"sh", "-c", "exec 2>&1\n" + build.shell_command}, environment_}, {}, std::max(limit(), least_build_limit));
      if (!result.status.success()) fail("it {}\n{}", result.status.describe(), trim(result.output));
      finished_builds_.insert(key);
    } catch (const Error& error) {
      record_failure("the build to succeed", std::string(trim(error.what())));
    }
  }

  void capture_surroundings() {
    constexpr int lines_around = 3;
    if (recorder_) recorder_->capture(recording::Depth::everything);
    if (session_.stop() == nullptr) return;
    const auto stop = *session_.stop();
    auto& surroundings = result_.failure->surroundings;
    const auto file = session_.sources().find(stop.place.file);
    const int line = stop.place.line.value_or(0);
    if (file && line >= 1 && line <= std::ssize(file->lines)) {
      const int first = std::max(1, line - lines_around);
      const auto last = std::min<std::ptrdiff_t>(line + lines_around, std::ssize(file->lines));
      surroundings.emplace_back(
          SourceListing{stop.place.file, first, {file->lines.begin() + first - 1, file->lines.begin() + last}, line});
    }
    if (stop.report) surroundings.emplace_back(ReportShown{stop.report});
  }

  const Scenario& scenario_;
  const RunOptions& options_;
  std::set<std::string>& finished_builds_;
  std::size_t at_ = 0;
  RunResult result_;
  CapturedText captured_;
  std::vector<std::pair<std::string, std::string>> environment_;
  bool out_of_time_ = false;
  bool unresponsive_ = false;
  bool has_built_ = false;
  std::unique_ptr<recording::Player> player_;
  std::unique_ptr<recording::Recorder> recorder_;
  Session session_;
  Interpreter interpreter_{session_};
  Subscription subscription_;
  Tasks tasks_;
};

}  // namespace

RunResult Runner::run(const Scenario& scenario, const RunOptions& options) {
  const WorkingFolder folder(std::filesystem::absolute(scenario.path).parent_path());
  return Run(scenario, options, finished_builds_).finish();
}

bool has_gpu(Machine& machine) {
  // Containers and Jetsons may have a GPU and no nvidia-smi.
  constexpr auto probe = R"(
    case ${CUDA_VISIBLE_DEVICES-0} in '' | -*) exit 1 ;; esac
    if command -v nvidia-smi; then nvidia-smi -L | grep '^GPU '; exit; fi
    for device in /dev/nvidia[0-9]* /dev/nvgpu /dev/nvhost-gpu; do [ -e "$device" ] && exit 0; done
    exit 1)";
  return machine.run({{"sh", "-c", probe}}, {}, default_limit).status.success();
}

}  // namespace warpsight::scenario
