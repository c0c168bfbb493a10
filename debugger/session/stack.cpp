#include "debugger/session/stack.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/session/dialect.hpp"

namespace warpsight {
namespace {

// One query serves every smaller limit, so that answers are shared.
mi::Command stack_query(int limit) {
  return mi::Command(fmt::format("-stack-list-frames 0 {}", std::max(limit, default_stack_limit) - 1));
}

std::vector<Frame> frames_in(const mi::Reply& reply) {
  std::vector<Frame> frames;
  for (const auto frame : reply["stack"]) frames.push_back(dialect::frame(frame));
  for (std::size_t at = 0; at + 1 < frames.size(); ++at) {
    frames[at].inlined = frames[at].pc == frames[at + 1].pc && frames[at].function != frames[at + 1].function;
  }
  return frames;
}

// The libraries of the frames that have no name.
std::vector<std::string> unnamed_libraries(const mi::Reply& reply, int limit) {
  std::vector<std::string> libraries;
  for (const auto frame : reply["stack"]) {
    if (limit-- == 0) break;
    if (frame["from"] && frame["func"].text() == "??") libraries.push_back(frame["from"].string());
  }
  return libraries;
}

std::string full_source_name(Session& session, std::string_view name) {
  for (auto& file : source_files(session)) {
    if (file == name || file.ends_with(fmt::format("/{}", name))) return std::move(file);
  }
  return std::string(name);
}

// `info line FUNCTION` names a wrong line for a device function whose cubin is not loaded (13.2).
std::optional<Frame> declaration_of(Session& session, std::string_view file, std::string_view function) {
  std::string pattern = R"(\(^\|::\))";
  for (const char letter : function)
    pattern += contains(R"(.*[]\^$)", {&letter, 1}) ? std::string{'\\', letter} : std::string{letter};
  const auto reply =
      session.ask({}, mi::Command("-symbol-info-functions --name").add(pattern + R"(\($\|[(<]\))")).get();
  for (const auto source : reply["symbols"]["debug"]) {
    const auto path = dialect::source_file(source);
    const auto line = source["symbols"].first()["line"].number();
    if (line && path.ends_with(file)) return Frame{.function = std::string(function), .file = path, .line = *line};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Frame> stack_of(Session& session, const Focus& focus, int limit) {
  auto reply = session.ask({focus}, stack_query(limit)).get();
  // gdb can't unwind through a library before it has read it, so each round may show further libraries.
  while (session.read_symbols(unnamed_libraries(reply, limit))) reply = session.ask({focus}, stack_query(limit)).get();
  auto frames = frames_in(reply.checked());
  frames.resize(std::min<std::size_t>(frames.size(), limit));
  return frames;
}

std::vector<std::vector<Frame>> stacks_of(Session& session, const std::vector<GpuFocus>& threads) {
  std::vector<Future<mi::Reply>> replies;
  replies.reserve(threads.size());
  for (const auto& thread : threads) replies.push_back(session.ask({thread}, stack_query(default_stack_limit)));
  std::vector<std::vector<Frame>> stacks(threads.size());
  std::ranges::transform(replies, stacks.begin(), [](const auto& reply) { return frames_in(reply.get()); });
  return stacks;
}

std::vector<Frame>::const_iterator skip_launch_frames(const std::vector<Frame>& stack) {
  const auto launch = std::find_if(stack.rbegin(), stack.rend(), [](const Frame& frame) {
    return contains(frame.function, "LaunchKernel") || contains(frame.function, "LaunchCooperativeKernel") ||
           contains(frame.function, "GraphLaunch") || contains(frame.function, "__device_stub_");
  });
  if (launch == stack.rend() || launch == stack.rbegin()) return launch.base();
  const auto& caller = launch.base()->function;
  const auto name = caller.substr(0, caller.find_first_of("(<"));
  const bool is_wrapper = contains(launch->function, "__device_stub_") &&
                          contains(launch->function, name.substr(name.find_last_of(": ") + 1));
  return launch.base() + (is_wrapper && !name.empty() ? 1 : 0);
}

std::vector<HostThread> host_threads(Session& session) {
  std::vector<HostThread> threads;
  if (!session.has_process()) return threads;
  // From a host thread: with the focus on the GPU, the current thread's frame would be the kernel's.
  const auto ids = session.ask({}, mi::Command("-thread-list-ids")).get();
  const HostFocus any{dialect::id_of<int>(ids.checked()["thread-ids"].first())};
  const auto reply = session.ask({any}, mi::Command("-thread-info")).get();
  for (const auto thread : reply.checked()["threads"]) {
    auto label = thread["target-id"].text();  // "Thread 0x7ffff7e96000 (LWP 1966)", or "process 1966"
    if (label.ends_with(')')) label.remove_suffix(1);
    threads.push_back({{dialect::id_of<int>(thread["id"])},
                       thread["name"].string(),
                       dialect::frame(thread["frame"]),
                       parse_unsigned(label.substr(label.rfind(' ') + 1))});
  }
  return threads;
}

Frame resolve_location(Session& session, const std::string& location) {
  const std::string_view wanted = location.empty() ? "main" : std::string_view(location);
  const auto colon = wanted.find(':');
  const bool has_file = colon != std::string_view::npos && wanted.substr(colon, 2) != "::";
  const auto file = has_file ? wanted.substr(0, colon) : "";
  const auto rest = has_file ? wanted.substr(colon + 1) : wanted;
  if (const auto line = parse_unsigned(rest); line && has_file)
    return {.file = full_source_name(session, file), .line = *line};
  if (!wanted.starts_with('*')) {
    if (auto declared = declaration_of(session, file, rest)) return *declared;
  }
  // Line 87 of "faults.cu" starts at address…
  const auto reply = session.ask(session.context(), mi::Command::console(fmt::format("info line {}", wanted))).get();
  const auto parts = split(reply.checked().output, '"');
  auto words = parts[0];
  const auto line = take_word(words) == "Line" ? parse_unsigned(take_word(words)) : std::nullopt;
  if (!line || parts.size() < 2) fail("'{}' has no line information. Build with -g -G, or with -lineinfo.", wanted);
  return {.file = full_source_name(session, parts[1]), .line = *line};
}

std::vector<std::string> source_files(Session& session) {
  std::vector<std::string> files;
  const auto reply = session.ask({}, mi::Command("-file-list-exec-source-files")).get();
  for (const auto file : reply["files"]) files.push_back(dialect::source_file(file));
  std::ranges::sort(files);
  files.erase(std::unique(files.begin(), files.end()), files.end());
  return files;
}

}  // namespace warpsight
