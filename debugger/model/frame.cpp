#include "debugger/model/frame.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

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

bool is_user_code(const Frame& frame) {
  static constexpr std::array<std::string_view, 11> foreign_folders{
      "-linux/include/", "/cuda/include/", "/usr/include/", "/include/c++/",     "/include/crt/",  "/include/cccl/",
      "/nvidia/cu",      "/cuda/std/",     "/sysdeps/",     "/triton/language/", ".cudafe1.stub.c"};
  const bool in_versioned_toolkit = frame.file.starts_with("/usr/local/cuda") && contains(frame.file, "/include/");
  return !place(frame).empty() && !in_versioned_toolkit &&
         std::ranges::none_of(foreign_folders, [&](auto folder) { return contains(frame.file, folder); });
}

}  // namespace warpsight
