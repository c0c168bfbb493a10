#include "ui_dap/server.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <list>

#include "base/files.hpp"
#include "ui_dap/requests/requests.hpp"

namespace warpsight::dap {
namespace {

class Server {
 public:
  explicit Server(Defaults defaults)
      : connection_{.editor = Editor([this](std::string_view bytes) { write(bytes); }),
                    .defaults = std::move(defaults),
                    .cancel = [this](std::int64_t seq) { cancel(seq); },
                    .close = [this] { finish(); }} {}

  void run() {
    finished_.get();
    input_.reset();
    auto* const debuggee = connection_.debuggee.get();
    // A job refers to its request, so it is unwound first.
    if (debuggee != nullptr) debuggee->queue.cancel();
    tasks_.cancel();
    if (debuggee != nullptr) debuggee->close();
    // An editor may kill the adapter as soon as `disconnect` is answered, so that comes last.
    for (auto& exchange : exchanges_) {
      exchange.request().command == "disconnect" ? exchange.respond() : exchange.refuse("cancelled");
    }
  }

 private:
  // Never returns to a request's task, which run() unwinds.
  void finish() {
    post([finished = finished_] { finished.set(); });
    Latch().wait();
  }

  void write(std::string_view bytes) {
    try {
      write_all(STDOUT_FILENO, bytes, "standard output");
    } catch (const Error&) {
      post([finished = finished_] { finished.set(); });
    }
  }

  void read() {
    std::array<char, 1 << 16> buffer{};
    const auto size = ::read(STDIN_FILENO, buffer.data(), buffer.size());
    if (size < 0 && (errno == EINTR || errno == EAGAIN)) return;
    if (size <= 0) return finished_.set();
    for (auto& request : reader_.feed({buffer.data(), static_cast<std::size_t>(size)})) {
      const auto exchange = exchanges_.emplace(exchanges_.end(), connection_, std::move(request));
      tasks_.spawn([this, exchange] {
        answer(*exchange);
        exchanges_.erase(exchange);
      });
    }
  }

  void answer(Exchange& exchange) {
    const auto& request = exchange.request();
    try {
      if (!request.problem.empty()) throw Error(request.problem);
      const auto* const spec = find_request(request.command);
      if (spec == nullptr) fail("warpsight doesn't support the request '{}'.", request.command);
      if (spec->needs != Needs::nothing) {
        if (!connection_.opened) fail("'{}' needs a 'launch' or an 'attach' first.", request.command);
        connection_.opened->get();
        if (spec->needs == Needs::stop && connection_.debuggee->is_running()) exchange.refuse("notStopped");
      }
      if (exchange.is_answered()) return;
      if (!spec->activity.empty()) exchange.show_progress(std::string(spec->activity));
      exchange.respond(spec->handle(exchange));
    } catch (const std::exception& error) {
      exchange.respond_with_error(error.what());
    }
  }

  void cancel(std::int64_t seq) {
    for (auto& exchange : exchanges_) {
      if (exchange.request().seq == seq) exchange.cancel();
    }
  }

  Future<> finished_;
  Connection connection_;
  MessageReader reader_;
  std::list<Exchange> exchanges_;
  std::optional<ReadWatch> input_{std::in_place, STDIN_FILENO, [this] { read(); }};
  SignalWatch signals_{{SIGTERM, SIGHUP, SIGINT}, [this](int) { finished_.set(); }};
  Tasks tasks_;
};

}  // namespace

void serve(std::function<std::shared_ptr<Machine>()> machine, std::vector<SourceMapping> source_mappings) {
  Server({std::move(machine), std::move(source_mappings)}).run();
}

}  // namespace warpsight::dap
