#pragma once

// The parts of the present stop that several panes show. No call waits: each returns what is known so far.

#include <map>

#include "debugger/diagnosis/warp_map.hpp"
#include "debugger/session/navigation.hpp"
#include "debugger/session/values.hpp"
#include "ui_tty/console/state/query.hpp"

namespace warpsight::console {

class StopView {
 public:
  StopView(Session& session, Fetcher& fetcher) : session_(session), fetcher_(fetcher) {}

  // Catches up with the session. The last stop stays on the screen through a step, unless `running_long`.
  void follow(bool running_long);
  // Commands can change where sources are found.
  void forget_sources() { ++source_generation_; }

  // Null while the program is not stopped.
  const Stop* stop() const { return stop_ ? &*stop_ : nullptr; }
  const Context& context() const { return context_; }
  const GpuFocus* gpu_focus() const { return stop_ ? std::get_if<GpuFocus>(&context_.focus) : nullptr; }
  // Changes with each stop, and each move of the focus or the frame.
  std::uint64_t view_number() const { return view_number_; }
  std::uint64_t stop_number() const { return stop_number_; }
  // Changes when the same address may hold other code.
  std::uint64_t process_number() const { return process_number_; }

  // Where the selected frame is.
  std::optional<Frame> place();
  // The instruction that faulted, trapped or asserted.
  const Frame* fault_place() const;
  // Whichever of those two the code panes should scroll to.
  std::optional<Frame> place_to_show();
  // Whether that place has no source to show. Empty while that is not known yet.
  std::optional<bool> source_missing();

  const Answer<std::vector<Frame>>& stack();
  const Answer<WarpLanes>& lanes();
  const Answer<WarpMap>& warp_map();
  // The value is null for a file that is nowhere to be found.
  const Answer<std::shared_ptr<const SourceFile>>& source(const std::string& file);

  // Why there is nothing to show, and what to do.
  std::string why_no_stop() const;

 private:
  const WaitGroup* focused_group() const;
  bool in_first_frame() const { return context_.frame == 0 || context_ == first_context_; }

  Session& session_;
  Fetcher& fetcher_;
  std::optional<Stop> stop_;
  Context context_;
  Context first_context_;  // What the stop selected: the innermost frame in the user's own code.
  bool resumed_ = false;
  std::uint64_t view_number_ = 0;
  std::uint64_t stop_number_ = 0;
  std::uint64_t process_number_ = 0;
  std::uint64_t source_generation_ = 0;
  Query<std::vector<Frame>> stack_;
  Query<WarpLanes> lanes_;
  Query<WarpMap> warp_map_;
  KnownFunctions functions_;
  std::uint64_t functions_process_ = 0;
  std::map<std::string, Query<std::shared_ptr<const SourceFile>>> sources_;
};

// Tells which values differ from those shown at the stop before.
class Changes {
 public:
  bool changed(std::uint64_t epoch, const std::string& name, const std::string& value);

 private:
  std::uint64_t epoch_ = 0;
  std::map<std::string, std::string> now_;
  std::map<std::string, std::string> before_;
};

// A key for Changes that stays the same for as long as the thread lives.
std::string identity_of(const Focus& focus);

}  // namespace warpsight::console
