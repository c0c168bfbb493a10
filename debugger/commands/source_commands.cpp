#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/binary/names.hpp"
#include "debugger/commands/families.hpp"
#include "debugger/model/report.hpp"
#include "debugger/session/build_advice.hpp"
#include "debugger/session/stack.hpp"
#include "debugger/targets/breakpoints.hpp"

namespace warpsight {
namespace {

// The last listing counts until the program or the focus moves.
const SourceListing* recent_listing(Interpreter& interpreter) {
  const auto& memory = interpreter.memory();
  const bool is_recent = memory.listing_epoch == interpreter.session().moves() &&
                         memory.listing_context == interpreter.session().context();
  return memory.last_listing && is_recent ? &*memory.last_listing : nullptr;
}

// At a fault, the faulting line, and not the one that the warp ran on to.
Frame current_place(Session& session) {
  const auto* stop = session.stop();
  if (stop == nullptr) return resolve_location(session, "");
  const auto frame = selected_frame(session);
  stop = session.stop();
  const bool in_stopped_thread = stop != nullptr && stop->report && stop->focus == session.focus();
  return in_stopped_thread && sass::short_name(stop->place.function) == sass::short_name(frame.function) ? stop->place
                                                                                                         : frame;
}

Frame place_named(Interpreter& interpreter, std::string_view location) {
  const auto line = parse_unsigned(location);
  if (!line) return resolve_location(interpreter.session(), std::string(location));
  return {.file = current_file(interpreter), .line = static_cast<int>(std::min<std::uint64_t>(*line, 1'000'000'000))};
}

Outputs list_lines(Interpreter& interpreter, const std::string& name, int first, int last) {
  auto& session = interpreter.session();
  if (name.empty())
    fail("There is no line information here. {} 'disassemble' shows the code.", advice_for_lines(session));
  const auto file = session.sources().find(name);
  if (!file) throw Error(missing_source_message(name));
  const auto count = static_cast<int>(file->lines.size());
  first = std::max(first, 1);
  if (first > count) fail("Line {} is past the end: {} has {}.", first, base_name(name), counted(count, "line"));
  if (last < first) fail("The range of lines ends before it starts.");
  SourceListing listing{name, first, {file->lines.begin() + first - 1, file->lines.begin() + std::min(last, count)}};
  if (session.stop() != nullptr) {
    if (const auto here = current_place(session); base_name(here.file) == base_name(name))
      listing.current_line = here.line;
  }
  auto& memory = interpreter.memory();
  memory.last_listing = listing;
  memory.listing_epoch = session.moves();
  memory.listing_context = session.context();
  return {listing};
}

Outputs list_around(Interpreter& interpreter, const Frame& frame) {
  const int listing_size = interpreter.memory().listing_size;
  const int first = std::max(1, frame.line.value_or(1) - listing_size / 2);
  return list_lines(interpreter, frame.line ? frame.file : "", first, first + listing_size - 1);
}

Outputs list_source(const Call& call) {
  auto& interpreter = call.interpreter;
  const int listing_size = interpreter.memory().listing_size;
  const auto arguments = call.arguments;
  if (arguments.empty() || arguments == "+" || arguments == "-" || arguments == ".") {
    const auto* recent = recent_listing(interpreter);
    if (recent == nullptr || arguments == ".") return list_around(interpreter, current_place(call.session));
    const auto [file, first, count] =
        std::tuple(recent->file, recent->first_line, static_cast<int>(recent->lines.size()));
    if (arguments != "-") return list_lines(interpreter, file, first + count, first + count + listing_size - 1);
    if (first == 1) fail("Already at the start of {}.", base_name(file));
    return list_lines(interpreter, file, first - listing_size, first - 1);
  }
  const auto comma = arguments.rfind(',');
  if (comma == std::string_view::npos || arguments.ends_with(')') || arguments.ends_with('>')) {
    return list_around(interpreter, place_named(interpreter, arguments));
  }
  const auto from = trim(arguments.substr(0, comma));
  const auto to = trim(arguments.substr(comma + 1));
  const auto known = place_named(interpreter, from.empty() ? to : from);
  const int line = known.line.value_or(1);
  if (from.empty()) return list_lines(interpreter, known.file, line - listing_size + 1, line);
  const auto last = to.empty()           ? line + listing_size - 1
                    : parse_unsigned(to) ? std::min<std::uint64_t>(*parse_unsigned(to), 1'000'000'000)
                                         : place_named(interpreter, to).line.value_or(1);
  return list_lines(interpreter, known.file, line, static_cast<int>(last));
}

Outputs set_listing_size(const Call& call) {
  constexpr std::int64_t unlimited = 100'000'000;
  const auto size = call.arguments == "unlimited" ? 0 : whole_number(call.session, call.arguments);
  auto printed = said(call.session.apply_setting(std::string(call.line)));
  call.interpreter.memory().listing_size = static_cast<int>(size <= 0 ? unlimited : std::min(size, unlimited));
  return printed;
}

// gdb searches from the line that it listed last, so it is made to list the line that warpsight did.
std::function<Outputs(const Call&)> searching(std::string_view command) {
  return [command](const Call& call) {
    const auto* const recent = recent_listing(call.interpreter);
    const auto from = recent == nullptr
                          ? current_place(call.session)
                          : Frame{.file = recent->file, .line = recent->first_line + std::ssize(recent->lines) - 1};
    const int line = from.line.value_or(1);
    call.session.query(fmt::format("list {},{}", gdb::line_location(from.file, line), line));
    const auto found = call.session.query(fmt::format("{} {}", command, call.arguments));
    const auto number = parse_unsigned(split(found, '\t').front());
    if (!number) fail("Expression not found.");
    return list_lines(call.interpreter, from.file, static_cast<int>(*number), static_cast<int>(*number));
  };
}

Outputs add_directory(const Call& call) {
  const auto folders = path_in(call.arguments, "directory FOLDER");
  for (const auto folder : split(folders, ':')) call.session.sources().add_folder(std::string(folder));
  return said(call.session.apply_setting(std::string(call.line)));
}

Outputs add_substitution(const Call& call) {
  const auto words = shell_split(call.arguments);
  if (words.size() != 2) fail("It takes two folders: set substitute-path FROM TO");
  call.session.sources().add_mapping({words[0], words[1]});
  return said(call.session.apply_setting(std::string(call.line)));
}

}  // namespace

std::string current_file(Interpreter& interpreter) {
  if (const auto* recent = recent_listing(interpreter)) return recent->file;
  auto file = current_place(interpreter.session()).file;
  if (file.empty()) fail("There is no current source file. Name one: FILE:LINE.");
  return file;
}

Outputs source_line_of(Interpreter& interpreter, const Frame& frame) {
  if (place(frame).empty()) return {};
  if (const auto text = interpreter.session().sources().line(frame.file, *frame.line)) {
    return {SourceListing{frame.file, *frame.line, {*text}}};
  }
  auto& missed = interpreter.memory().sources_missed;
  Outputs outputs = said(fmt::format("{}\tin {}", *frame.line, frame.file));
  if (is_user_code(frame) && std::ranges::count(missed, frame.file) == 0) {
    missed.push_back(frame.file);
    outputs.emplace_back(Message{missing_source_message(frame.file), true});
  }
  return outputs;
}

std::vector<CommandSpec> source_commands() {
  return {
      {.name = "list",
       .shortest = 1,
       .usage = "[LOCATION | FIRST,LAST | - | .]",
       .summary = "Show source lines",
       .examples = {{"list", "Around the current line, then onwards"},
                    {"list saxpy", ""},
                    {"list faults.cu:80,95", ""}},
       .repeat = Repeat::without_arguments,
       .run = list_source},
      gdb_command("set listsize", 2, Effect::settings, set_listing_size),
      gdb_command("search", 3, Effect::none, searching("search")),
      gdb_command("forward-search", 2, Effect::none, searching("search")),
      gdb_command("reverse-search", 11, Effect::none, searching("reverse-search")),
      {.name = "disassemble",
       .shortest = 5,
       .usage = "[/s] [FUNCTION | START,END]",
       .summary = "Show SASS, or the host's instructions",
       .examples = {{"disassemble $pc-64,$pc+32", ""}},
       .run = [](const Call& call) { return said(call.session.query(std::string(call.line))); }},
      {.name = "directory",
       .shortest = 3,
       .usage = "FOLDER",
       .summary = "Look for sources there too",
       .effect = Effect::settings,
       .run = add_directory},
      {.name = "set substitute-path",
       .shortest = 3,
       .usage = "FROM TO",
       .summary = "Look in TO for sources that were built in FROM",
       .effect = Effect::settings,
       .run = add_substitution},
  };
}

}  // namespace warpsight
