#include "debugger/session/focus_control.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "debugger/model/folding.hpp"
#include "debugger/session/stack.hpp"

namespace warpsight {
namespace {

using Warps = std::vector<const Warp*>;

std::string abridged(std::string text) {
  constexpr std::size_t longest = 120;
  if (text.size() > longest) text = text.substr(0, text.rfind(", ", longest)) + ", ...";
  return text;
}

template <class Key>
std::string values_among(const Warps& warps, const Key& key) {
  std::set<std::uint32_t> values;
  for (const auto* warp : warps) values.insert(static_cast<std::uint32_t>(key(*warp)));
  return abridged(describe_positions({values.begin(), values.end()}));
}

// Keeps the warps with the wanted value. If none is wanted, keeps those with the present one where there are any.
template <class Value, class Key, class Refuse>
void narrow(Warps& warps, const std::optional<Value>& wanted, const std::optional<Value>& present, const Key& key,
            const Refuse& refuse) {
  const auto has = [&](const std::optional<Value>& value) {
    return std::ranges::any_of(warps, [&](const Warp* warp) { return key(*warp) == value; });
  };
  if (wanted && !has(wanted)) refuse();
  const Value chosen = wanted ? *wanted
                       : has(present)
                           ? *present
                           : key(**std::ranges::min_element(warps, {}, [&](const Warp* warp) { return key(*warp); }));
  std::erase_if(warps, [&](const Warp* warp) { return key(*warp) != chosen; });
}

template <class Index>
std::string full_range(Extent extent) {
  return to_string(Index{}) + " to " + to_string(Index{extent.x - 1, extent.y - 1, extent.z - 1});
}

// cuda-gdb accepts any coordinates and then picks some thread, so a request is resolved here.
class Resolver {
 public:
  Resolver(gdb::Link& link, GpuState& state, const Focus& present, const FocusRequest& request)
      : link_(link), state_(state), request_(request), gpu_(state.snapshot()) {
    if (const auto* focus = std::get_if<GpuFocus>(&present)) {
      now_ = {focus->kernel,      focus->grid,    focus->block,     focus->thread,
              focus->slot.device, focus->slot.sm, focus->slot.warp, focus->lane};
    }
    for (const auto& warp : gpu_->warps()) warps_.push_back(&warp);
    if (warps_.empty()) fail("No kernel is running on the GPU. 'break launch' stops at the start of the next.");
  }

  GpuFocus resolve() {
    const bool logical = request_.block || request_.thread;
    const bool hardware = request_.sm || request_.warp || request_.lane;
    if (logical && hardware) fail("Give block and thread, or sm, warp and lane, but not both kinds.");
    if (request_.device) choose_device();
    if (request_.kernel || request_.grid || !hardware) choose_grid();
    choose_device();
    return hardware ? by_hardware() : by_index();
  }

 private:
  void choose_device() {
    const auto device = [](const Warp& warp) { return warp.slot.device; };
    narrow(warps_, request_.device, now_.device, device, [&] {
      fail("Device {} runs no kernel. Devices that do: {}.", number(*request_.device), values_among(warps_, device));
    });
  }

  void choose_grid() {
    const auto grid = [](const Warp& warp) { return warp.grid; };
    const auto kernel = [&](const Warp& warp) {
      return gdb::kernel_of(link_, warp.slot.device, warp.grid).value_or(KernelId{});
    };
    if (request_.kernel) {
      narrow(warps_, request_.kernel, {}, kernel, [&] {
        fail("Kernel {} is not running. Running kernels: {}.", number(*request_.kernel), values_among(warps_, kernel));
      });
    }
    narrow(warps_, request_.grid, now_.grid, grid, [&] {
      fail("Grid {} is not running. Running grids: {}.", number(*request_.grid), values_among(warps_, grid));
    });
  }

