#include "debugger/sass/parameters.hpp"

#include <catch2/catch_test_macros.hpp>

#include "base/text.hpp"
#include "debugger/dump/dump.hpp"
#include "debugger/sass/disassembler.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight {
namespace {

std::string names_declared(const std::string& path, std::string_view text, int line, std::string_view kernel,
                           std::size_t count) {
  SourceFile source{path};
  for (const auto each : split_lines(text)) source.lines.emplace_back(each);
  return join(sass::declared_parameter_names(source, line, kernel, count), "|");
}

TEST_CASE("a kernel's parameters are named from its definition", "[parameters]") {
  const auto* const source =
      "__global__ void scale(float* first) {}\r\n"
      "template <class T>\r\n"
      "__global__ void __launch_bounds__(128, 2)\r\n"
      "scale(const T* __restrict__ in,  // Not (this), at all.\r\n"
      "\tPair<int, T> pair, /* old, */ float rows[4], unsigned int, Shape, int n = f(1, 2)) {\r\n"
      "}\r\n"
      "__global__ void rescale(int other) { }\r\n"
      "__global__ void scale(int* last) {}\r\n";
  CHECK(names_declared("a.cu", source, 1, "scale(float*)", 1) == "first");
  for (const int line : {3, 4, 5})
    CHECK(names_declared("a.cu", source, line, "void ops::scale<Pair<int, int> >(int)", 6) == "in|pair|rows|||n");
  CHECK(names_declared("a.cu", source, 8, "scale(int*)", 1) == "last");
  CHECK(names_declared("a.cu", source, 5, "scale(int*)", 5).empty());
  CHECK(names_declared("a.cu", "template <class... A> __global__ void k(A... all) {}", 1, "k", 1).empty());
}

TEST_CASE("a Triton kernel's parameters are named only if none was dropped", "[parameters]") {
  const auto* const source = "@triton.jit\ndef add(x,  # (in)\n  out, n: int, BLOCK: tl.constexpr = 4):\n  pass\n";
  CHECK(names_declared("k.py", source, 2, "add", 5) == "x|out|n||");
  CHECK(names_declared("k.py", source, 2, "add", 4).empty());
}

TEST_CASE("parameters have types, and names from -G or from the source", "[parameters]") {
  const auto described = [](const std::string& dump, bool has_source) {
    const auto snapshot = open_dump(testing::dump(dump));
    const auto& grid = snapshot->grids().at(0);
    const auto image = *snapshot->code_at(grid.device, *grid.entry);
    Sources sources(local_machine(), {});
    if (has_source) sources.add_folder(testing::project_file("examples"));
    const auto kernel = sass::Disassembler(local_machine()).function_at(image, *grid.entry);
    const auto last = sass::kernel_parameters(sass::Cubin(image.relocated), *kernel, sources).at(1);
    return std::to_string(last.offset) + " " + last.type + " " + last.name;
  };
  CHECK(described("wild_read_G", false) == "8 float const* table");
  CHECK(described("wild_read_O", true) == "8 float const* table");
  CHECK(described("wild_read_R", true) == "8 float const* ");
}

}  // namespace
}  // namespace warpsight
