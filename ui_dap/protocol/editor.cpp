#include "ui_dap/protocol/editor.hpp"

#include <fmt/format.h>

#include "base/unicode.hpp"

namespace warpsight::dap {
namespace {

Json response_to(const Request& request, bool success) {
  return {{"type", "response"}, {"request_seq", request.seq}, {"command", request.command}, {"success", success}};
}

// How many bytes at the end may be the start of a CRLF or of a character.
std::size_t unfinished_tail(std::string_view text) {
  if (text.ends_with('\r')) return 1;
  for (std::size_t size = 1; size <= std::min<std::size_t>(3, text.size()); ++size) {
    const auto tail = text.substr(text.size() - size);
    if (!continues_character(tail.front())) return first_character(tail) ? 0 : size;
  }
  return 0;
}

}  // namespace

void Editor::send(Json message) {
  message["seq"] = next_seq_++;
  const auto body = message.dump(-1, ' ', false, Json::error_handler_t::replace);
  write_(fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body));
}

void Editor::respond(const Request& request, Json body) {
  auto response = response_to(request, true);
  if (!body.is_null()) response["body"] = std::move(body);
  send(std::move(response));
}

void Editor::respond_with_error(const Request& request, const std::string& message) {
  auto response = response_to(request, false);
  response["message"] = message;
  // The text goes in as a variable, since an editor would take braces in `format` for placeholders.
  response["body"]["error"] = {{"id", 1}, {"format", "{_text}"}, {"variables", {{"_text", message}}}};
  send(std::move(response));
}

void Editor::refuse(const Request& request, std::string_view reason) {
  auto response = response_to(request, false);
  response["message"] = reason;
  response["body"] = Json::object();
  send(std::move(response));
}

void Editor::send_event(std::string_view name, Json body) {
  Json event{{"type", "event"}, {"event", name}};
  if (!body.is_null()) event["body"] = std::move(body);
  send(std::move(event));
}

void Editor::print(std::string text, std::string_view category) {
  if (text.empty()) return;
  if (!text.ends_with('\n')) text += '\n';
  send_event("output", {{"category", category}, {"output", std::move(text)}});
}

void Editor::print_program_output(std::string_view bytes) {
  std::string text = std::move(held_output_);
  for (const char byte : bytes) {
    if (byte == '\n' && text.ends_with('\r')) text.pop_back();
    text += byte;
  }
  held_output_ = text.substr(text.size() - unfinished_tail(text));
  text.resize(text.size() - held_output_.size());
  if (!text.empty()) send_event("output", {{"category", "stdout"}, {"output", std::move(text)}});
}

}  // namespace warpsight::dap
