#include "debugger/scenario/check.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "debugger/model/report.hpp"
#include "debugger/scenario/places.hpp"
#include "debugger/session/stack.hpp"

namespace warpsight::scenario {
namespace {

Mismatch unless(bool met, std::string actual) { return met ? std::nullopt : std::optional(std::move(actual)); }

// After a fault the focus has to be somewhere, even when no thread can be blamed.
bool names_no_thread(const Stop& stop) {
  return stop.kind == StopKind::fault && stop.report &&
         (!stop.report->culprit || stop.report->culprit->threads.empty());
}

bool blames(const Report& report, const PlaceFilter& where) {
  if (!where.block && !where.thread) return true;
  if (report.hang) {
    return std::ranges::any_of(report.hang->groups, [&](const WaitGroup& group) {
      return group.suspect && is_in(group.representative.block, group.representative.thread, where);
    });
  }
  if (!report.culprit) return false;
  if (!where.thread && report.culprit->block == where.block) return true;
  return std::ranges::any_of(report.culprit->threads,
                             [&](const auto& guilty) { return is_in(guilty.place.block, guilty.place.thread, where); });
}

const std::vector<Frame>& frames_of(const Report& report) {
  return report.frames.empty() && report.hang && !report.hang->groups.empty() ? report.hang->groups.front().frames
                                                                              : report.frames;
}

Mismatch check_stop(const ExpectStop& expected, const Session& session) {
  const auto* const stop = session.stop();
  if (stop == nullptr) return describe(session.state());
  const auto& [kind, where] = expected;
  const bool is_kind =
      kind.empty() || kind == name_of(stop->kind) || (stop->report && kind == name_of(stop->report->kind));
  const bool is_place = is_at(stop->place, where) || (stop->report && is_at(frames_of(*stop->report), where));
  const bool is_thread = names_no_thread(*stop) ? blames(*stop->report, where) : is_in(stop->focus, where);
  return unless(is_kind && is_place && is_thread, describe(session.state()));
}

Mismatch check_focus(const ExpectFocus& expected, Session& session) {
  if (session.stop() == nullptr) return describe(session.state());
  const auto context = session.context();
  const auto* const gpu = std::get_if<GpuFocus>(&context.focus);
  auto actual = "focus" + phrase_for(context.focus);
  if (gpu != nullptr) actual += fmt::format(" lane {}", number(gpu->lane));
  bool met = is_in(context.focus, expected.where) && (!expected.host || gpu == nullptr) &&
             (!expected.lane || (gpu != nullptr && gpu->lane == *expected.lane));
  if (expected.where.place || !expected.where.function.empty()) {
    const auto stack = stack_of(session, context.focus);
    const auto frame = std::cmp_less(context.frame, stack.size()) ? stack[context.frame] : Frame();
    met = met && is_at(frame, expected.where);
    actual += phrase_for(frame);
  }
  return unless(met, actual);
}

bool mentions(const Report& report, const std::string& text) {
  auto sentences = report.evidence;
  sentences.insert(sentences.end(), {report.title + ": " + report.verdict, report.message, report.instruction});
  if (report.culprit) sentences.push_back(report.culprit->reason);
  if (report.hang) {
    for (const auto& group : report.hang->groups) {
      sentences.insert(sentences.end(), group.notes.begin(), group.notes.end());
    }
  }
  return contains(join(sentences, "\n"), text);
}

Mismatch check_diagnosis(const ExpectDiagnosis& expected, Session& session) {
  if (session.stop() == nullptr) return describe(session.state());
  const auto report = session.explain();
  const auto certainty = name_of(report->culprit ? report->culprit->certainty : Certainty::unknown);
  auto actual = fmt::format("diagnosis {}", name_of(report->kind));
  if (const auto* const frame = leading_frame(frames_of(*report))) actual += phrase_for(*frame);
  if (report->culprit) actual += fmt::format(" {}", certainty);
  return unless((expected.kind.empty() || expected.kind == name_of(report->kind)) &&
                    (expected.certainty.empty() || expected.certainty == certainty) &&
                    is_at(frames_of(*report), expected.where) && blames(*report, expected.where) &&
                    mentions(*report, expected.text),
                fmt::format("{}: {}", actual, report->verdict));
}

std::string shortened(std::string_view line) {
  constexpr std::size_t most_shown = 200;
  return quoted_text(line.substr(0, most_shown)) + (line.size() > most_shown ? "..." : "");
}

std::size_t find_text(std::string_view text, const ExpectText& expected) {
  for (auto at = text.find(expected.text); at != std::string_view::npos; at = text.find(expected.text, at + 1)) {
    const auto end = at + expected.text.size();
    if (!expected.whole_line || ((at == 0 || text[at - 1] == '\n') && (end == text.size() || text[end] == '\n'))) {
      return at;
    }
  }
  return std::string_view::npos;
}

Mismatch check_text(const ExpectText& expected, const CapturedText& captured) {
  const bool of_program = expected.source == ExpectText::Source::program;
  const std::string_view text = of_program ? captured.program_output : captured.printed;
  const auto at = find_text(text, expected);
  if (at != std::string_view::npos) {
    const auto line = text.substr(at == 0 ? 0 : text.rfind('\n', at - 1) + 1);
    return unless(!expected.absent, "the line " + shortened(line.substr(0, line.find('\n'))));
  }
  if (of_program && captured.output_was_dropped) return "unknown: the program printed more than can be kept";
  if (expected.absent) return std::nullopt;
  const auto lines = split_lines(text);
  if (lines.empty()) return fmt::format("the {} printed nothing", of_program ? "program" : "command");
  if (lines.size() == 1) return "only " + shortened(lines.back());
  return fmt::format("not among {}, the last of them {}", counted(lines.size(), "line"), shortened(lines.back()));
}

Mismatch check_error(const ExpectError& expected, const CapturedText& captured) {
  if (!captured.error) return "the command succeeded";
  return unless(contains(*captured.error, expected.text), "error " + quoted_text(*captured.error));
}

Mismatch check_exit(const ExpectExit& expected, const RunState& state) {
  const auto* const exit = std::get_if<Exited>(&state);
  return unless(exit != nullptr && (!expected.code || exit->code == expected.code) &&
                    (expected.signal.empty() || exit->signal == expected.signal) &&
                    (!expected.nonzero || exit->code != 0),
                describe(state));
}

std::string describe_stop(const Stop& stop) {
  auto text = fmt::format("stop {}", name_of(stop.kind));
  if (stop.report && name_of(stop.report->kind) != name_of(stop.kind))
    text += fmt::format(" ({})", name_of(stop.report->kind));
  if (stop.kind == StopKind::signal || stop.kind == StopKind::api_error) text += fmt::format(" ({})", stop.detail);
  return text + phrase_for(stop.place) + (names_no_thread(stop) ? ", in an unknown thread" : phrase_for(stop.focus));
}

}  // namespace

std::string describe(const RunState& state) {
  return std::visit(
      Overloaded{[](const NotStarted&) -> std::string { return "the program is not being run"; },
                 [](const Running&) -> std::string { return "the program is still running"; },
                 [](const Stopped& stopped) { return describe_stop(stopped.stop); },
                 [](const Exited& exit) { return "exit " + (exit.code ? std::to_string(*exit.code) : exit.signal); },
                 [](const Lost& lost) { return lost.how; }},
      state);
}

Mismatch check(const Expectation& expectation, Session& session, const CapturedText& captured) {
  try {
    return std::visit(Overloaded{[&](const ExpectStop& stop) { return check_stop(stop, session); },
                                 [&](const ExpectValue& value) { return check_value(value, session); },
                                 [&](const ExpectRegister& value) { return check_register(value, session); },
                                 [&](const ExpectFocus& focus) { return check_focus(focus, session); },
                                 [&](const ExpectCount& count) { return check_count(count, session); },
                                 [&](const ExpectDiagnosis& diagnosis) { return check_diagnosis(diagnosis, session); },
                                 [&](const ExpectText& text) { return check_text(text, captured); },
                                 [&](const ExpectError& error) { return check_error(error, captured); },
                                 [&](const ExpectExit& exit) { return check_exit(exit, session.state()); }},
                      expectation);
  } catch (const Error& error) {
    if (session.stop() == nullptr) return fmt::format("{} ({})", error.what(), describe(session.state()));
    return error.what();
  }
}

}  // namespace warpsight::scenario
