// Values and registers, in one thread or in many.

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/scenario/check.hpp"
#include "debugger/scenario/comparison.hpp"
#include "debugger/scenario/places.hpp"
#include "debugger/session/values.hpp"

namespace warpsight::scenario {
namespace {

struct Observation {
  std::string whose;  // "lane 3", "thread (5,2,0)". Empty for the focused thread.
  std::string value;
  bool met = false;
};

void restore(Session& session, const Context& context) {
  if (const auto* const gpu = std::get_if<GpuFocus>(&context.focus)) session.set_focus(focus_on(gpu->slot, gpu->lane));
  if (const auto* const host = std::get_if<HostFocus>(&context.focus)) session.set_focus(*host);
  if (context.frame != session.context().frame) session.select_frame(context.frame);
}

template <class Observe>
std::vector<Observation> observe_in(const Scope& scope, Session& session, const Observe& observe) {
  if (!scope.block && !scope.thread && !scope.lane) return observe();
  const auto before = session.context();
  session.set_focus({.block = scope.block, .thread = scope.thread, .lane = scope.lane});
  try {
    auto observations = observe();
    restore(session, before);
    return observations;
  } catch (const Error&) {
    restore(session, before);
    throw;
  }
}

std::string name_in(const Scope& scope, const GpuFocus& thread) {
  if (scope.span == Scope::Span::one_thread) return {};
  return scope.span == Scope::Span::warp ? fmt::format("lane {}", number(thread.lane))
                                         : "thread " + to_string(thread.thread);
}

Mismatch summarize_observations(const std::string& subject, const Scope& scope,
                                const std::vector<Observation>& observations) {
  constexpr std::size_t most_listed = 4;
  if (observations.empty()) return "there is no such thread";
  const std::size_t met = std::ranges::count_if(observations, &Observation::met);
  if (scope.any ? met > 0 : met == observations.size()) return std::nullopt;
  if (scope.span == Scope::Span::one_thread) return fmt::format("{} is {}", subject, observations.front().value);
  std::vector<std::string> examples;
  for (const auto& observation : observations) {
    if (observation.met || examples.size() > most_listed) continue;
    examples.push_back(examples.size() == most_listed ? "..." : observation.value + " in " + observation.whose);
  }
  return fmt::format("true in {} of {}: {} is {}", met,
                     counted(observations.size(), scope.span == Scope::Span::warp ? "lane" : "thread"), subject,
                     join(examples, ", "));
}

std::vector<ThreadValue> values_in(const Scope& scope, Session& session, const std::string& expression) {
  switch (scope.span) {
    case Scope::Span::warp: return evaluate_in_warp(session, session.context(), expression);
    case Scope::Span::block: return evaluate_in_block(session, session.context(), expression);
    case Scope::Span::one_thread: break;
  }
  return {{.value = evaluate(session, session.context(), expression)}};
}

std::vector<Observation> observe_values(const ExpectValue& expected, Session& session) {
  const auto values = values_in(expected.scope, session, expected.expression);
  auto comparison = expected.comparison.value_or(Comparison{Relation::not_equal, "0"});
  // An enumerator prints as its name, which gdb can't always evaluate.
  const bool is_printed = std::ranges::count(values, comparison.expected, &ThreadValue::value) != 0;
  std::vector<ThreadValue> others;
  if (!is_literal(comparison.expected) && !is_printed) others = values_in(expected.scope, session, comparison.expected);

  std::vector<Observation> observations;
  for (std::size_t at = 0; at < values.size(); ++at) {
    auto shown = values[at].failed ? "unknown (" + values[at].value + ")" : values[at].value;
    bool known = !values[at].failed && (expected.comparison || number_in(values[at].value));
    if (!others.empty()) {
      comparison.expected = others.at(at).value;
      known = known && !others[at].failed && !comparison.expected.starts_with('<');
      shown += fmt::format(" (against {})", comparison.expected);
    }
    observations.push_back(
        {name_in(expected.scope, values[at].thread), shown, known && satisfies(values[at].value, comparison)});
  }
  return observations;
}

std::vector<GpuFocus> threads_in(const Scope& scope, Session& session) {
  const auto* const focused = std::get_if<GpuFocus>(&session.focus());
  if (focused == nullptr) fail("The focus is not on the GPU.");
  const auto focus = *focused;
  if (scope.span == Scope::Span::one_thread) return {focus};
  std::vector<GpuFocus> threads;
  if (scope.span == Scope::Span::warp) {
    for (const auto& lane : lanes_of(session, focus)) threads.push_back(lane.focus);
    return threads;
  }
  const auto snapshot = session.snapshot();
  for (const auto& warp : snapshot->warps()) {
    if (warp.slot.device != focus.slot.device || warp.grid != focus.grid || warp.block != focus.block) continue;
    const auto* const grid = snapshot->grid_of(warp);
    if (grid == nullptr) fail("The block's size is unknown.");
    for (const auto lane : warp.valid.lanes()) {
      threads.push_back({focus.kernel, focus.grid, focus.block, thread_of(warp, lane, *grid), warp.slot, lane});
    }
  }
  std::ranges::sort(threads, {}, &GpuFocus::thread);
  return threads;
}

std::vector<Observation> observe_registers(const ExpectRegister& expected, Session& session) {
  const auto threads = threads_in(expected.scope, session);
  const auto rows = read_registers(session, threads, {expected.name});
  std::vector<Observation> observations;
  for (std::size_t at = 0; at < threads.size(); ++at) {
    const auto bits = rows.at(at).at(0);
    const auto value = bits ? format_number(*bits, expected.format) : "<unavailable>";
    auto comparison = expected.comparison;
    // What was written is rounded as the register would hold it.
    if (expected.format.kind == NumberFormat::Kind::floating || expected.format.kind == NumberFormat::Kind::bfloat) {
      const auto written = fmt::format("{}", static_cast<double>(*number_in(comparison.expected)));
      comparison.expected = format_number(parse_number(written, expected.format), expected.format);
    }
    observations.push_back({name_in(expected.scope, threads[at]), value, satisfies(value, comparison)});
  }
  return observations;
}

}  // namespace

Mismatch check_value(const ExpectValue& expected, Session& session) {
  return summarize_observations(expected.expression, expected.scope,
                                observe_in(expected.scope, session, [&] { return observe_values(expected, session); }));
}

Mismatch check_register(const ExpectRegister& expected, Session& session) {
  return summarize_observations(to_string(expected.name), expected.scope, observe_in(expected.scope, session, [&] {
                                  return observe_registers(expected, session);
                                }));
}

}  // namespace warpsight::scenario
