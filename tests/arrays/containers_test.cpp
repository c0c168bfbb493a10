// tests/data/containers.tsv has the types and values that cuda-gdb printed for these variables, in a -G build on an
// H100:
//
//   acc   PackedTensorAccessor32<float, 2>, with sizes {4, 6} and strides {1, 8}
//   md    mdspan(g, 4, 6)
//   ml    the same with a static 4, and layout_left
//   ms    layout_stride, with extents (2, 3) and strides (16, 2)
//   t     make_tensor(g, (4, 6), (6, _1))
//   nest  make_tensor(g, ((_2, 2), 6), ((_1, 12), _2))
//   s     8 by 64 halves in shared memory, composed with Swizzle<3, 3, 3>
//   pi    the same as GMMA::Layout_K_SW128_Atom, which swizzles the pointer
//   part  s(_, 3)
//   r     make_tensor<float>(Shape<_2, _3>)

#include "debugger/arrays/containers.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight::arrays {
namespace {

ArrayView view_of(std::string_view type, std::string_view value) {
  const auto container = parse_container(type, value, {});
  REQUIRE(container);
  return {{.address = container->data.value_or(0)}, container->format, container->layout};
}

ArrayView recorded_view(std::string_view name) {
  const auto table = read_file(testing::project_file("tests/data/containers.tsv"));
  for (const auto line : split_lines(table)) {
    if (const auto fields = split(line, '\t'); fields.at(0) == name) return view_of(fields.at(1), fields.at(2));
  }
  fail("no {}", name);
}

// "float[4, 6] 19": the type, and how many elements from the start one element lies.
std::string placed(const ArrayView& view, std::uint64_t position) {
  return fmt::format("{} {}", view.type(), (view.address_at(position) - view.start.address) / view.format.size);
}

}  // namespace

TEST_CASE("an accessor, an mdspan and a CuTe tensor are followed through their layouts", "[arrays]") {
  constexpr auto row_3_column_1 = 3 * 6 + 1;
  CHECK(placed(recorded_view("acc"), row_3_column_1) == "float[4, 6] 11");
  CHECK(placed(recorded_view("md"), row_3_column_1) == "float[4, 6] 19");
  CHECK(placed(recorded_view("ml"), row_3_column_1) == "float[4, 6] 7");
  CHECK(placed(recorded_view("ms"), 5) == "float[2, 3] 20");
  CHECK(placed(recorded_view("t"), row_3_column_1) == "float[4, 6] 19");
  CHECK(placed(recorded_view("nest"), row_3_column_1) == "float[4, 6] 15");
  CHECK(placed(recorded_view("s"), 64 + 3) == "half[8, 64] 75");
  CHECK(placed(recorded_view("pi"), 64 + 3) == "half[8, 64] 75");
  CHECK(placed(recorded_view("part"), 5) == "half[8] 360");
  CHECK(placed(recorded_view("r"), 1) == "float[2, 3] 2");
  CHECK(
      placed(view_of("type = @local struct array(float32, 2d, C) ({i8*, i8*, i64, i64, float*, [2 x i64], [2 x i64]})",
                     "{meminfo = 0x0, parent = 0x0, nitems = 24, itemsize = 4, data = 0x7ffd97e00000, shape = {4, 6}, "
                     "strides = {24, 4}}"),
             row_3_column_1) == "float[4, 6] 19");
  CHECK(recorded_view("t").start.address == 0x7ffdd3e00000);
}

TEST_CASE("a container that can't be followed is refused", "[arrays]") {
  using Catch::Matchers::ContainsSubstring;
  const auto* const type = "cute::Tensor<cute::ViewEngine<float*>, cute::Layout<cute::tuple<int>, cute::tuple<int> > >";
  CHECK(placed(view_of(type, "{a = 4, b = 3, c = 0x1000}"), 2) == "float[4] 6");
  CHECK_THROWS_WITH(view_of(type, "{a = <optimized out>, b = 3, c = 0x1000}"), ContainsSubstring("optimized out"));
  CHECK_THROWS_WITH(view_of(type, "{a = -4, b = 3, c = 0x1000}"), ContainsSubstring("not positive"));
  CHECK_THROWS_WITH(view_of(type, "{a = 4, b = 3, c = 0x1000, d = 1}"), ContainsSubstring("more numbers"));
  CHECK_THROWS_WITH(view_of("Tensor<ViewEngine<tmem_ptr<float> >, Layout<C<4>, C<1> > >", "{a = 0}"),
                    ContainsSubstring("tmem_ptr"));
  CHECK_FALSE(parse_container("Point", "{x = 1}", {}));
}

}  // namespace warpsight::arrays
