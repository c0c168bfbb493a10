#pragma once

// Which Python code is a framework's and not the user's. Reports fold its frames, and the library takes no names from
// its variables, which are such as `input` and `arg0_1`.

#include <algorithm>
#include <array>
#include <string_view>

namespace warpsight::agent {

// Its cache may be anywhere, but each file there is named by a hash.
constexpr bool is_generated_by_inductor(std::string_view file) {
  constexpr std::size_t name_length = 55;
  file.remove_prefix(file.rfind('/') + 1);
  return file.size() == name_length && file.starts_with('c') && file.ends_with(".py") &&
         file.find_first_not_of("abcdefghijklmnopqrstuvwxyz234567") == name_length - 3;
}

constexpr bool is_python_framework(std::string_view file, std::string_view function) {
  constexpr auto parts = std::to_array<std::string_view>(
      {"-packages/torch/", "/torch/nn/", "/torch/autograd/", "/torch/_", "-packages/jax/", "-packages/jaxlib/",
       "-packages/cupy/", "-packages/cupyx/", "-packages/numba/", "-packages/numba_cuda/", "/triton/runtime/",
       "/triton/backends/", "/triton/compiler/", "<eval_with_key>", "<frozen "});
  const auto has = [&](std::string_view part) { return file.find(part) != std::string_view::npos; };
  const bool is_standard_library = has("/lib/python3") && file.ends_with(".py") && !has("-packages/");
  return std::ranges::any_of(parts, has) || is_standard_library || is_generated_by_inductor(file) ||
         (file == "<string>" && function == "launcher");
}

}  // namespace warpsight::agent
