#include "debugger/model/job_facts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace warpsight {

const Frame* user_frame(const std::vector<Frame>& python_frames, const std::vector<Frame>& host_frames) {
  for (const auto* frames : {&python_frames, &host_frames}) {
    if (const auto own = std::ranges::find_if(*frames, is_user_code); own != frames->end()) return &*own;
  }
  return nullptr;
}

std::string describe_place(const Frame& frame) {
  const auto where = place(frame);
  if (where.empty()) return frame.function;
  return frame.function.empty() || frame.function == "<module>" ? where : where + " in " + frame.function;
}

std::string describe(const Tensor& tensor) {
  const auto type = fmt::format("{}[{}]", tensor.dtype, fmt::join(tensor.shape, ", "));
  return tensor.name.empty() ? "a tensor of " + type : tensor.name + ", " + type;
}

std::string describe_stream(std::uint32_t stream) {
  return stream == 0 ? "the default stream" : fmt::format("stream {}", stream);
}

}  // namespace warpsight
