#include "debugger/model/frame.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "agent/frameworks.hpp"
#include "base/text.hpp"

namespace warpsight {

std::string place(const Frame& frame) {
  return frame.file.empty() || !frame.line ? "" : fmt::format("{}:{}", base_name(frame.file), *frame.line);
}

bool same_file(std::string_view a, std::string_view b) {
  const auto tail = [](std::string_view path) {
    const auto dots = path.rfind("./");
    return dots == std::string_view::npos ? path : path.substr(dots + 2);
  };
  a = tail(a);
  b = tail(b);
  if (a.size() < b.size()) std::swap(a, b);
  return !b.empty() && a.ends_with(b) && (a.size() == b.size() || a[a.size() - b.size() - 1] == '/');
}

CodeOwner owner_of(const Frame& frame) {
  if (place(frame).empty()) return CodeOwner::unknown;
  // Cython's generated code, which CuPy is made of, has lines.
  if (frame.function.starts_with("__pyx_")) return CodeOwner::system;
  const auto is_in = [&](std::initializer_list<std::string_view> folders) {
    return std::ranges::any_of(folders, [&](auto folder) { return contains(frame.file, folder); });
  };
  if (is_in({"include/cute/", "include/cutlass/arch/", "include/cutlass/pipeline/", "include/cutlass/barrier.h",
             "include/cutlass/array", "include/cutlass/functional.h", "include/cutlass/device_kernel.h", "/cub/thread/",
             "/cub/iterator/", "/thrust/iterator/", "/thrust/detail/", "/c10/util/"})) {
    return CodeOwner::primitive;
  }
  if (is_in({"include/cutlass/", "/cub/agent/", "/cub/block/", "/cub/warp/", "/cub/device/", "/cub/detail/",
             "/thrust/system/", "/torch/include/", "/aten/src/ATen/", "/torch/_inductor/"})) {
    return CodeOwner::library;
  }
  if (agent::is_python_framework(frame.file, frame.function)) return CodeOwner::library;
  const bool in_versioned_toolkit = frame.file.starts_with("/usr/local/cuda") && contains(frame.file, "/include/");
  const bool in_system =
      is_in({"-linux/include/", "/cuda/include/", "/usr/include/", "/include/c++/", "/include/crt/", "/include/cccl/",
             "/nvidia/cu", "/cuda/std/", "/sysdeps/", "/triton/language/", ".cudafe1.stub.c"});
  return in_versioned_toolkit || in_system ? CodeOwner::system : CodeOwner::user;
}

bool is_user_code(const Frame& frame) { return owner_of(frame) == CodeOwner::user; }

}  // namespace warpsight
