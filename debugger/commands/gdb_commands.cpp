// The commands that are gdb's own, declared for their effects. One that is not here is taken to change anything.

#include <algorithm>

#include "base/text.hpp"
#include "debugger/commands/families.hpp"
#include "debugger/commands/gpu_addresses.hpp"
#include "debugger/session/values.hpp"

namespace warpsight {
namespace {

Outputs ask_gdb(const Call& call) { return said(call.session.query(std::string(call.line))); }

Outputs keep_setting(const Call& call) { return said(call.session.apply_setting(std::string(call.line))); }

// gdb's `set` both changes settings and assigns.
Outputs set_or_assign(const Call& call) {
  auto rest = call.arguments;
  const auto word = take_word(rest);
  const bool takes_any_text = word == "args" || word == "cwd" || word == "exec-wrapper" ||
                              (word.size() >= 3 && std::string_view("environment").starts_with(word));
  const bool assigns = word.starts_with('$') || word.starts_with("var") || has_side_effects(call.arguments);
  return assigns && !takes_any_text ? forward_with_gpu_casts(call) : keep_setting(call);
}

CommandSpec gdb_command(std::string name, std::size_t shortest, Effect effect,
                        std::function<Outputs(const Call&)> run = {}) {
  if (!run) run = [effect](const Call& call) { return forward_to_gdb(call, effect); };
  return {.name = std::move(name), .shortest = shortest, .effect = effect, .run = std::move(run), .is_gdbs = true};
}

}  // namespace

std::vector<CommandSpec> gdb_commands() {
  using enum Effect;
  return {
      gdb_command("info", 1, none, ask_gdb),
      gdb_command("show", 3, none, ask_gdb),
      gdb_command("whatis", 3, none, ask_gdb),
      gdb_command("ptype", 2, none, ask_gdb),
      gdb_command("apropos", 3, none, ask_gdb),
      gdb_command("pwd", 0, none, ask_gdb),
      gdb_command("echo", 2, none),
      gdb_command("find", 0, none, find_in_memory),
      gdb_command("dump", 3, none, dump_memory),
      gdb_command("append", 3, none, dump_memory),
      gdb_command("restore", 4, changes, restore_memory),
      gdb_command("output", 2, changes, forward_with_gpu_casts),
      gdb_command("printf", 0, changes, forward_with_gpu_casts),
      gdb_command("call", 3, changes, forward_with_gpu_casts),
      gdb_command("set", 0, changes, set_or_assign),
      gdb_command("unset", 3, settings, keep_setting),
      gdb_command("handle", 3, settings, keep_setting),
      gdb_command("skip", 3, settings, keep_setting),
      gdb_command("cd", 0, settings, keep_setting),
      gdb_command("alias", 3, settings, keep_setting),
      gdb_command("catch", 3, breakpoints),
      gdb_command("tcatch", 2, breakpoints),
      gdb_command("rbreak", 2, breakpoints),
      gdb_command("dprintf", 2, breakpoints),
      gdb_command("clear", 2, breakpoints),
      gdb_command("autostep", 5, breakpoints),
  };
}

}  // namespace warpsight
