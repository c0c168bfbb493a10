#include "debugger/session/session.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/session/core.hpp"
#include "debugger/session/dialect.hpp"

namespace warpsight {
namespace {

constexpr std::string_view running_message = "The program is running. Interrupt it first, with Ctrl-C.";
// A full GPU's worth of lanes would otherwise be kept by a long search.
constexpr std::size_t max_cached_answers = 20'000;

// Of the commands that go through, those that a new cuda-gdb needs again to run the same program in the same way.
bool is_lasting_setting(std::string_view line) {
  static constexpr auto subjects =
      std::to_array<std::string_view>({"args", "env", "environment", "cwd", "cuda", "print"});
  const auto verb = take_word(line);
  return (verb == "set" || verb == "unset") && std::ranges::count(subjects, take_word(line)) > 0;
}

}  // namespace

Session::Core::Core(Session& owner, SessionOptions given)
    : session(owner),
      options(std::move(given)),
      sources(options.machine, options.source_mappings),
      disassembler(options.machine, options.read_dumps_directly ? sass::Disassembler::DiskCache::use
                                                                : sass::Disassembler::DiskCache::bypass) {
  if (!options.backend) options.backend = cuda_gdb_on(options.machine);
}

Backend& Session::Core::gdb() {
  if (!backend || backend_is_dead) {
    start_gdb({});
    restore_gdb();
    if (std::holds_alternative<Lost>(state) && !backend_is_dead) set_state(NotStarted{});
  }
  return *backend;
}

void Session::Core::start_gdb(const std::vector<std::string>& flags) {
  drop_gdb();
  backend = options.backend(flags, {.record = [this](const mi::Record& record) { receive(record); },
                                    .program_output = [this](std::string_view bytes) { emit(ProgramOutput{bytes}); },
                                    .lost =
                                        [this](const std::string& how) {
                                          backend_is_dead = true;
                                          process_exists = executing = false;
                                          ++resume_count;
                                          sample_timer.cancel();
                                          advance_epoch();
                                          set_state(Lost{how});
                                        }});
  backend_is_dead = false;
}

void Session::Core::drop_gdb() {
  sample_timer.cancel();
  if (const auto leaving = std::exchange(backend, nullptr); leaving && !backend_is_dead) leaving->close();
  process_exists = executing = stops_on_launch = false;
  ++resume_count;
  cubins.clear();
  libraries_read.reset();
  advance_epoch();
}

mi::Reply Session::Core::act(const mi::Command& command, const Context& where) {
  auto reply = gdb().act(where, command).get();
  reply.checked();
  return reply;
}

void Session::apply_setting(const std::string& line) {
  core_->require_not_running();
  core_->act(mi::Command::console(line));
  std::erase(core_->settings, line);
  core_->settings.push_back(line);
}

void Session::Core::advance_epoch() {
  ++epoch;
  answers.clear();
  snapshot.reset();
}

void Session::Core::set_state(RunState next) {
  state = std::move(next);
  if (!std::holds_alternative<Stopped>(state)) context = {};
  if (!std::holds_alternative<Running>(state)) {
    ++settled_count;
    std::exchange(next_settling, {}).set();
  }
  emit(StateChanged{});
}

void Session::Core::emit(const SessionEvent& event) {
  std::erase_if(listeners, [](const auto& listener) { return listener.expired(); });
  for (const auto& weak : std::vector(listeners)) {
    if (const auto listener = weak.lock()) (*listener)(event);
  }
}

void Session::Core::receive(const mi::Record& record) {
  const auto kind = record.kind();
  if (kind.empty()) {
    hear(record);
  } else if (kind == "running") {
    on_running();
  } else if (kind == "stopped") {
    on_stopped(record);
  } else if (kind == "error" && executing) {
    // A second answer to the command that resumed: it was given up after all, and no *stopped will come.
    run_failure = record["msg"].string();
    on_stopped(record);
  } else if (kind == "thread-group-started") {
    process_exists = true;
    ending = {};
    cubins.clear();
  } else if (kind == "thread-group-exited") {
    process_exists = false;
  } else if (kind == "breakpoint-created" || kind == "breakpoint-modified") {
    breakpoints.update(record["bkpt"], code_is_loaded());
    if (!executing) emit(StateChanged{});
  } else if (kind == "breakpoint-deleted") {
    breakpoints.erase(dialect::id_of<int>(record["id"]));
    emit(StateChanged{});
  }
}

void Session::Core::hear(const mi::Record& text) {
  unfinished_line += text.text();
  if (text.type() == mi::RecordType::foreign) unfinished_line += '\n';
  const auto end = unfinished_line.rfind('\n');
  if (end == std::string::npos) return;
  const auto finished = unfinished_line.substr(0, end);
  unfinished_line.erase(0, end + 1);
  for (const auto line : split_lines(finished)) {
    const bool warning = line.starts_with("warning: ") || line.starts_with("Error") || line.starts_with("fatal");
    const bool about_a_source = contains(line, "No such file or directory") && contains(line, "\t");
    if (dialect::is_announcement(line) || about_a_source || !(warning || breakpoints.any_prints())) continue;
    // PyTorch draws this from the driver several times as it starts, harmlessly.
    if (line.ends_with("No CUDA context is current to the calling thread")) continue;
    emit(Notice{std::string(line), warning});
  }
}

void Session::Core::require_not_running() const {
  if (executing) throw Error(std::string(running_message));
}

void Session::Core::require_stopped() const {
  require_not_running();
  if (const auto* lost = std::get_if<Lost>(&state)) throw Error(lost->how);
  if (!code_is_loaded()) fail("The program is not being run. Start it with 'run'.");
}

Session::Session(SessionOptions options) : core_(std::make_unique<Core>(*this, std::move(options))) {}

Session::~Session() { core_->tasks.cancel(); }

Subscription Session::subscribe(std::function<void(const SessionEvent&)> listener) {
  auto subscription = std::make_shared<Subscription::element_type>(std::move(listener));
  core_->listeners.push_back(subscription);
  return subscription;
}

void Session::tell(const Notice& notice) { core_->emit(notice); }

const Target& Session::target() const { return core_->target; }
const RunState& Session::state() const { return core_->state; }
const Context& Session::context() const { return core_->context; }
const std::vector<Breakpoint>& Session::breakpoints() const { return core_->breakpoints.all(); }
std::uint64_t Session::epoch() const { return core_->epoch; }
std::uint64_t Session::moves() const { return core_->resume_count; }
bool Session::has_process() const { return core_->process_exists && !core_->is_dump(); }
const std::shared_ptr<Machine>& Session::machine() const { return core_->options.machine; }
Sources& Session::sources() { return core_->sources; }
sass::Disassembler& Session::disassembler() { return core_->disassembler; }

const Stop* Session::stop() const {
  const auto* stopped = std::get_if<Stopped>(&core_->state);
  return stopped != nullptr ? &stopped->stop : nullptr;
}

Future<mi::Reply> Session::ask(const Context& context, const mi::Command& query) {
  while (const auto command = core_->command_in_flight) command->get();
  if (core_->executing) {
    const Future<mi::Reply> refusal;
    refusal.set(mi::Reply::failure(running_message));
    return refusal;
  }
  auto& gdb = core_->gdb();
  auto key = std::pair(context, query.text());
  if (const auto known = core_->answers.find(key); known != core_->answers.end()) return known->second;
  if (core_->answers.size() >= max_cached_answers) core_->answers.clear();
  return core_->answers[std::move(key)] = gdb.ask(context, query);
}

std::string Session::query(const std::string& line) {
  core_->require_not_running();
  auto& gdb = core_->gdb();
  const auto reply = gdb.ask(context(), mi::Command::console(line)).get();
  if (reply.ok()) return reply.output;
  throw Error(reply.output + reply.error());
}

std::string Session::pass_through(const std::string& lines) {
  auto& core = *core_;
  core.require_not_running();
  auto& gdb = core.gdb();
  const auto stops_before = core.settled_count;
  const auto resumes_before = core.resume_count;
  core.runs_freely = false;
  mi::Reply reply;
  {
    const std::shared_ptr<void> reopen(nullptr, [&](void*) { std::exchange(core.command_in_flight, {})->set(); });
    core.command_in_flight.emplace();
    reply = (contains(lines, "\n") ? gdb.run_script(context(), lines) : gdb.act(context(), mi::Command::console(lines)))
                .get();
    if (reply.result.kind() != "running" && core.resume_count == resumes_before) {
      core.advance_epoch();
      if (stop() != nullptr && core.code_is_loaded()) core.context = core.read_context();
    }
  }
  if (reply.result.kind() == "running" || core.resume_count != resumes_before) {
    core.await_stop_after(stops_before);
  } else if (stop() != nullptr && !core.code_is_loaded()) {
    core.set_state(NotStarted{});
  }
  if (!core.backend_is_dead) core.update_launch_setting();
  core.emit(StateChanged{});
  if (!reply.ok()) throw Error(reply.output + reply.error());
  if (is_lasting_setting(lines)) core.settings.push_back(lines);
  return reply.log + reply.output;
}

void Session::close() {
  // cuda-gdb detaches by resuming, which would let an assert or a trap pass as cudaSuccess.
  if (waits_at_exception()) core_->gdb().act({}, mi::Command::console("kill")).get();
  core_->drop_gdb();
  core_->set_state(NotStarted{});
}

}  // namespace warpsight
