#include "debugger/session/watches.hpp"

#include <algorithm>

#include "debugger/binary/names.hpp"
#include "debugger/session/stack.hpp"

namespace warpsight {
namespace {

bool lacks_a_name(const ThreadValue& lane) { return lane.failed && lane.failure == Refusal::Kind::unknown_name; }

bool has_every_name(Session& session, const Context& context, const std::string& expression) {
  try {
    evaluate(session, context, expression);
  } catch (const Refusal& refusal) {
    return refusal.kind() != Refusal::Kind::unknown_name;
  }
  return true;
}

// The callers are asked together, so that a slow link costs one round trip.
std::optional<int> caller_with_names(Session& session, const Context& context, const std::string& expression) {
  constexpr int most_callers = 16;
  const auto end = std::min<int>(context.frame + 1 + most_callers, std::ssize(stack_of(session, context.focus)));
  Tasks tasks;
  std::vector<Future<bool>> answers;
  for (int level = context.frame + 1; level < end; ++level) {
    answers.push_back(tasks.spawn([&, level] { return has_every_name(session, {context.focus, level}, expression); }));
  }
  const auto found = std::ranges::find_if(answers, [](const auto& answer) { return answer.get(); });
  if (found == answers.end()) return std::nullopt;
  return context.frame + 1 + static_cast<int>(found - answers.begin());
}

}  // namespace

WatchedValue evaluate_watch(Session& session, const Context& context, const std::string& expression, char format) {
  const bool on_gpu = std::holds_alternative<GpuFocus>(context.focus);
  const auto evaluate_in = [&](const Context& frame) {
    return on_gpu ? WatchedValue{.lanes = evaluate_in_warp(session, frame, expression, format)}
                  : WatchedValue{.host_value = evaluate(session, frame, expression, format)};
  };
  // The answer is cached, so asking again costs nothing.
  const bool is_unknown = on_gpu ? std::ranges::all_of(evaluate_in(context).lanes, lacks_a_name)
                                 : !has_every_name(session, context, expression);
  const auto level = is_unknown ? caller_with_names(session, context, expression) : std::nullopt;
  auto value = evaluate_in({context.focus, level.value_or(context.frame)});
  if (level) value.caller = sass::short_name(stack_of(session, context.focus).at(*level).function);
  return value;
}

}  // namespace warpsight
