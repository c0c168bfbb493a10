#include "debugger/commands/interpreter.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.hpp"
#include "base/scoped_value.hpp"
#include "base/text.hpp"
#include "debugger/commands/families.hpp"
#include "debugger/model/report.hpp"
#include "debugger/session/values.hpp"

namespace warpsight {
namespace {

constexpr std::size_t max_command_length = 1 << 20;

bool abbreviates(std::string_view word, std::string_view name, std::size_t shortest) {
  return name.starts_with(word) && word.size() >= (shortest == 0 ? name.size() : shortest);
}

// The first words of longer names, and the fewest letters that stand for each.
using Abbreviation = std::pair<std::string_view, std::size_t>;
constexpr auto prefix_commands =
    std::to_array<Abbreviation>({{"info", 1}, {"delete", 3}, {"enable", 2}, {"disable", 3}});

// What follows the name in `line`, if `line` starts with it.
std::optional<std::string_view> after_name(std::string_view line, std::string_view name, std::size_t shortest) {
  while (!name.empty()) {
    const auto wanted = take_word(name);
    const auto word = take_command_word(line);
    const auto* const prefix = std::ranges::find(prefix_commands, wanted, &Abbreviation::first);
    const auto fewest = name.empty() ? shortest : prefix != prefix_commands.end() ? prefix->second : 0;
    if (!abbreviates(word, wanted, fewest) && !(word == "d" && wanted == "delete")) return std::nullopt;
  }
  return line;
}

// gdb runs a command in the background if it ends in "&".
void refuse_background(const CommandSpec& command, std::string_view line) {
  if (command.effect != Effect::runs || command.runs_others || !line.ends_with('&') || line.ends_with("\\&")) return;
  fail(
      "warpsight runs no command while the program does, so it refuses '&'. Leave it out, and stop the program with "
      "Ctrl-C.");
}

Outputs notes_at_exit(const Session& session) {
  if (session.has_process())
    return said("Another inferior is still there. 'info inferiors' lists them, and 'inferior N' turns to one.");
  Outputs notes;
  for (const auto& breakpoint : session.breakpoints()) {
    const auto& request = breakpoint.request;
    if (request.kind != BreakpointRequest::Kind::code || !request.enabled || breakpoint.was_placed ||
        breakpoint.hits > 0)
      continue;
    notes.emplace_back(Message{
        fmt::format(
            "Breakpoint {} was never placed: no code for {} was loaded. Check the name, that the "
            "kernel was launched, and that it was built with -G or -lineinfo.{}",
            breakpoint.number, request.location,
            request.condition.empty() ? "" : " A condition with a name that is unknown there has the same effect."),
        true});
  }
  return notes;
}

// The command with the longest name that the line starts with.
const CommandSpec* find_in(const std::vector<CommandSpec>& commands, std::string_view line,
                           std::string_view* arguments) {
  const CommandSpec* best = nullptr;
  std::string_view best_rest;
  for (const auto& command : commands) {
    auto rest = after_name(line, command.name, command.shortest);
    for (const auto& alias : command.aliases) {
      if (!rest) rest = after_name(line, alias, 0);
    }
    if (rest && (best == nullptr || rest->size() < best_rest.size())) {
      best = &command;
      best_rest = *rest;
    }
  }
  if (arguments != nullptr) *arguments = best_rest;
  return best;
}

}  // namespace

Interpreter::Interpreter(Session& session) : session_(session) {
  for (auto& command : all_commands()) add(std::move(command));
}

void Interpreter::add(CommandSpec command) {
  auto& list = command.is_gdbs ? gdb_commands_ : commands_;
  std::erase_if(list, [&](const auto& known) { return known.name == command.name; });
  list.push_back(std::move(command));
}

const CommandSpec* Interpreter::find(std::string_view line, std::string_view* arguments) const {
  return find_in(commands_, line, arguments);
}

const CommandSpec* Interpreter::find_any(std::string_view line, std::string_view* arguments) const {
  std::string_view our_rest;
  std::string_view gdb_rest;
  const auto* const ours = find(line, &our_rest);
  const auto* const gdbs = find_in(gdb_commands_, line, &gdb_rest);
  const bool is_ours = ours != nullptr && (gdbs == nullptr || our_rest.size() <= gdb_rest.size());
  if (arguments != nullptr) *arguments = is_ours ? our_rest : gdb_rest;
  return is_ours ? ours : gdbs;
}

Effect Interpreter::effect_of(std::string_view line) const {
  const auto* const command = find_any(line);
  return command != nullptr ? command->effect : Effect::changes;
}

bool Interpreter::is_unfinished(std::string_view text) {
  const auto commands = split_script(text);
  return !commands.empty() && (commands.back().unfinished || text.ends_with('\\'));
}

Outputs Interpreter::execute(std::string_view text) {
  Outputs outputs;
  execute(text, [&](const Output& output) {
    const auto* const more = std::get_if<Message>(&output);
    auto* const last = outputs.empty() ? nullptr : std::get_if<Message>(&outputs.back());
    if (more != nullptr && last != nullptr && last->verbatim && !last->text.ends_with('\n')) {
      last->text += more->text;
      last->verbatim = more->verbatim;
    } else {
      outputs.push_back(output);
    }
  });
  return outputs;
}

void Interpreter::execute_file(const std::string& name, std::string_view script, const Show& show_output) {
  const ScopedValue showing(show_, show_output);
  scripts_.run_file(name, script);
}

void Interpreter::execute(std::string_view given, const Show& show_output) {
  const std::string text(trim(given));  // A copy, since it may be repetition_.
  if (text.empty() || text.starts_with('#')) return;
  if (preparation_) preparation_();
  session_.begin_command();
  Outputs outputs;
  const ScopedValue<Show> showing(show_, [&](const Output& output) {
    if (!observers_.empty()) outputs.push_back(output);
    show_output(output);
  });
  try {
    repetition_.clear();
    if (text.size() > max_command_length) fail("A command may be at most {} long.", byte_size(max_command_length));
    const auto commands = split_script(text);
    if (commands.size() > 1) fail("A command must be on one line.");
    // A backslash at the very end continues nothing.
    if (!commands.empty()) scripts_.run_outermost(commands.front().text + (text.ends_with('\\') ? "\\" : ""));
  } catch (const Error& error) {
    for (const auto& observer : observers_) observer(text, outputs, error.what());
    throw;
  }
  for (const auto& observer : observers_) observer(text, outputs, {});
}

void Interpreter::show(const Outputs& outputs) {
  if (show_) std::ranges::for_each(outputs, show_);
}

void Interpreter::run(const std::string& text) {
  const auto head_end = std::min(text.find('\n'), text.size());
  const auto head = std::string_view(text).substr(0, head_end);
  if (memory_.traces_commands) show(said(std::string(scripts_.depth() + 1, '+').append(head)));
  auto rest = head;
  const std::string word(take_command_word(rest));
  if (const auto alias = memory_.aliases.find(word); alias != memory_.aliases.end())
    return scripts_.run_body({{fmt::format("{} {}{}", alias->second, rest, text.substr(head_end))}});
  if (opens_block(head) && is_unfinished(text)) fail("'{}' has no 'end'.", head);
  const auto body = opens_block(head) ? std::string_view(text).substr(head_end, text.rfind('\n') - head_end) : "";

  const auto* const command = scripts_.is_defined(word) ? nullptr : find_any(head);
  const auto name = command != nullptr ? command->name : word;
  const int newest = session_.breakpoints().empty() ? 0 : session_.breakpoints().back().number;
  const bool runs_others = scripts_.is_defined(word) || (command != nullptr && command->runs_others);
  scripts_.run_hook("hook", name);
  show(dispatch(text, head, body));
  std::vector<int> added;
  for (const auto& breakpoint : session_.breakpoints()) {
    if (breakpoint.number > newest) added.push_back(breakpoint.number);
  }
  if (!added.empty() && !runs_others) memory_.newest_breakpoints = std::move(added);
  scripts_.run_hook("hookpost", name);
}

Outputs Interpreter::dispatch(const std::string& text, std::string_view head, std::string_view body) {
  const bool was_typed = scripts_.depth() == 0;
  auto arguments = head;
  if (const std::string word(take_command_word(arguments)); scripts_.is_defined(word)) {
    if (was_typed) repetition_ = text;
    scripts_.call(word, arguments);
    return {};
  }
  const auto* const found = find_any(head, &arguments);
  if (found == nullptr) return forward_unknown(text);
  if (found->runs_others && is_left_to_gdb_ && is_left_to_gdb_(text))
    return forward_to_gdb({*this, session_, arguments, text, body}, found->effect);
  const CommandSpec command = *found;  // It may add commands while it runs.
  refuse_background(command, head);
  if (was_typed && command.repeat != Repeat::never) repetition_ = command.repeat == Repeat::same ? text : command.name;
  return command.run({*this, session_, arguments, text, body});
}

Outputs Interpreter::forward_unknown(const std::string& text) {
  try {
    const bool may_repeat = session_.stop() != nullptr && scripts_.depth() == 0 && !contains(text, "\n");
    const auto moves = session_.moves();
    auto outputs = forward_to_gdb({*this, session_, {}, text}, Effect::changes);
    if (may_repeat && session_.moves() != moves) repetition_ = text;
    return outputs;
  } catch (const Refusal& refusal) {
    std::string_view rest = text;
    const auto word = take_command_word(rest);
    if (refusal.kind() != Refusal::Kind::unknown_command || !contains(refusal.what(), fmt::format("\"{}\"", word)))
      throw;
    auto names = scripts_.defined_names();
    for (const auto& command : commands_) names.push_back(command.name);
    const auto meant = closest_word(word, names);
    throw UnknownCommand(fmt::format("Undefined command: \"{}\". {}", word,
                                     meant ? fmt::format("Did you mean '{}'?", *meant) : "Try 'help'."));
  }
}

bool Interpreter::run_stop_hook() {
  const auto moves = session_.moves();
  if (std::exchange(hooked_moves_, moves) == moves || !show_) return false;
  try {
    scripts_.run_hook("hook", "stop");
  } catch (const Error& error) {
    show({Message{fmt::format("Error while running hook-stop: {}", error.what()), true}});
  }
  return session_.moves() != moves;
}

Outputs Interpreter::show_state() {
  if (const auto* exit = std::get_if<Exited>(&session_.state())) {
    shown_place_ = {};
    Outputs outputs{ExitShown{*exit}};
    append(outputs, notes_at_exit(session_));
    if (!show_ || !scripts_.is_defined("hook-stop")) return outputs;
    show(outputs);
    run_stop_hook();
    return {};
  }
  if (session_.stop() != nullptr && session_.stop()->kind != StopKind::opened && run_stop_hook()) return {};
  if (session_.stop() == nullptr || scripts_.stop_is_silent()) return {};
  const auto stop = *session_.stop();
  const bool moved = stop.kind != StopKind::step || stop.focus != shown_context_.focus ||
                     stop.place.function != shown_place_.function || !same_file(stop.place.file, shown_place_.file);
  shown_context_ = session_.context();
  shown_place_ = stop.place;
  Outputs outputs;
  if (stop.report && stop.report->kind != ReportKind::breakpoint) outputs.emplace_back(ReportShown{stop.report});
  outputs.emplace_back(StopShown{stop, moved});
  if (outputs.size() == 1) append(outputs, source_line_of(*this, stop.place));
  append(outputs, show_displays(*this));
  return outputs;
}

std::vector<std::string> Interpreter::complete(std::string_view start) {
  std::vector<std::string> lines;
  for (const auto& command : commands_) {
    if (command.name.starts_with(start)) lines.push_back(command.name);
    if (start.starts_with("help ") && command.name.starts_with(start.substr(5)))
      lines.push_back("help " + command.name);
    for (const auto& word : command.keywords) {
      const auto line = fmt::format("{} {}", command.name, word);
      if (start.size() > command.name.size() && line.starts_with(start)) lines.push_back(line);
    }
  }
  for (auto& name : scripts_.defined_names()) {
    if (name.starts_with(start)) lines.push_back(std::move(name));
  }
  // gdb completes our own commands' expressions as it would those of `print`.
  const auto* command = find(start);
  const auto last_word = start.find_last_of(' ') + 1;
  const bool ends_in_expression = command != nullptr && command->usage.ends_with("EXPRESSION") && last_word > 0;
  const std::string_view borrowed = "print ";
  const auto asked = ends_in_expression ? fmt::format("{}{}", borrowed, start.substr(last_word)) : std::string(start);
  try {
    for (const auto& match : complete_in_gdb(session_, Context(session_.context()), asked)) {
      lines.push_back(ends_in_expression ? std::string(start.substr(0, last_word)) + match.substr(borrowed.size())
                                         : match);
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): without cuda-gdb, our own words still complete
  }
  std::ranges::sort(lines);
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
  return lines;
}

}  // namespace warpsight
