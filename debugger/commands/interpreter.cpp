#include "debugger/commands/interpreter.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/scoped_value.hpp"
#include "base/text.hpp"
#include "debugger/commands/families.hpp"
#include "debugger/model/report.hpp"
#include "debugger/session/values.hpp"

namespace warpsight {
namespace {

constexpr std::size_t max_command_length = 1 << 20;

// As in gdb, a command's name ends at the first letter that can't be in one: "p/x", "p*ptr", "b.".
std::string_view take_name(std::string_view& text) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
  text = trim(text);
  const auto name = text.substr(0, text.starts_with('!') ? 1 : text.find_first_not_of(letters));
  text = trim(text.substr(name.size()));
  return name;
}

bool abbreviates(std::string_view word, std::string_view name, std::size_t shortest) {
  return name.starts_with(word) && word.size() >= (shortest == 0 ? name.size() : shortest);
}

// What follows the name in `line`, if `line` starts with it.
std::optional<std::string_view> after_name(std::string_view line, std::string_view name, std::size_t shortest) {
  while (!name.empty()) {
    const auto wanted = take_word(name);
    const auto word = take_name(line);
    const bool is_info = wanted == "info" && (word == "i" || word == "inf");
    if (!is_info && !abbreviates(word, wanted, name.empty() ? shortest : 0)) return std::nullopt;
  }
  return line;
}

bool opens_block(std::string_view line) {
  const auto word = take_name(line);
  if (word == "python" || word == "py" || word == "guile") return line.empty();
  return word == "if" || word == "while" || word == "define" || word == "document" || abbreviates(word, "commands", 4);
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
  for (auto& command : all_commands()) (command.is_gdbs ? gdb_commands_ : commands_).push_back(std::move(command));
}

void Interpreter::add(CommandSpec command) {
  std::erase_if(commands_, [&](const auto& known) { return known.name == command.name; });
  commands_.push_back(std::move(command));
}

const CommandSpec* Interpreter::find(std::string_view line, std::string_view* arguments) const {
  return find_in(commands_, line, arguments);
}

const CommandSpec* Interpreter::find_any(std::string_view line, std::string_view* arguments) const {
  const auto* const ours = find(line, arguments);
  return ours != nullptr ? ours : find_in(gdb_commands_, line, arguments);
}

Effect Interpreter::effect_of(std::string_view line) const {
  const auto* const command = find_any(line);
  return command != nullptr ? command->effect : Effect::changes;
}

bool Interpreter::is_unfinished(std::string_view text) {
  int depth = 0;
  bool in_other_language = false;
  for (const auto raw : split_lines(text)) {
    const auto line = trim(raw);
    if (line == "end") {
      --depth;
      in_other_language = false;
    } else if (!in_other_language && opens_block(line)) {
      ++depth;
      in_other_language = line.starts_with("py") || line.starts_with("guile") || line.starts_with("document");
    }
  }
  return depth > 0;
}

Outputs Interpreter::execute(std::string_view text) {
  Outputs outputs;
  execute(text, [&](const Output& output) { outputs.push_back(output); });
  return outputs;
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
    show(dispatch(text));
  } catch (const Error& error) {
    for (const auto& observer : observers_) observer(text, outputs, error.what());
    throw;
  }
  for (const auto& observer : observers_) observer(text, outputs, {});
}

void Interpreter::show(const Outputs& outputs) {
  if (show_) std::ranges::for_each(outputs, show_);
}

Outputs Interpreter::dispatch(std::string_view text) {
  repetition_.clear();
  if (text.size() > max_command_length) fail("A command may be at most {} long.", byte_size(max_command_length));
  const auto lines = split_lines(text);
  if (lines.empty()) return {};  // It was only a byte order mark.
  if (is_unfinished(text)) fail("'{}' has no 'end'.", lines.front());
  const bool is_block = opens_block(lines.front());
  if (!is_block && text.find_first_of("\r\n") != std::string_view::npos) fail("A command must be on one line.");

  std::string_view arguments;
  if (const auto* found = is_block ? nullptr : find_any(text, &arguments)) {
    const CommandSpec command = *found;  // It may add commands while it runs.
    if (command.repeat != Repeat::never)
      repetition_ = command.repeat == Repeat::same ? std::string(text) : command.name;
    return command.run({*this, session_, arguments, text});
  }
  try {
    const bool was_stopped = session_.stop() != nullptr;
    const auto moves = session_.moves();
    auto outputs = forward_to_gdb({*this, session_, {}, text}, Effect::changes);
    if (was_stopped && session_.moves() != moves && !is_block) repetition_ = text;
    return outputs;
  } catch (const Refusal& refusal) {
    if (refusal.kind() != Refusal::Kind::unknown_command) throw;
    std::vector<std::string> names(commands_.size());
    std::ranges::transform(commands_, names.begin(), &CommandSpec::name);
    const auto word = take_name(text);
    const auto meant = closest_word(word, names);
    throw UnknownCommand(fmt::format("Undefined command: \"{}\". {}", word,
                                     meant ? fmt::format("Did you mean '{}'?", *meant) : "Try 'help'."));
  }
}

Outputs Interpreter::show_state() {
  if (const auto* exit = std::get_if<Exited>(&session_.state())) {
    shown_place_ = {};
    Outputs outputs{ExitShown{*exit}};
    for (const auto& breakpoint : session_.breakpoints()) {
      const auto& request = breakpoint.request;
      if (request.kind != BreakpointRequest::Kind::code || !request.enabled || breakpoint.was_placed ||
          breakpoint.hits > 0)
        continue;
      outputs.emplace_back(
          Message{fmt::format("Breakpoint {} was never placed: no code for {} was loaded. Check the name, that the "
                              "kernel was launched, and that it was built with -G or -lineinfo.",
                              breakpoint.number, request.location),
                  true});
    }
    return outputs;
  }
  if (session_.stop() == nullptr) return {};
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
