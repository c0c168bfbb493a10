#include "ui_dap/protocol/message_reader.hpp"

#include <strings.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight::dap {
namespace {

constexpr std::size_t max_header_size = 4096;
constexpr std::size_t salvaged_size = 256;
constexpr int max_message_depth = 64;
constexpr std::string_view length_field = "Content-Length:";

// The start of a field's value, in JSON that can't be parsed.
std::string_view salvaged_field(std::string_view text, std::string_view name) {
  const auto at = text.find(fmt::format("\"{}\"", name));
  if (at == std::string_view::npos) return {};
  text.remove_prefix(std::min(text.find_first_not_of(": \"", at + name.size() + 2), text.size()));
  return text.substr(0, std::min(text.find_first_of(",\"} "), salvaged_size));
}

// The editor matches an error to its request by `seq`, and would wait for ever without it.
Request bad_request(std::string problem, std::string_view text = {}) {
  const auto seq = parse_unsigned(salvaged_field(text, "seq")).value_or(0);
  return {.seq = seq <= INT32_MAX ? static_cast<std::int64_t>(seq) : 0,
          .command = std::string(salvaged_field(text, "command")),
          .problem = std::move(problem)};
}

Request parse_request(std::string_view body) {
  try {
    const auto json = Json::parse(body, [](int depth, auto, const Json&) {
      if (depth > max_message_depth) fail("It is nested more than {} levels deep.", max_message_depth);
      return true;
    });
    if (!json.is_object()) fail("It is not a JSON object.");
    const Arguments message(json);
    if (message.text("type") != "request") fail("Its 'type' is not \"request\".");
    return {message.required_integer("seq"), message.required_text("command"), message.object("arguments")};
  } catch (const Json::exception& error) {
    return bad_request(fmt::format("The message is not valid JSON: {}", std::string_view(error.what()).substr(0, 200)),
                       body);
  } catch (const Error& error) {
    return bad_request(fmt::format("The message is malformed. {}", error.what()), body);
  }
}

}  // namespace

std::vector<Request> MessageReader::feed(std::string_view bytes) {
  buffer_ += bytes;
  std::vector<Request> requests;
  while (advance(requests)) {
  }
  return requests;
}

// Returns false when it needs more bytes.
bool MessageReader::advance(std::vector<Request>& requests) {
  switch (state_) {
    case State::header: return read_header(requests);
    case State::oversized_body: return skip_oversized_body(requests);
    case State::body:
      if (buffer_.size() < body_size_) return false;
      requests.push_back(parse_request(std::string_view(buffer_).substr(0, body_size_)));
      buffer_.erase(0, body_size_);
      state_ = State::header;
      return true;
    case State::searching: break;
  }
  const auto next = buffer_.find(length_field);
  if (next == std::string::npos) {
    buffer_.erase(0, buffer_.size() - std::min(buffer_.size(), length_field.size()));
    return false;
  }
  buffer_.erase(0, next);
  state_ = State::header;
  return true;
}

bool MessageReader::read_header(std::vector<Request>& requests) {
  buffer_.erase(0, buffer_.find_first_not_of("\r\n"));
  // The protocol ends lines in CRLF, but a header typed by hand has LF alone.
  const auto start = std::string_view(buffer_).substr(0, max_header_size);
  const auto blank_line = std::min(start.find("\n\r\n"), start.find("\n\n"));
  if (blank_line == std::string_view::npos && buffer_.size() < max_header_size) return false;
  std::optional<std::uint64_t> size;
  for (const auto line : split_lines(start.substr(0, blank_line))) {
    if (line.size() > length_field.size() &&
        strncasecmp(std::to_address(line.begin()), std::to_address(length_field.begin()), length_field.size()) == 0) {
      size = parse_unsigned(trim(line.substr(length_field.size())));
    }
  }
  if (!size || blank_line == std::string_view::npos) {
    requests.push_back(bad_request("The message has no valid Content-Length header."));
    buffer_.erase(0, 1);
    state_ = State::searching;
    return true;
  }
  buffer_.erase(0, buffer_.find('\n', blank_line + 1) + 1);
  body_size_ = *size;
  state_ = body_size_ > max_message_size ? State::oversized_body : State::body;
  return true;
}

bool MessageReader::skip_oversized_body(std::vector<Request>& requests) {
  // No editor sends a body this large, so its length is wrong, and skipping it would swallow every later message.
  constexpr std::size_t most_skipped = std::size_t{1} << 30;
  const auto problem =
      fmt::format("The message has {}, and the limit is {}.", byte_size(body_size_), byte_size(max_message_size));
  if (body_size_ > most_skipped) {
    requests.push_back(bad_request(problem));
    state_ = State::searching;
    return true;
  }
  const auto part = std::string_view(buffer_).substr(0, body_size_ - skipped_);
  body_start_ += part.substr(0, salvaged_size - body_start_.size());
  body_end_ += part;
  body_end_.erase(0, body_end_.size() - std::min(body_end_.size(), salvaged_size));
  skipped_ += part.size();
  buffer_.erase(0, part.size());
  if (skipped_ < body_size_) return false;
  requests.push_back(bad_request(problem, std::exchange(body_start_, {}) + "," + std::exchange(body_end_, {})));
  skipped_ = 0;
  state_ = State::header;
  return true;
}

}  // namespace warpsight::dap