  GpuFocus by_hardware() {
    const auto sm = [](const Warp& warp) { return warp.slot.sm; };
    const auto slot = [](const Warp& warp) { return warp.slot.warp; };
    narrow(warps_, request_.sm, now_.sm, sm, [&] {
      fail("SM {} has no resident warp. SMs that have: {}.", number(*request_.sm), values_among(warps_, sm));
    });
    narrow(warps_, request_.warp, now_.warp, slot, [&] {
      fail("SM {} has no warp {}. Its warps: {}.", number(warps_[0]->slot.sm), number(*request_.warp),
           values_among(warps_, slot));
    });
    const auto& warp = *warps_[0];
    if (request_.lane && !warp.valid.has(*request_.lane)) {
      std::vector<std::uint32_t> lanes;
      for (const auto lane : warp.valid.lanes()) lanes.push_back(number(lane));
      fail("Warp {} has no lane {}. Its lanes: {}.", number(warp.slot.warp), number(*request_.lane),
           describe_positions(lanes));
    }
    const auto lane = request_.lane ? request_.lane : now_.lane;
    return state_.thread_at(warp, lane && warp.valid.has(*lane) ? *lane : first_lane(warp));
  }

  GpuFocus by_index() {
    const auto* grid = gpu_->grid_of(*warps_[0]);
    if (grid == nullptr) fail("cuda-gdb doesn't say which kernel these warps belong to. Choose by sm, warp and lane.");
    if (request_.block && !within(*request_.block, grid->blocks)) {
      fail("Block {} is outside the grid. Blocks run from {}.", to_string(*request_.block),
           full_range<BlockIndex>(grid->blocks));
    }
    if (request_.thread && !within(*request_.thread, grid->threads)) {
      fail("Thread {} is outside the block. Threads run from {}.", to_string(*request_.thread),
           full_range<ThreadIndex>(grid->threads));
    }
    narrow(
        warps_, request_.block, now_.block, [](const Warp& warp) { return warp.block; },
        [&] {
          fail("Block {} is not on the GPU: it has finished, or has not begun. Resident blocks{}: {}.",
               to_string(*request_.block), volume(grid->blocks) == grid->blocks.x ? "" : ", counted along x first",
               values_among(warps_, [&](const Warp& warp) { return linear(warp.block, grid->blocks); }));
        });
    std::ranges::sort(warps_, {}, &Warp::rank);
    const auto thread = request_.thread ? request_.thread : now_.thread;
    std::vector<std::uint32_t> alive;
    for (const auto* warp : warps_) {
      for (const auto lane : warp->valid.lanes()) {
        if (thread_of(*warp, lane, *grid) == thread) return state_.thread_at(*warp, lane);
        alive.push_back(warp->rank * lanes_per_warp + number(lane));
      }
    }
    if (request_.thread) {
      fail("Thread {} of block {} has exited. Threads still there{}: {}.", to_string(*thread),
           to_string(warps_[0]->block), volume(grid->threads) == grid->threads.x ? "" : ", counted along x first",
           abridged(describe_positions(alive)));
    }
    return state_.thread_at(*warps_[0], first_lane(*warps_[0]));
  }

  static LaneId first_lane(const Warp& warp) { return (warp.active.empty() ? warp.valid : warp.active).first(); }

  gdb::Link& link_;
  GpuState& state_;
  const FocusRequest& request_;
  std::shared_ptr<Snapshot> gpu_;
  FocusRequest now_;
  Warps warps_;
};

}  // namespace

GpuFocus FocusControl::resolve(const FocusRequest& request) {
  return Resolver(link_, gpu_, context_.focus, request).resolve();
}

void FocusControl::select(const FocusRequest& request) {
  const auto epoch = link_.epoch();
  const auto thread = resolve(request);
  if (link_.epoch() != epoch) fail("The program has moved on.");
  context_ = {thread};
  listeners_.emit(StateChanged{});
}

void FocusControl::select(HostFocus thread) {
  if (link_.holds_dump()) fail("A GPU dump holds no host threads.");
  gdb::check_thread(link_, thread);
  context_ = {thread};
  listeners_.emit(StateChanged{});
}

void FocusControl::select_frame(int level) {
  const auto depth = std::ssize(gdb::stack(link_, Focus(context_.focus), std::max(level + 1, default_stack_limit)));
  if (level < 0 || level >= depth) fail("No frame {}. Frames run from 0 to {}.", level, depth - 1);
  context_.frame = level;
  listeners_.emit(StateChanged{});
}

void FocusControl::assume_user_frame() {
  constexpr int deepest = 64;
  if (std::holds_alternative<NoFocus>(context_.focus)) return;
  const auto stack = gdb::stack(link_, Focus(context_.focus), deepest);
  const auto found = std::find_if(skip_launch_frames(stack), stack.end(), is_user_code);
  context_.frame = found != stack.end() ? static_cast<int>(found - stack.begin()) : 0;
}

}  // namespace warpsight
