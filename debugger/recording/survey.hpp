#pragma once

// Asks at a stop what the reader of a recording will want, since later nobody can. The work comes in pieces of a few
// milliseconds, the most useful first, so that it can be left off for the user's next command.

#include <deque>
#include <functional>
#include <set>
#include <string>

#include "debugger/session/session.hpp"
#include "debugger/targets/threads.hpp"

namespace warpsight::recording {

// Each includes those before it.
enum class Depth {
  thread,      // The focused thread's stack, variables and sources.
  warp,        // Its registers, the same for the other lanes, the block's shared memory and the list of warps.
  code,        // The SASS of its function, for which nvdisasm has to finish.
  everything,  // Also the rest of the block, a thread of each other warp, the host, and cuda-gdb's own tables.
};

class Survey {
 public:
  using KeepSource = std::function<void(const std::string& name, const SourceFile& file)>;

  // The program must be stopped. `last_piece` is for what need not be asked at every stop.
  Survey(Session& session, KeepSource keep_source, std::function<void()> last_piece);
  Survey(const Survey&) = delete;
  Survey& operator=(const Survey&) = delete;

  // Does one piece. It returns false if none is left at that depth, or the program has changed. It never fails: what
  // can't be had is not there for the reader, who is told so on asking.
  bool advance(Depth depth);
  bool is_current() const { return session_.epoch() == epoch_; }

 private:
  using Work = std::function<void()>;
  struct Piece {
    Depth depth;
    Work work;
  };

  // Puts pieces, at the depth of the present one, before all that are waiting.
  template <class Item, class Look>
  void in_batches(std::vector<Item> items, std::size_t batch_size, const Look& look);

  void keep_source_of(const Frame& frame);
  void look_at_frames(const Focus& focus);
  void look_at_thread(const GpuFocus& thread);
  void list_warps();
  void look_at_lanes(const GpuFocus& thread);
  void look_at_registers(const GpuFocus& thread);
  void look_at_shared_memory(const GpuFocus& thread, std::uint32_t begin, std::uint32_t end);
  void locate_arrays();
  void print_tables();
  void look_at_groups();
  void look_at_other_warps(const GpuFocus* focused);
  void look_at_host();
  std::set<Address> shown_pcs();

  Session& session_;
  KeepSource keep_source_;
  Context context_ = session_.context();
  Stop stop_ = *session_.stop();
  std::uint64_t epoch_ = session_.epoch();
  std::deque<Piece> pieces_;
  Depth depth_in_progress_ = Depth::thread;
  std::set<std::string> sources_kept_;
};

}  // namespace warpsight::recording
