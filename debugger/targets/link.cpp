#include "debugger/targets/link.hpp"

#include <cctype>
#include <chrono>
#include <utility>

#include "base/text.hpp"
#include "debugger/targets/dialect.hpp"
#include "debugger/targets/stop_records.hpp"

namespace warpsight::gdb {
namespace {

bool is_warning(std::string_view line) {
  return line.starts_with("warning: ") || line.starts_with("Error") || line.starts_with("fatal");
}

bool is_noise(std::string_view line) {
  const bool about_a_source = contains(line, "No such file or directory") && contains(line, "\t");
  // PyTorch draws the last of these from the driver several times as it starts, harmlessly.
  return dialect::is_announcement(line) || about_a_source ||
         line.ends_with("No CUDA context is current to the calling thread");
}

std::string without_noise(std::string_view text) {
  std::string kept;
  for (const auto line : split_lines(text)) {
    if (!is_noise(line)) kept.append(line) += '\n';
  }
  return kept;
}

}  // namespace

void Link::ensure_started() {
  if (is_alive()) return;
  start({});
  hooks_.prepare();
}

void Link::start(const std::vector<std::string>& flags) {
  close();
  backend_ = factory_(flags, {.record = [this](const mi::Record& record) { receive(record); },
                              .program_output = [this](std::string_view bytes) { hooks_.event(ProgramPrinted{bytes}); },
                              .lost =
                                  [this](const std::string& how) {
                                    debuggee_ = Dead{};
                                    note_stop(Died{how});
                                  }});
}

void Link::close() {
  const bool was_alive = is_alive();
  if (const auto leaving = std::exchange(backend_, nullptr); was_alive) leaving->close();
  debuggee_ = Nothing{};
  activity_ = Activity::idle;
  settings_ = {};
  libraries_read_.reset();
  ++moves_;
  advance_epoch();
}

void Link::assume_process(bool exists) {
  if (!is_alive() || (exists && has_process())) return;
  if (exists) {
    debuggee_ = Processes{{"i1"}};
  } else {
    debuggee_ = Nothing{};
  }
}

void Link::interrupt() {
  if (backend_ && (is_executing() || forwarding_)) backend_->interrupt();
}

void Link::keep_process_waiting(bool keep) {
  if (backend_) backend_->keep_process_waiting(keep);
}

void Link::send_input(std::string_view bytes) {
  if (backend_) backend_->send_input(bytes);
}

// The changes are sent as queries, since a recording need not hold them.
Backend& Link::backend(Mode mode) {
  ensure_started();
  for (const auto& change : settings_.switch_to(mode)) backend_->ask({}, mi::Command("-gdb-set " + change));
  return *backend_;
}

Future<mi::Reply> Link::ask(const Context& context, const mi::Command& query, Mode mode) {
  wait_until_free();
  if (is_executing()) {
    const Future<mi::Reply> refusal;
    refusal.set(mi::Reply::failure(running_message));
    return refusal;
  }
  ensure_started();
  return cache_.get(context, query.text(), mode, [&] { return ask_afresh(context, query, mode); });
}

Future<mi::Reply> Link::ask_afresh(const Context& context, const mi::Command& query, Mode mode) {
  return backend(mode).ask(context, query);
}

Future<mi::Reply> Link::act(const Context& context, const mi::Command& action, Effect effect, Mode mode) {
  return backend(mode).act(context, action, effect);
}

void Link::wait_until_free() {
  while (forwarding_) Future(forwarding_->done).get();
}

Forwarded Link::forward(const Context& context, const std::string& lines, Effect effect,
                        const std::function<void(const Forwarded&)>& afterwards) {
  wait_until_free();
  auto& gdb = backend(Mode::showing);
  const auto moves_before = moves_;
  const std::shared_ptr<void> release(nullptr, [this](void*) { std::exchange(forwarding_, {})->done.set(); });
  forwarding_.emplace();
  // A line end in a `set` command is part of its value, such as one of the program's arguments.
  const bool is_script = contains(lines, "\n") && !lines.starts_with("set ");
  const auto reply =
      (is_script ? gdb.run_script(context, lines, effect) : gdb.act(context, mi::Command::console(lines), effect))
          .get();
  Forwarded result{.printed = reply.ok() ? reply.log + reply.output : reply.output,
                   .moved = reply.result.kind() == "running" || moves_ != moves_before};
  if (reply.result.kind() == "running" && is_alive()) {
    // gdb answers at the first resume, though a Python script or `thread apply` goes on after the stop. It reads the
    // next command only when it has finished, so all that it prints until then comes with that command's answer.
    const auto rest = backend_->ask({}, mi::Command("-list-target-features")).get();
    result.printed += without_noise(forwarding_->printed + rest.output);
  } else if (result.moved) {
    result.printed = without_noise(result.printed);
  }
  if (!reply.ok()) result.refusal.emplace(reply.error());
  if (!forwarding_->late_error.empty()) result.refusal.emplace(forwarding_->late_error);
  if (!result.moved) advance_epoch();
  afterwards(result);
  return result;
}

// A query would wait behind a `continue` among those commands, and hold back all that is printed until then.
void Link::await_breakpoint_script() {
  const auto moves_before = moves_;
  sleep_for(std::chrono::milliseconds(100));
  if (moves_ == moves_before) hear(ask_afresh({}, mi::Command("-list-features"), Mode::running).get().output);
}

bool Link::read_symbols(const std::vector<std::string>& libraries) {
  bool any = false;
  for (const auto& library : libraries) {
    if (!libraries_read_ || !libraries_read_->insert(library).second) continue;
    std::string pattern;
    for (const unsigned char letter : library) pattern += std::isalnum(letter) != 0 ? static_cast<char>(letter) : '.';
    act({}, mi::Command::console(fmt::format("sharedlibrary ^{}$", pattern)), Effect::settings).get();
    cache_.forget_answers();
    any = true;
  }
  return any;
}

bool Link::read_all_symbols() {
  if (is_executing() || !std::exchange(libraries_read_, {})) return false;
  act({}, mi::Command("-gdb-set auto-solib-add on"), Effect::settings);
  act({}, mi::Command::console("sharedlibrary"), Effect::settings).get();
  cache_.forget_answers();
  return true;
}

void Link::receive(const mi::Record& record) {
  const auto kind = record.kind();
  if (kind.empty()) {
    const auto text = fmt::format("{}{}", record.text(), record.type() == mi::RecordType::foreign ? "\n" : "");
    if (forwarding_ && record.type() != mi::RecordType::log) {
      forwarding_->printed += text;
    } else {
      hear(text);
    }
  } else if (kind == "running" && !is_executing()) {  // It is said again for each new thread.
    activity_ = Activity::executing;
    ++moves_;
    advance_epoch();
    hooks_.event(Resumed{});
  } else if (kind == "stopped") {
    note_stop(read_stop(record));
  } else if (kind == "error" && is_executing()) {
    // This is a second answer to the command that resumed. It was given up after all, and no *stopped will come.
    note_stop(ResumeFailed{Refusal(record["msg"].string()).what()});
  } else if (kind == "error" && forwarding_) {
    forwarding_->late_error = record["msg"].string();
  } else if (kind == "thread-group-started" || kind == "thread-group-exited") {
    note_inferior(record);
  } else if (kind == "breakpoint-created" || kind == "breakpoint-modified") {
    hooks_.event(BreakpointChanged{read_breakpoint(record["bkpt"], code_is_loaded())});
  } else if (kind == "breakpoint-deleted") {
    hooks_.event(BreakpointDeleted{dialect::id_of<int>(record["id"])});
  } else if (kind == "cmd-param-changed") {
    settings_.note_change(record["param"].text(), record["value"].text());
  }
}

void Link::note_stop(const Event& event) {
  activity_ = Activity::idle;
  ++moves_;
  advance_epoch();
  hooks_.event(event);
}

void Link::note_inferior(const mi::Record& record) {
  auto* const processes = std::get_if<Processes>(&debuggee_);
  const auto id = record["id"].string();
  if (record.kind() == "thread-group-exited") {
    if (processes != nullptr && processes->inferiors.erase(id) > 0 && processes->inferiors.empty())
      debuggee_ = Nothing{};
  } else if (processes != nullptr) {
    processes->inferiors.insert(id);
  } else if (!holds_dump()) {
    debuggee_ = Processes{{id}};
    hooks_.event(ProcessStarted{static_cast<int>(parse_unsigned(record["pid"].text()).value_or(0))});
  }
}

void Link::hear(std::string_view text) {
  unfinished_line_ += text;
  const auto end = unfinished_line_.rfind('\n');
  if (end == std::string::npos) return;
  const auto finished = unfinished_line_.substr(0, end);
  unfinished_line_.erase(0, end + 1);
  for (const auto line : split_lines(finished)) {
    if (!is_noise(line)) hooks_.event(LinePrinted{std::string(line), is_warning(line)});
  }
}

}  // namespace warpsight::gdb
