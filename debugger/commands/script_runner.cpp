#include "debugger/commands/script_runner.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "base/error.hpp"
#include "base/scoped_value.hpp"
#include "base/text.hpp"
#include "debugger/session/values.hpp"

namespace warpsight {
namespace {

// Each level takes a few KiB of a task's stack.
constexpr int max_script_depth = 200;

bool starts_silently(const Breakpoint& breakpoint) {
  return !breakpoint.commands.empty() && trim(breakpoint.commands.front()) == "silent";
}

}  // namespace

int ScriptRunner::deeper() const {
  if (depth_ >= max_script_depth) fail("Commands may be nested at most {} deep.", max_script_depth);
  return depth_ + 1;
}

void ScriptRunner::run_outermost(const std::string& command) {
  const auto moves = session_.moves();
  run_command_(command);
  if (!in_breakpoint_commands_) run_breakpoint_commands(moves);
}

// A command that resumes the program ends its list. The next stop's lists then run here, so a million hits need no
// more stack than one.
void ScriptRunner::run_breakpoint_commands(std::uint64_t moves_before) {
  const ScopedValue running(in_breakpoint_commands_, true);
  const ScopedValue depth(depth_, deeper());
  for (auto moves = moves_before;
       session_.stop() != nullptr && std::exchange(moves, session_.moves()) != session_.moves();) {
    for (const auto& breakpoint : std::vector(session_.breakpoints_hit())) {
      for (const auto& command : split_script(join(breakpoint.commands, "\n"))) {
        if (session_.moves() != moves || quitting_) break;
        if (session_.interrupted()) fail("Interrupted in the commands of breakpoint {}.", breakpoint.number);
        if (command.text != "silent") run_command_(command.text);
      }
    }
  }
}

bool ScriptRunner::stop_is_silent() const {
  const auto& hit = session_.breakpoints_hit();
  const auto* const stop = session_.stop();
  return stop != nullptr && !stop->report && !session_.interrupted() && !hit.empty() &&
         std::ranges::all_of(hit, starts_silently);
}

// As in gdb, a script goes on after Ctrl-C has stopped the program, so that `run` can be followed by `backtrace`. A
// loop doesn't, or there would be no way out of it.
void ScriptRunner::check_interrupt(std::uint64_t moves_before) {
  if (!session_.interrupted()) return;
  if (in_loop_ || in_breakpoint_commands_ || session_.moves() == moves_before) fail("Interrupted.");
  session_.begin_command();
}

void ScriptRunner::run_file(const std::string& name, std::string_view script) {
  const ScopedValue depth(depth_, deeper());
  for (const auto& command : split_script(script)) {
    if (quitting_) return;
    try {
      const auto moves = session_.moves();
      run_outermost(command.text);
      check_interrupt(moves);
    } catch (const Error& error) {
      if (depth_ + 1 >= max_script_depth || std::string_view(error.what()).starts_with(name + ':')) throw;
      fail("{}:{}: {}", name, command.number, error.what());
    }
  }
}

void ScriptRunner::run_body(const std::vector<ScriptLine>& body) {
  const ScopedValue depth(depth_, deeper());
  for (const auto& command : body) {
    if (quitting_ || jump_ != Jump::none) return;
    const auto moves = session_.moves();
    run_command_(substituted(command.text));
    check_interrupt(moves);
  }
}

void ScriptRunner::run_loop(const std::string& condition, const std::vector<ScriptLine>& body) {
  const ScopedValue looping(in_loop_, true);
  while (!quitting_ && is_true(session_, condition)) {
    check_interrupt(session_.moves());
    const ScopedValue jump(jump_, Jump::none);
    run_body(body);
    if (jump_ == Jump::loop_break) break;
  }
}

void ScriptRunner::jump(Jump where) {
  if (!in_loop_) fail("'loop_break' and 'loop_continue' belong inside 'while'.");
  jump_ = where;
}

std::vector<std::string> ScriptRunner::defined_names() const {
  std::vector<std::string> names;
  names.reserve(definitions_.size());
  for (const auto& [name, body] : definitions_) names.push_back(name);
  return names;
}

void ScriptRunner::call(const std::string& name, std::string_view arguments) {
  const auto words = split_arguments(arguments);
  const ScopedValue given(arguments_, &words);
  const ScopedValue jump(jump_, Jump::none);
  run_body(std::vector(definitions_.at(name)));  // A copy, since it may redefine itself.
}

void ScriptRunner::run_hook(std::string_view prefix, const std::string& command) {
  const auto name = fmt::format("{}-{}", prefix, command);
  if (!is_defined(name) || !running_hooks_.insert(command).second) return;
  const std::shared_ptr<void> release(nullptr, [&](void*) { running_hooks_.erase(command); });
  call(name, {});
}

// The lines inside a block are substituted when they run.
std::string ScriptRunner::substituted(const std::string& command) const {
  if (arguments_ == nullptr) return command;
  const auto head_size = std::min(command.find('\n'), command.size());
  return with_arguments(command.substr(0, head_size), *arguments_) + command.substr(head_size);
}

}  // namespace warpsight
