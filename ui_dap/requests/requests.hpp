#pragma once

// What a request's handler is given, and how it is found.

#include <functional>
#include <memory>
#include <string_view>

#include "ui_dap/state/debuggee.hpp"

namespace warpsight::dap {

// From the command line. A launch configuration takes precedence.
struct Defaults {
  std::function<std::shared_ptr<Machine>()> machine;
  std::vector<SourceMapping> source_mappings;
};

// What lasts from one request to the next.
struct Connection {
  Editor editor;
  Defaults defaults;
  std::function<void(std::int64_t seq)> cancel;
  std::function<void()> close;  // It doesn't return: the server answers the request once the session is closed.
  // Set by `launch` or `attach`, and ready when that has ended. The debuggee is usable if it has not failed.
  std::optional<Future<>> opened;
  std::unique_ptr<Debuggee> debuggee;
};

// One request on its way to a response. Each runs in a task of its own, so a slow one holds up no other.
class Exchange {
 public:
  Exchange(Connection& owner, Request request) : connection(owner), request_(std::move(request)) {}

  const Request& request() const { return request_; }
  const Arguments& arguments() const { return request_.arguments; }
  Debuggee& debuggee() const { return *connection.debuggee; }

  // Only the first of these calls counts. So a handler may respond early, and go on to wait for the program.
  void respond(Json body = {});
  void respond_with_error(const std::string& message);
  void refuse(std::string_view reason);
  bool is_answered() const { return answered_; }

  // Tells the editor of the activity if the response takes long.
  void show_progress(std::string title);
  // Runs the job in the command queue. If the request is cancelled, the job is dropped or interrupted.
  void perform(const Debuggee::Job& job);
  void cancel();

  Connection& connection;

 private:
  bool begin_answer();

  Request request_;
  bool answered_ = false;
  bool shows_progress_ = false;
  bool job_runs_ = false;
  Timer progress_timer_;
};

enum class Needs {
  nothing,
  debuggee,  // It waits for `launch` or `attach` to end.
  stop,      // It is refused while the program runs.
};

struct RequestSpec {
  std::string_view name;
  Json (*handle)(Exchange&);  // Returns the response's body, or null for none. Fails with an Error.
  Needs needs = Needs::stop;
  std::string_view activity;  // The title of its progress. Empty if it is never slow.
};

// Null for a request that is not supported.
const RequestSpec* find_request(std::string_view name);

}  // namespace warpsight::dap
