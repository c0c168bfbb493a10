#pragma once

// Runs lists of commands: user-defined commands, hooks, loops, sourced files and a breakpoint's commands.
//
// gdb could run these itself, but then warpsight's own commands would not work in them, and the session would not get
// to judge the stops in between. The rules are gdb's, down to when a breakpoint's commands run.

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "debugger/commands/script_text.hpp"
#include "debugger/session/session.hpp"

namespace warpsight {

class ScriptRunner {
 public:
  // `run_command` runs one line or block, and shows its outputs.
  ScriptRunner(Session& session, std::function<void(const std::string&)> run_command, const bool& quitting)
      : session_(session), run_command_(std::move(run_command)), quitting_(quitting) {}

  // A command that was typed or read from a file. The commands of the breakpoints that it hits follow it.
  void run_outermost(const std::string& command);
  // Stops at the first failure, whose message gets the file's name and the line.
  void run_file(const std::string& name, std::string_view script);
  void run_body(const std::vector<ScriptLine>& body);
  void run_loop(const std::string& condition, const std::vector<ScriptLine>& body);

  enum class Jump { none, loop_break, loop_continue };
  void jump(Jump where);

  void define(const std::string& name, std::string_view body) { definitions_[name] = split_script(body); }
  bool is_defined(const std::string& name) const { return definitions_.contains(name); }
  std::vector<std::string> defined_names() const;
  void call(const std::string& name, std::string_view arguments);
  // `prefix` is "hook" or "hookpost". Does nothing if there is none, or one of that command's is running already.
  void run_hook(std::string_view prefix, const std::string& command);
  // With the arguments of the user-defined command that is running.
  std::string substituted(const std::string& command) const;

  // Whether a breakpoint that caused this stop has commands that start with `silent`.
  bool stop_is_silent() const;
  // How many lists are running, one inside the other.
  int depth() const { return depth_; }

 private:
  void run_breakpoint_commands(std::uint64_t moves_before);
  // Fails if the user has interrupted the script.
  void check_interrupt(std::uint64_t moves_before);
  int deeper() const;

  Session& session_;
  std::function<void(const std::string&)> run_command_;
  const bool& quitting_;
  std::map<std::string, std::vector<ScriptLine>> definitions_;
  std::set<std::string> running_hooks_;
  const std::vector<std::string>* arguments_ = nullptr;
  Jump jump_ = Jump::none;
  bool in_loop_ = false;
  bool in_breakpoint_commands_ = false;
  int depth_ = 0;
};

}  // namespace warpsight
