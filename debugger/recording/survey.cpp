#include "debugger/recording/survey.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "debugger/model/report.hpp"
#include "debugger/sass/disassembler.hpp"
#include "debugger/session/machine_state.hpp"
#include "debugger/session/stack.hpp"
#include "debugger/session/values.hpp"

namespace warpsight::recording {
namespace {

constexpr auto time_allowed = std::chrono::seconds(5);
constexpr int most_frames = 8;
constexpr std::size_t most_host_threads = 8;
constexpr std::size_t most_block_warps = 8;
constexpr std::size_t most_other_warps = 64;

class Surveyor {
 public:
  explicit Surveyor(Session& session) : session_(session), context_(session.context()), stop_(*session.stop()) {}

  SourcesByName run(Survey survey) {
    part([&] { keep_source(stop_.place); });
    part([&] { look_at_frames(context_.focus); });
    part([&] { list_warps(); });
    if (survey == Survey::brief) return sources_;
    const auto* const thread = std::get_if<GpuFocus>(&context_.focus);
    if (thread != nullptr) {
      part([&] { look_at_warp(*thread); });
      part([&] { look_at_registers(*thread); });
    }
    part([&] { print_tables(); });
    // Only the focused warp moves in a step, and steps come many in a row.
    if (stop_.kind != StopKind::step) {
      part([&] { look_at_groups(); });
      part([&] { look_at_other_warps(thread); });
      part([&] { look_at_host(); });
      part([&] { source_files(session_); });
    }
    part([&] { look_at_code(); });
    return sources_;
  }

 private:
  // What can't be had is simply not there for the reader, who is told so on asking.
  void part(const std::function<void()>& work) const {
    try {
      if (Clock::now() < deadline_ && session_.epoch() == epoch_ && session_.interrupted() == was_interrupted_) work();
    } catch (const Error&) {
      return;
    }
  }

  void keep_source(const Frame& frame) {
    if (sources_.contains(frame.file)) return;
    if (auto file = session_.sources().find(frame.file)) sources_[frame.file] = std::move(file);
  }

  // Side by side, so that their round trips overlap.
  template <class Items, class Work>
  void for_each(const Items& items, const Work& work) const {
    Tasks tasks;
    std::vector<Future<>> done;
    done.reserve(items.size());
    for (const auto& item : items) done.push_back(tasks.spawn([&] { part([&] { work(item); }); }));
    for (const auto& one : done) one.get();
  }

  void look_at_frames(const Focus& focus) {
    const auto stack = stack_of(session_, focus);
    std::vector<int> levels;
    for (int level = 0; level < std::ssize(stack); ++level) {
      if (level >= most_frames + context_.frame || !(level == 0 || is_user_code(stack[level]))) continue;
      levels.push_back(level);
      keep_source(stack[level]);
    }
    for_each(levels, [&](int level) { locals(session_, {focus, level}); });
  }

  void look_at_thread(const GpuFocus& thread) {
    const auto stack = stack_of(session_, thread);
    const auto own = std::ranges::find_if(stack, is_user_code);
    if (own != stack.end()) keep_source(*own);
    for (const int level : std::set{0, own == stack.end() ? 0 : static_cast<int>(own - stack.begin())}) {
      locals(session_, {thread, level});
    }
  }

  void list_warps() {
    const auto gpu = session_.snapshot();
    gpu->devices();
    const auto& warps = gpu->warps();
    if (warps.size() <= most_other_warps) gpu->lane_pcs(warps);
  }

  void look_at_warp(const GpuFocus& thread) {
    for_each(lanes_of(session_, thread), [&](const LaneState& lane) { look_at_frames(lane.focus); });
    for (const auto* const name : {"$pc", "threadIdx", "blockIdx", "blockDim", "gridDim"})
      evaluate(session_, context_, name);
  }

  void look_at_registers(const GpuFocus& thread) {
    const auto names = allocated_registers(session_, thread);
    std::vector<GpuFocus> lanes;
    for (const auto& lane : lanes_of(session_, thread)) lanes.push_back(lane.focus);
    read_registers(session_, lanes, names);
    for_each(lanes, [&](const GpuFocus& lane) { allocated_registers(session_, lane); });
  }

  void print_tables() {
    std::vector<std::string> lines{"backtrace "};
    if (std::holds_alternative<HostFocus>(context_.focus))
      lines.insert(lines.end(), {"info registers", "info registers "});
    const auto warp_count = session_.snapshot()->warps().size();
    for (const auto* const table : {"devices", "kernels", "sms", "warps", "lanes", "blocks", "threads"}) {
      const bool is_long = warp_count > most_other_warps && std::string_view(table) == "threads";
      if (warp_count > 0 && !is_long) lines.push_back(fmt::format("info cuda {}", table));
    }
    for_each(lines, [&](const std::string& line) { session_.query(line); });
  }

  void look_at_groups() {
    if (!stop_.report || !stop_.report->hang) return;
    const auto& groups = stop_.report->hang->groups;
    for_each(std::span(groups).first(std::min(groups.size(), most_other_warps)), [&](const WaitGroup& group) {
      const auto thread = session_.resolve(focus_on(group.representative.slot, group.representative.lane));
      lanes_of(session_, thread);
      look_at_frames(thread);
      read_registers(session_, {thread}, allocated_registers(session_, thread));
    });
  }

  // Every thread of the focused block's first warps, and one thread of each of the first other warps.
  void look_at_other_warps(const GpuFocus* focused) {
    const auto gpu = session_.snapshot();
    auto warps = gpu->warps();
    const auto in_block = [&](const Warp& warp) {
      return focused != nullptr && warp.grid == focused->grid && warp.block == focused->block;
    };
    std::ranges::sort(warps, {}, [&](const Warp& warp) { return std::tuple(!in_block(warp), warp.block, warp.rank); });
    warps.resize(std::min(warps.size(), most_other_warps));
    for (const auto& warp : warps) {
      part([&] {
        auto lanes = lanes_of(session_, session_.resolve(focus_on(warp.slot)));
        const bool whole = in_block(warp) && warp.rank < most_block_warps;
        if (!whole && !lanes.empty()) lanes.resize(1);
        for_each(lanes, [&](const LaneState& lane) { look_at_thread(lane.focus); });
      });
    }
  }

  void look_at_host() {
    auto threads = host_threads(session_);
    threads.resize(std::min(threads.size(), most_host_threads));
    for_each(threads, [&](const HostThread& thread) { look_at_frames(thread.focus); });
  }

  void look_at_code() {
    const auto stack = stack_of(session_, context_.focus);
    const auto* const thread = std::get_if<GpuFocus>(&context_.focus);
    std::set<Address> places;
    for (const int level : {0, context_.frame}) {
      if (level < std::ssize(stack) && stack[level].pc) places.insert(*stack[level].pc);
    }
    for_each(places, [&](Address pc) {
      if (thread != nullptr) session_.disassembler().function_at(*session_.snapshot(), thread->slot.device, pc);
    });
    for_each(places, [&](Address pc) { disassemble_function(session_, context_.focus, pc); });
    session_.query("disassemble");
  }

  Session& session_;
  Context context_;
  Stop stop_;
  std::uint64_t epoch_ = session_.epoch();
  bool was_interrupted_ = session_.interrupted();
  Clock::time_point deadline_ = Clock::now() + time_allowed;
  SourcesByName sources_;
};

}  // namespace

SourcesByName survey_stop(Session& session, Survey survey) { return Surveyor(session).run(survey); }

}  // namespace warpsight::recording
