#pragma once

// What is known of the host's side of a job: who launched a kernel, and who made an allocation.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "debugger/model/frame.hpp"

namespace warpsight {

// Where a host thread was. Both lists run innermost first. Under Python the native frames end at the interpreter.
struct HostStack {
  std::vector<Frame> host_frames;
  std::vector<Frame> python_frames;

  bool empty() const { return host_frames.empty() && python_frames.empty(); }
  bool operator==(const HostStack&) const = default;
};

// A kernel's place in a CUDA graph. All three numbers count from 1.
struct GraphNode {
  std::uint32_t graph = 0;  // Among the graphs that the process has built.
  std::uint32_t node = 0;   // Among the graph's kernels, in the order in which they were added.
  std::optional<std::uint64_t> replay;
  HostStack replayed_at;
};

// Who launched the kernel. For a graph's node, the frames are those of its capture.
struct LaunchSite {
  std::vector<Frame> host_frames;  // Innermost first, as are the Python ones.
  std::vector<Frame> python_frames;
  std::vector<Frame> python_main_thread;  // Where the launch is not known: how far Python had got since.

  std::optional<std::uint64_t> number;         // Among the process's launches, from 1. A graph's replay counts as one.
  std::optional<std::uint64_t> kernel_number;  // Among the launches of this kernel.
  std::optional<std::uint32_t> stream;         // 0 is the default stream. The others count from 1, by first use.
  std::optional<GraphNode> graph;
  std::optional<std::string> source_line;  // Of the user's own frame.
  // For a kernel that torch.compile generated, the line of the model that the failing code came from.
  std::optional<Frame> model_frame;
  std::optional<std::string> model_line;
};

// A tensor of PyTorch or an array of CuPy.
struct Tensor {
  std::string name;  // "self.weight". Empty if no variable was in reach.
  std::string dtype;
  std::uint32_t element_bytes = 0;
  Address address = 0;  // Of its first element.
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;  // In elements.
};

// A piece of GPU memory as the program asked for it: from the driver, or from a framework's pool.
struct Allocation {
  Address address = 0;
  std::uint64_t bytes = 0;
  HostStack allocated_at;
  std::optional<HostStack> freed_at;
  std::optional<Tensor> tensor;
};

// The user's own innermost frame, Python's before the native ones. Null if all belong to libraries.
const Frame* user_frame(const std::vector<Frame>& python_frames, const std::vector<Frame>& host_frames);
inline const Frame* user_frame(const HostStack& stack) { return user_frame(stack.python_frames, stack.host_frames); }

// "model.py:31 in mix", or "main" for a frame with no line.
std::string describe_place(const Frame& frame);
// "weights, float16[4096, 128]", or "a tensor of float16[4096, 128]".
std::string describe(const Tensor& tensor);
// "the default stream", "stream 2"
std::string describe_stream(std::uint32_t stream);

}  // namespace warpsight
