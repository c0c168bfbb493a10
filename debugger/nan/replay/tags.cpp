// The events that infinities and NaNs are tagged with.

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.hpp"
#include "debugger/nan/replay/step.hpp"

namespace warpsight::nan {
namespace {

constexpr std::size_t most_events = 2'000'000;

// How deep the call is by which the lane entered the compiler's helpers, if it is in one.
std::optional<std::size_t> helper_depth(const Lane& lane, CodePlace place) {
  if (lane.calls.empty() || !is_compiler_helper(*place.function)) return std::nullopt;
  auto depth = lane.calls.size() - 1;
  while (depth > 0 && is_compiler_helper(*lane.calls[depth].function)) --depth;
  return depth;
}

Tag add_event(Step& step, Event made, CodePlace place, std::size_t depth) {
  auto& events = step.cluster.outcome.events;
  if (events.size() == most_events) step.give_up("there are too many infinities to follow");
  const auto& calls = step.lane().calls;
  made.place = place;
  made.callers.assign(calls.rend() - static_cast<std::ptrdiff_t>(depth), calls.rend());
  made.block = step.block.index;
  made.thread = step.lane().thread;
  events.push_back(std::move(made));
  return events.size() - 1;
}

// The operand that was already what the result is.
const Number* passed_on(double result, std::span<const Number> operands) {
  const auto found = std::ranges::find_if(
      operands, [&](const Number& it) { return std::isnan(result) ? std::isnan(it.value) : std::isinf(it.value); });
  return found != operands.end() ? &*found : nullptr;
}

// The tag of the whole operation that a helper finishes.
Tag helper_tag(Step& step, std::size_t depth) {
  const auto& in = step.lane().helper_operands;
  const auto& name = step.place.function->symbol.mangled;
  if (in.size() != (contains(name, "div") ? 2U : 1U) || !std::ranges::all_of(in, &Number::known)) return 0;
  const double a = in[0].value;
  const auto [operation, exact] = in.size() == 2            ? std::pair("{} / {}", a / in[1].value)
                                  : contains(name, "rsqrt") ? std::pair("rsqrt({})", 1 / std::sqrt(a))
                                  : contains(name, "sqrt")  ? std::pair("sqrt({})", std::sqrt(a))
                                  : contains(name, "rcp")   ? std::pair("1 / {}", 1 / a)
                                                            : std::pair("", 0.0);
  const double value = dataflow::rounded_to(in[0].format, exact);
  if (std::isfinite(value)) return 0;
  if (const auto* source = passed_on(value, in)) return source->tag;
  return add_event(step,
                   {.kind = Event::Kind::computed, .operation = operation, .operands = in, .format = in[0].format},
                   step.lane().calls[depth], depth);
}

}  // namespace

Number Step::number_in(const Cell& cell, NumberFormat format, std::size_t half) {
  return {to_double(format.size == 2 ? cell.half(half) : cell.bits, format), format,
          cell.tags[format.size == 2 ? half : 1], cell.known};
}

Tag Step::record(Event made) {
  const auto depth = helper_depth(lane(), place);
  return depth && made.kind != Event::Kind::loaded ? helper_tag(*this, *depth)
                                                   : add_event(*this, std::move(made), place, lane().calls.size());
}

Number Step::made(double value, NumberFormat format, std::string_view operation, std::span<const Number> operands) {
  Number result{value, format, 0, std::ranges::all_of(operands, &Number::known)};
  if (std::isfinite(value) || !result.known) return result;
  const auto* source = helper_depth(lane(), place) ? nullptr : passed_on(value, operands);
  result.tag = source != nullptr ? source->tag
                                 : record({.kind = Event::Kind::computed,
                                           .operation = operation,
                                           .operands = {operands.begin(), operands.end()}});
  if (source != nullptr && result.tag == 0) result.tag = record({});
  if (result.tag != 0 && !event(result.tag).format)
    event(result.tag).format = source != nullptr ? source->format : format;
  return result;
}

Tag Step::constant_tag(const Comparison& comparison) {
  if (is_compiler_helper(*place.function)) return record({});
  if (comparison) {
    // Code that tests for a NaN and writes its own only passes it on.
    if (const auto* source = passed_on(NAN, *comparison)) return source->tag;
    return record({.kind = Event::Kind::constant, .operands = {comparison->begin(), comparison->end()}});
  }
  if (decoded.constant == 0) decoded.constant = record({.kind = Event::Kind::constant});
  return decoded.constant;
}

}  // namespace warpsight::nan
