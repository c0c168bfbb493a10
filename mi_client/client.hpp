#pragma once

// Talks MI to a gdb over any byte stream. Commands are sent at once, however many are unanswered, and replies are
// matched to them by token.

#include <functional>
#include <map>
#include <memory>

#include "base/process.hpp"
#include "mi_client/command.hpp"
#include "mi_client/record.hpp"

namespace warpsight::mi {

// All the warps of a full H100 take 1.7 MB.
constexpr std::size_t max_line_length = 256 << 20;

class Client {
 public:
  struct Events {
    // Asynchronous records, and text printed while no command is unanswered.
    std::function<void(const Record&)> record;
    // Once, however gdb ends: "was killed by SIGSEGV", with its last words.
    std::function<void(const std::string& how)> ended;
  };
  using Transport = std::function<std::unique_ptr<Process>(Process::Handlers)>;
  using ReplyHandler = std::function<void(Reply)>;

  Client(std::string name, const Transport& open, Events events);

  // If gdb ends first, the reply is an error that says how.
  Future<Reply> send(const Command& command);
  // The handler runs before any later line is looked at.
  void send(const Command& command, ReplyHandler on_reply);

  bool alive() const { return !ending_; }
  Process& process() { return *process_; }

 private:
  void receive(std::string_view bytes);
  void dispatch(const Record& record);
  void remember(std::string_view words);
  void end(const std::string& how);

  std::string name_;
  Events events_;
  std::map<std::uint64_t, ReplyHandler> unanswered_;
  std::uint64_t last_token_ = 0;
  std::string partial_line_;
  Reply growing_;
  std::string last_words_;
  std::optional<std::string> ending_;
  std::unique_ptr<Process> process_;
  Tasks tasks_;
};

}  // namespace warpsight::mi
