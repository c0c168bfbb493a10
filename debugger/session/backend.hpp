#pragma once

// cuda-gdb as the session sees it. Every command names the thread and frame that it is about, and says whether it
// changes anything. So between two changes, a context and a query determine the answer: that is what lets answers be
// cached, pipelined across lanes, and replayed from a recording in any order.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/tasks.hpp"
#include "debugger/machine/machine.hpp"
#include "debugger/model/focus.hpp"
#include "mi_client/command.hpp"
#include "mi_client/record.hpp"

namespace warpsight {

struct Context {
  Focus focus;  // NoFocus: any will do.
  int frame = 0;

  auto operator<=>(const Context&) const = default;
};

class Backend {
 public:
  struct Events {
    // Asynchronous records, and what gdb prints outside any command.
    std::function<void(const mi::Record&)> record;
    std::function<void(std::string_view bytes)> program_output;
    // cuda-gdb has gone without being asked to.
    std::function<void(const std::string& how)> lost;
  };

  virtual ~Backend() = default;

  // Failures, a context that doesn't exist included, arrive as error replies.
  virtual Future<mi::Reply> ask(const Context& context, const mi::Command& query) = 0;
  virtual Future<mi::Reply> act(const Context& context, const mi::Command& action) = 0;
  // An action of several lines of gdb's own language: define … end, python … end.
  virtual Future<mi::Reply> run_script(const Context& context, const std::string& lines) = 0;

  virtual void send_input(std::string_view bytes) = 0;
  // Stops the running program, or else the command in progress.
  virtual void interrupt() = 0;
  // Waits for cuda-gdb to leave. It ends a program that it started, and lets go of one that it attached to.
  virtual void close() = 0;
};

// `flags` are cuda-gdb's own: {"-p", "1234"}.
using BackendFactory = std::function<std::unique_ptr<Backend>(const std::vector<std::string>& flags, Backend::Events)>;

// Real cuda-gdbs on that machine.
BackendFactory cuda_gdb_on(std::shared_ptr<Machine> machine);

}  // namespace warpsight
