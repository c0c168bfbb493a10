#include "debugger/model/breakpoint.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight {
namespace {

// Where `keyword` stands as a word of its own, outside quotes.
std::size_t find_keyword(std::string_view text, std::string_view keyword) {
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"' || text[at] == '\'') quote = quote == 0 ? text[at] : quote == text[at] ? '\0' : quote;
    const auto rest = text.substr(at);
    const bool starts_word = at == 0 || text[at - 1] == ' ' || text[at - 1] == '\t';
    if (quote != 0 || !starts_word || !rest.starts_with(keyword)) continue;
    const auto next = rest.substr(keyword.size(), 1);
    if (next.empty() ? at > 0 : contains(" \t(", next)) return at;
  }
  return text.size();
}

template <class Index>
Index take_coordinates(std::string_view& text, std::string_view keyword) {
  text.remove_prefix(keyword.size());
  const auto index = take_index<Index>(text);
  if (!index) fail("'{0}' needs coordinates, as in '{0} 7' or '{0} (5,2,0)'.", keyword);
  return *index;
}

// "[PATTERN] [number N] [done]"
BreakpointRequest parse_launch(std::string_view text) {
  BreakpointRequest request{.kind = BreakpointRequest::Kind::launch};
  const auto padded = " " + std::string(text);
  text = padded;
  request.when_done = text.ends_with(" done");
  if (request.when_done) text.remove_suffix(5);
  if (const auto at = find_keyword(text, "number"); at < text.size()) {
    request.launch_number = parse_unsigned(trim(text.substr(at + 6)));
    if (request.launch_number.value_or(0) == 0) fail("Launches count from 1, as in 'break launch gate number 8'.");
    text = text.substr(0, at);
  }
  request.location = trim(text);
  return request;
}

}  // namespace

BreakpointRequest parse_breakpoint(std::string_view text) {
  BreakpointRequest request;
  if (const auto start = find_keyword(text, "if"); start < text.size()) {
    request.condition = trim(text.substr(start + 2));
    if (request.condition.empty()) fail("'if' needs a condition, as in 'if i == 7'.");
    text = text.substr(0, start);
  }
  const auto filter_start = std::min(find_keyword(text, "block"), find_keyword(text, "thread"));
  for (auto filter = trim(text.substr(filter_start)); !filter.empty();) {
    if (filter.starts_with("block")) {
      request.block = take_coordinates<BlockIndex>(filter, "block");
    } else if (filter.starts_with("thread")) {
      request.thread = take_coordinates<ThreadIndex>(filter, "thread");
    } else {
      fail("Expected 'block', 'thread' or 'if' before '{}'.", filter);
    }
  }
  request.location = trim(text.substr(0, filter_start));
  if (std::string_view rest = request.location; take_word(rest) == "launch") {
    if (request.block || request.thread || !request.condition.empty()) {
      fail("'break launch' takes only a pattern. For one thread, use 'break KERNEL block B thread T'.");
    }
    request = parse_launch(rest);
  }
  return request;
}

std::string launch_arguments(const BreakpointRequest& request) {
  auto text = request.location;
  if (request.launch_number) text += fmt::format(" number {}", *request.launch_number);
  return std::string(trim(request.when_done ? text + " done" : text));
}

std::string command_for(const BreakpointRequest& request) {
  std::string command = request.temporary ? "tbreak" : "break";
  if (request.kind == BreakpointRequest::Kind::launch)
    return std::string(trim(command + " launch " + launch_arguments(request)));
  if (!request.location.empty()) command += ' ' + request.location;
  if (request.block) command += " block " + to_string(*request.block);
  if (request.thread) command += " thread " + to_string(*request.thread);
  if (!request.condition.empty()) command += " if " + request.condition;
  return command;
}

}  // namespace warpsight
