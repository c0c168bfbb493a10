#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/commands/families.hpp"
#include "debugger/session/python_frames.hpp"
#include "debugger/session/shown_stack.hpp"
#include "debugger/session/values.hpp"

namespace warpsight {
namespace {

const std::vector<std::string> coordinate_names{"kernel", "grid", "block", "thread", "device", "sm", "warp", "lane"};

template <class Id>
Id take_id(std::string_view& text, std::string_view name) {
  const auto word = take_word(text);
  const auto value = parse_signed(word);
  if (!value || !std::in_range<std::underlying_type_t<Id>>(*value)) fail("'{}' is not a {} number.", word, name);
  return static_cast<Id>(*value);
}

template <class Index>
Index take_place(std::string_view& text, std::string_view name) {
  const auto index = take_index<Index>(text);
  if (!index) fail("'{}' is not a {} index. Write it like 7, (5,2) or (5,2,0).", text, name);
  return *index;
}

std::string_view take_coordinate_name(std::string_view& text) {
  const auto name = text.substr(0, text.find_first_of(" \t("));
  if (std::ranges::count(coordinate_names, name) == 0) {
    fail("'{}' is not a coordinate. They are: {}.", name.empty() ? text : name, join(coordinate_names, ", "));
  }
  text = trim(text.substr(name.size()));
  return name;
}

FocusRequest parse_focus(std::string_view text) {
  FocusRequest request;
  while (!text.empty()) {
    const auto name = take_coordinate_name(text);
    if (name == "kernel") request.kernel = take_id<KernelId>(text, name);
    if (name == "grid") request.grid = take_id<GridId>(text, name);
    if (name == "block") request.block = take_place<BlockIndex>(text, name);
    if (name == "thread") request.thread = take_place<ThreadIndex>(text, name);
    if (name == "device") request.device = take_id<DeviceId>(text, name);
    if (name == "sm") request.sm = take_id<SmId>(text, name);
    if (name == "warp") request.warp = take_id<WarpId>(text, name);
    if (name == "lane") request.lane = take_id<LaneId>(text, name);
  }
  return request;
}

// In cuda-gdb's order and words: "block (0,0,0), thread (6,0,0), sm 124".
Outputs query_focus(const Call& call) {
  std::vector<std::string_view> wanted;
  for (auto text = call.arguments; !text.empty();) wanted.push_back(take_coordinate_name(text));
  const auto sentence = describe(call.session.gpu_focus()) + ", ";
  std::vector<std::string> parts;
  for (const auto& name : coordinate_names) {
    const auto start = sentence.find(name + ' ');
    if (std::ranges::count(wanted, name) > 0)
      parts.push_back(sentence.substr(start, sentence.find(", ", start) - start));
  }
  return said(join(parts, ", "));
}

Outputs show_frame(const Call& call) {
  const auto frame = selected_frame(call.session);
  Outputs outputs{Backtrace{{frame}, call.session.context().frame}};
  append(outputs, source_line_of(call.interpreter, frame));
  return outputs;
}

Outputs show_new_focus(const Call& call) {
  Outputs outputs{FocusShown{call.session.focus(), true}};
  const auto frame = selected_frame(call.session);
  append(outputs, frame.line ? source_line_of(call.interpreter, frame) : show_frame(call));
  return outputs;
}

Outputs cuda_focus(const Call& call) {
  if (call.arguments.empty()) return {FocusShown{call.session.focus()}};
  if (call.arguments.find_first_of("0123456789($") == std::string_view::npos) return query_focus(call);
  call.session.set_focus(parse_focus(with_variables_read(call.session, call.arguments)));
  return show_new_focus(call);
}

// After a fork, gdb numbers each inferior's threads from 1.
bool is_in_first_inferior(Session& session) {
  try {
    return evaluate(session, {}, "$_inferior") == "1";
  } catch (const Refusal&) {
    return true;
  }
}

Outputs host_focus(const Call& call) {
  if (call.arguments.empty()) return {FocusShown{call.session.focus()}};
  const auto thread = parse_unsigned(call.arguments);
  if (!thread || *thread > std::numeric_limits<int>::max() || !is_in_first_inferior(call.session))
    return forward_to_gdb(call, Effect::changes);
  call.session.set_focus(HostFocus{static_cast<int>(*thread)});
  return show_new_focus(call);
}

std::function<Outputs(const Call&)> climbing(int direction) {
  return [direction](const Call& call) {
    const auto count = call.arguments.empty() ? 1 : whole_number(call.session, call.arguments);
    if (std::abs(static_cast<double>(count)) > 1e9) fail("'{}' is not a count of frames.", call.arguments);
    selected_frame(call.session);
    const int level = call.session.context().frame;
    const auto limit = static_cast<int>(std::max<std::int64_t>(default_stack_limit, level + direction * count + 1));
    const auto outermost = std::ssize(stack_of(call.session, call.session.focus(), limit)) - 1;
    const auto reached = std::clamp<std::int64_t>(level + direction * count, 0, outermost);
    if (reached == level && count != 0) {
      throw Error(direction > 0 ? "Initial frame selected; you can't go up."
                                : "Bottom (innermost) frame selected; you can't go down.");
    }
    call.session.select_frame(static_cast<int>(reached));
    return show_frame(call);
  };
}

Outputs choose_frame(const Call& call) {
  if (call.arguments.empty()) return show_frame(call);
  const auto level = parse_unsigned(call.arguments);
  if (!level || *level >= std::numeric_limits<int>::max()) return forward_to_gdb(call, Effect::changes);
  call.session.select_frame(static_cast<int>(*level));
  return show_frame(call);
}

// In optimised code, gdb pairs the innermost line with the outermost function, and leaves out the calls between.
Outputs inlined_calls_of(Session& session, const GpuFocus& thread) {
  const auto* const stop = session.stop();
  if (stop == nullptr || stop->report) return {};
  const auto stack = stack_with_inlined_calls(session, thread);
  if (stack.size() <= stack_of(session, thread).size()) return {};
  return {Message{"With its inlined calls:"}, Backtrace{stack}};
}

// The frames go with gdb's text, unless that has only the outermost ones, or `backtrace full`'s variables.
Outputs backtrace_of(const Call& call) {
  auto text = call.session.query(fmt::format("backtrace {}", call.arguments));
  if (!text.starts_with("#0 ") || (!call.arguments.empty() && !parse_unsigned(call.arguments))) return said(text);
  const auto count = std::ranges::count_if(split_lines(text), [](auto line) { return line.starts_with('#'); });
  try {
    auto frames = stack_of(call.session, call.session.focus(), std::max(default_stack_limit, static_cast<int>(count)));
    frames.resize(std::min<std::size_t>(frames.size(), count));
    return {Backtrace{.frames = std::move(frames), .gdb_text = std::move(text)}};
  } catch (const Refusal&) {
    return said(text);
  }
}

Outputs show_backtrace(const Call& call) {
  auto outputs = backtrace_of(call);
  const auto* stop = call.session.stop();
  if (const auto* const thread = std::get_if<GpuFocus>(&call.session.focus());
      thread != nullptr && call.arguments.empty())
    append(outputs, inlined_calls_of(call.session, *thread));
  if (stop == nullptr || !stop->report || stop->kind == StopKind::opened || stop->focus != call.session.focus())
    return outputs;
  const auto true_place = place(stop->place);
  const auto stack = stack_of(call.session, call.session.focus());
  if (!true_place.empty() && std::ranges::count(stack, true_place, place) == 0) {
    outputs.emplace_back(Message{
        fmt::format("That is where the thread would go on from. What stopped it is at {}: see 'explain'.", true_place),
        true});
  }
  return outputs;
}

Outputs show_python_backtrace(const Call& call) {
  const auto* focused = std::get_if<HostFocus>(&call.session.focus());
  const auto wanted = focused != nullptr ? std::optional(*focused) : std::nullopt;
  Outputs outputs;
  for (const auto& thread : host_threads(call.session)) {
    const auto frames =
        wanted.value_or(thread.focus) == thread.focus ? python_frames(call.session, thread) : std::vector<Frame>{};
    if (!frames.empty()) append(outputs, {Message{describe(thread.focus) + ':'}, Backtrace{frames}});
  }
  if (outputs.empty())
    fail("No Python stack here. It takes a stopped process of CPython 3.11 to 3.14, in a thread that runs Python.");
  return outputs;
}

}  // namespace

Frame selected_frame(Session& session) {
  if (std::holds_alternative<NoFocus>(session.focus()))
    fail("No stack: the program is not stopped. Start it with 'run'.");
  const auto context = session.context();
  const auto* const stop = session.stop();
  if (stop != nullptr && stop->kind == StopKind::step && context == Context{stop->focus} && stop->place.line)
    return stop->place;
  const auto stack = stack_of(session, context.focus, context.frame + 1);
  if (stack.empty()) fail("No stack.");
  return stack.back();
}

std::vector<CommandSpec> focus_commands() {
  return {
      {.name = "cuda",
       .shortest = 2,
       .usage = "[COORDINATE [VALUE]]...",
       .summary = "Show or move the focus: kernel, grid, block, thread, or device, sm, warp, lane",
       .examples = {{"cuda", "All eight coordinates"},
                    {"cuda device sm warp lane block thread", "Just those"},
                    {"cuda block (0,0,0) thread (6,0,0)", ""},
                    {"cuda block 5 thread 41", "Parts left out of an index are 0"},
                    {"cuda lane 9", "Coordinates left out stay as they are"},
                    {"info cuda kernels", "Or devices, sms, warps, lanes, blocks, threads"}},
       .run = cuda_focus,
       .keywords = coordinate_names},
      {.name = "thread",
       .aliases = {"t"},
       .shortest = 3,
       .usage = "[NUMBER]",
       .summary = "Move the focus to a host thread",
       .effect = Effect::changes,
       .run = host_focus},
      {.name = "backtrace",
       .aliases = {"bt", "where", "info stack"},
       .shortest = 2,
       .usage = "[COUNT]",
       .summary = "The focused thread's stack",
       .run = show_backtrace},
      {.name = "py-bt",
       .summary = "The Python stack of the focused host thread, or from the GPU of all",
       .run = show_python_backtrace},
      {.name = "frame",
       .aliases = {"f"},
       .shortest = 2,
       .usage = "[LEVEL]",
       .summary = "Show or select a frame",
       .effect = Effect::changes,
       .run = choose_frame},
      {.name = "up",
       .usage = "[COUNT]",
       .summary = "Select the caller's frame",
       .repeat = Repeat::same,
       .run = climbing(1)},
      {.name = "down",
       .shortest = 3,
       .usage = "[COUNT]",
       .summary = "Select the callee's frame",
       .repeat = Repeat::same,
       .run = climbing(-1)},
  };
}

}  // namespace warpsight
