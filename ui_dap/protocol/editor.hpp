#pragma once

// The editor at the other end: what it supports, and the messages that go to it.

#include <functional>
#include <string>
#include <string_view>

#include "ui_dap/protocol/message_reader.hpp"

namespace warpsight::dap {

class Editor {
 public:
  explicit Editor(std::function<void(std::string_view bytes)> write) : write_(std::move(write)) {}

  // A null body is left out.
  void respond(const Request& request, Json body);
  void respond_with_error(const Request& request, const std::string& message);
  // For the protocol's two fixed reasons, "cancelled" and "notStopped", which an editor doesn't show.
  void refuse(const Request& request, std::string_view reason);
  void send_event(std::string_view name, Json body = {});

  // Text for the debug console. `category` is "console", or "important" for a pop-up.
  void print(std::string text, std::string_view category = "console");
  // Bytes from the program's terminal, which may end in the middle of a character or of a CRLF.
  void print_program_output(std::string_view bytes);

  // An editor may count lines and columns from 0.
  int first_line = 1;
  int first_column = 1;
  bool shows_progress = false;
  bool takes_invalidation = false;

 private:
  void send(Json message);

  std::function<void(std::string_view)> write_;
  std::int64_t next_seq_ = 1;
  std::string held_output_;
};

}  // namespace warpsight::dap
