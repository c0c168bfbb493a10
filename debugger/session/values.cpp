#include "debugger/session/values.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/session/core.hpp"
#include "debugger/session/dialect.hpp"
#include "debugger/session/stack.hpp"

namespace warpsight {
namespace {

Future<mi::Reply> ask_value(Session& session, const Context& context, const std::string& expression, char format) {
  const auto text =
      std::holds_alternative<GpuFocus>(context.focus) ? dialect::with_device_casts(expression) : expression;
  return session.ask(context, format == 0 ? dialect::evaluation(text)
                                          : mi::Command::console(fmt::format("output/{} {}", format, text)));
}

std::string value_in(const mi::Reply& reply) { return reply["value"] ? reply["value"].string() : reply.output; }

// The level at which this stack runs the call that `level` of `model` runs.
std::optional<int> matching_level(const std::vector<Frame>& stack, const std::vector<Frame>& model, int level) {
  if (std::cmp_greater_equal(level, model.size())) return level;
  const auto& function = model[level].function;
  const int aligned = level + static_cast<int>(stack.size()) - static_cast<int>(model.size());
  if (aligned >= 0 && stack[aligned].function == function) return aligned;
  const auto found = std::ranges::find(stack, function, &Frame::function);
  return found != stack.end() ? std::optional<int>(found - stack.begin()) : std::nullopt;
}

// Threads that have diverged may be in another call, where the same name means something else. So their stacks are
// fetched along with the values, one for each place, and the few that differ are asked again in the right frame.
std::vector<ThreadValue> evaluate_in(Session& session, const std::vector<LaneState>& threads,
                                     const std::string& expression, char format) {
  if (has_side_effects(expression)) fail("That would change every thread. Use 'set var' in one, or == to compare.");
  const auto here = session.context();
  const auto own = std::ranges::find(threads, std::get<GpuFocus>(here.focus), &LaneState::focus);
  std::map<Address, Future<std::vector<Frame>>> stacks;
  std::vector<Future<mi::Reply>> replies;
  Tasks tasks;
  const bool together =
      own != threads.end() && std::ranges::count(threads, own->pc, &LaneState::pc) == std::ssize(threads);
  for (const auto& thread : threads) {
    replies.push_back(ask_value(session, {thread.focus, here.frame}, expression, format));
    if (together || stacks.contains(thread.pc)) continue;
    stacks[thread.pc] = tasks.spawn([&] { return stacks_of(session, {thread.focus}).front(); });
  }
  std::vector<ThreadValue> values;
  if (!together) {
    const auto model = own != threads.end() ? stacks[own->pc].get() : stack_of(session, here.focus);
    for (std::size_t at = 0; at < threads.size(); ++at) {
      const auto& stack = stacks[threads[at].pc].get();
      const auto level = matching_level(stack, model, here.frame);
      if (level == here.frame) continue;
      if (level) {
        replies[at] = ask_value(session, {threads[at].focus, *level}, expression, format);
      } else if (!expression.starts_with('$') && !expression.starts_with("threadIdx")) {
        (replies[at] = {}).set(mi::Reply::failure(fmt::format("not in {}", model[here.frame].function)));
      }
    }
  }
  for (std::size_t at = 0; at < threads.size(); ++at) {
    const auto& reply = replies[at].get();
    values.push_back({threads[at].focus, threads[at].active,
                      reply.ok() ? value_in(reply) : dialect::plain_error(reply.error()), !reply.ok()});
  }
  return values;
}

std::vector<LaneState> lanes_in(Session& session, Snapshot& gpu, std::span<const Warp> warps) {
  std::vector<LaneState> lanes;
  const auto pcs = gpu.lane_pcs(warps);
  for (std::size_t at = 0; at < warps.size(); ++at) {
    for (const auto lane : warps[at].valid.lanes()) {
      lanes.push_back({session.core().focus_of(warps[at], lane), warps[at].active.has(lane), pcs[at].at(number(lane))});
    }
  }
  return lanes;
}

std::vector<Warp> warps_in_order(Snapshot& gpu) {
  auto warps = gpu.warps();
  std::ranges::sort(warps, {},
                    [](const Warp& warp) { return std::tuple(warp.slot.device, warp.grid, warp.block, warp.rank); });
  return warps;
}

}  // namespace

bool has_side_effects(std::string_view expression) {
  char quote = 0;
  for (std::size_t at = 0; at < expression.size(); ++at) {
    const char letter = expression[at];
    const auto pair = expression.substr(at, 2);
    if (quote != 0) {
      if (letter == '\\') ++at;
      if (letter == quote) quote = 0;
    } else if (letter == '"' || letter == '\'') {
      quote = letter;
    } else if (pair == "==" || pair == "!=" || pair == "<=" || pair == ">=") {
      ++at;
    } else if (letter == '=' || pair == "++" || pair == "--" || expression.substr(at, 3) == "<<=" ||
               expression.substr(at, 3) == ">>=") {
      return true;
    }
  }
  return false;
}

std::string evaluate(Session& session, const Context& context, const std::string& expression, char format) {
  const auto reply = ask_value(session, context, expression, format).get();
  if (!reply.ok()) throw Error(dialect::plain_error(reply.error()));
  return value_in(reply);
}

std::vector<Local> locals(Session& session, const Context& context) {
  const auto types = session.ask(context, mi::Command("-stack-list-variables --simple-values"));
  const auto values = session.ask(context, mi::Command("-stack-list-variables --all-values"));
  std::vector<Local> found;
  for (const auto variable : values.get().checked()["variables"]) {
    found.push_back({variable["name"].string(), {}, variable["value"].string(), static_cast<bool>(variable["arg"])});
  }
  auto local = found.begin();
  for (const auto variable : types.get()["variables"]) {
    if (local != found.end()) local++->type = variable["type"].string();
  }
  return found;
}

std::vector<LaneState> lanes_of(Session& session, const GpuFocus& focus) {
  const auto reply = session.ask({}, dialect::lanes_query(focus.slot)).get();
  std::vector<LaneState> lanes;
  for (const auto row : dialect::rows(reply.checked())) {
    const auto thread = parse_index<ThreadIndex>(row["threadIdx"].text());
    const auto state = row["state"].text();
    if (!thread || state == "inactive") continue;
    auto& lane = lanes.emplace_back(LaneState{focus, state == "active", row["physical_pc"].number().value_or(0)});
    lane.focus.thread = *thread;
    lane.focus.lane = dialect::id_of<LaneId>(row["lane"]);
  }
  return lanes;
}

std::vector<ThreadValue> evaluate_in_warp(Session& session, const std::string& expression, char format) {
  const auto epoch = session.epoch();
  const auto lanes = lanes_of(session, session.gpu_focus());
  if (session.epoch() != epoch || !std::holds_alternative<GpuFocus>(session.focus())) fail("The program has moved on.");
  return evaluate_in(session, lanes, expression, format);
}

std::vector<ThreadValue> evaluate_in_block(Session& session, const std::string& expression, char format) {
  const auto focus = session.gpu_focus();
  const auto gpu = session.snapshot();
  auto warps = warps_in_order(*gpu);
  std::erase_if(warps, [&](const Warp& warp) {
    return warp.slot.device != focus.slot.device || warp.grid != focus.grid || warp.block != focus.block;
  });
  const auto lanes = lanes_in(session, *gpu, warps);
  session.gpu_focus();
  return evaluate_in(session, lanes, expression, format);
}

std::optional<GpuFocus> find_thread(Session& session, const std::string& condition) {
  constexpr std::size_t warps_at_once = 4;
  if (std::holds_alternative<HostFocus>(session.focus())) session.set_focus(FocusRequest{});
  const auto gpu = session.snapshot();
  const auto warps = warps_in_order(*gpu);
  const auto test = fmt::format("({}) ? 1 : 0", condition);
  std::size_t untested = 0;
  std::size_t tested = 0;
  std::string failure;
  for (std::size_t start = 0; start < warps.size(); start += warps_at_once) {
    if (session.interrupted()) fail("Interrupted after {}, with no match.", counted(tested, "thread"));
    const auto batch = std::span(warps).subspan(start, std::min(warps_at_once, warps.size() - start));
    for (const auto& value : evaluate_in(session, lanes_in(session, *gpu, batch), test, 0)) {
      if (!value.failed && value.value == "1") return value.thread;
      ++(value.failed ? untested : tested);
      if (value.failed) failure = value.value;
    }
    if (tested == 0 && (failure.starts_with("No symbol") || contains(failure, "syntax error"))) throw Error(failure);
  }
  if (untested > 0)
    fail("No match in {}. It could not be tested in {} more: {}", counted(tested, "thread"), with_commas(untested),
         failure);
  return std::nullopt;
}

}  // namespace warpsight
