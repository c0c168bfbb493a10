#pragma once

// A small editor for `warpsight dap`, for the tests and benchmarks that need a GPU, where there may be no Node.
// tests/editor has the others.

#include <deque>
#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "base/process.hpp"

namespace warpsight::testing {

class DapClient {
 public:
  using Json = nlohmann::json;

  // Initialises the adapter and launches the configuration. Send configurationDone to start it.
  explicit DapClient(const Json& configuration);
  ~DapClient();
  DapClient(const DapClient&) = delete;
  DapClient& operator=(const DapClient&) = delete;

  // The response's body. It fails with the response's message.
  Future<Json> send(const std::string& command, Json arguments = Json::object());
  Json ask(const std::string& command, Json arguments = Json::object());
  // The body of the oldest such event that has not been taken. Fails if none comes.
  Json event(const std::string& name);

  std::string printed;  // The text of all output events.

 private:
  void read(std::string_view bytes);

  std::string buffer_;
  int last_seq_ = 0;
  std::map<int, Future<Json>> responses_;
  std::map<std::string, std::deque<Json>> events_;
  Future<> next_event_;
  std::unique_ptr<Process> adapter_;
};

}  // namespace warpsight::testing
