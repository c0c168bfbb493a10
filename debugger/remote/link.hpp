#pragma once

// One login to another machine, shared by everything that we do there. The far end is agent.sh, run by the
// machine's own shell.

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "debugger/remote/carrier.hpp"
#include "debugger/remote/route.hpp"
#include "debugger/remote/wire.hpp"

namespace warpsight::remote {

// The far side speaks every two seconds.
constexpr int silent_seconds_allowed = 12;

class Link : public std::enable_shared_from_this<Link> {
 public:
  // Leaves room on a line for the function's name and the job's.
  static constexpr std::size_t max_format_length = Carrier::max_line_length - 64;

  enum class Side { output, errors };

  // What hears of one job.
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void on_bytes(Side side, std::string_view bytes) = 0;
    virtual void on_event(Side side, std::string_view name, std::string_view value) = 0;
    virtual void on_lost(const std::exception_ptr& reason) = 0;
  };

  // Waits for the login, however long a password or a queue takes. If that is slow, `on_progress` gets what the
  // carrier says meanwhile.
  Link(Route route, const std::function<void(std::string_view)>& on_progress);

  const std::string& name() const { return route_.name; }
  // Ours on the far side, removed when the link ends.
  const std::string& folder() const { return folder_; }
  // What opens the marks that the far side writes to a terminal.
  std::string fence_opening() const { return "\036" + mark_; }

  // A name that no job or file of this link has had.
  std::string new_name() { return std::to_string(++last_number_); }
  // Fails if the link is lost.
  void listen(const std::string& job, std::shared_ptr<Listener> listener);
  void forget(const std::string& job) { listeners_.erase(job); }

  // One line for the serving shell. It must fit the carrier's limit, and never wait.
  void send(std::string line) { carrier_.send(std::move(line)); }
  // Appends to a file in folder().
  void put(const std::string& name, std::string_view bytes);
  // Runs shell text of any length, in one round trip. Its output, or nothing if it failed.
  std::optional<std::string> ask(const std::string& command);

 private:
  void receive(std::string_view bytes);
  void on_bytes(std::string_view bytes);
  void on_mark(std::string_view words);
  void on_carrier_errors(std::string_view bytes);
  void on_carrier_end(ExitStatus status);
  void count_silence();
  void lose(const std::string& why);
  std::shared_ptr<Listener> addressee() const;

  Route route_;
  std::string mark_;
  std::string folder_;
  MarkScanner scanner_;
  std::map<std::string, std::shared_ptr<Listener>> listeners_;
  std::string job_;  // Whose bytes are arriving.
  Side side_ = Side::output;
  std::uint64_t last_number_ = 0;
  std::string last_words_;
  std::function<void(std::string_view)> show_errors_;
  int silent_seconds_ = 0;
  Timer silence_timer_;
  Future<> login_;
  std::exception_ptr loss_;
  Carrier carrier_;
};

}  // namespace warpsight::remote
