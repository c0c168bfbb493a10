#pragma once

// Cuts the editor's byte stream into requests. Whatever the bytes are, its memory is bounded, and it finds the next
// message after a bad one.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "ui_dap/protocol/arguments.hpp"

namespace warpsight::dap {

constexpr std::size_t max_message_size = 4 << 20;

struct Request {
  std::int64_t seq = 0;  // 0 if a bad message doesn't tell.
  std::string command;
  Arguments arguments;
  std::string problem;  // Why the message can't be used. It is answered with this as its error.
};

class MessageReader {
 public:
  // Returns the requests that these bytes complete.
  std::vector<Request> feed(std::string_view bytes);

 private:
  enum class State { header, body, oversized_body, searching };

  bool advance(std::vector<Request>& requests);
  bool read_header(std::vector<Request>& requests);
  bool skip_oversized_body(std::vector<Request>& requests);

  State state_ = State::header;
  std::string buffer_;
  std::size_t body_size_ = 0;
  std::size_t skipped_ = 0;
  std::string body_start_;  // The ends of an oversized body, where its `seq` and `command` usually are.
  std::string body_end_;
};

}  // namespace warpsight::dap
