#include "debugger/model/tensor_map.hpp"

#include <array>
#include <catch2/catch_test_macros.hpp>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight {
namespace {

// The output of tests/data/causes/encodings.cu.
void check_encodings(const std::string& output, std::size_t expected) {
  constexpr std::array<std::string_view, 13> types{"uint8",   "uint16",   "uint32",  "int32",   "uint64",
                                                   "int64",   "float16",  "float32", "float64", "bfloat16",
                                                   "float32", "tfloat32", "tfloat32"};
  constexpr std::array<std::uint32_t, 13> bytes{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  const auto size_for = [](std::uint32_t code, std::uint32_t least) { return code == 0 ? 0 : least << (code - 1); };
  std::size_t count = 0;
  for (const auto line : split_lines(output)) {
    CAPTURE(line);
    const auto given = nlohmann::json::parse(line);
    const std::string digits = given["map"];
    std::vector<std::uint8_t> encoded;
    for (std::size_t at = 0; at < digits.size(); at += 2)
      encoded.push_back(*parse_unsigned("0x" + digits.substr(at, 2)));
    const auto map = decode_tensor_map(encoded);
    REQUIRE(map);
    const bool is_im2col = given.contains("pixels");
    const nlohmann::json decoded{map->base,
                                 map->element_type,
                                 map->element_bytes,
                                 map->sizes,
                                 map->strides,
                                 map->element_strides,
                                 map->box,
                                 map->is_im2col,
                                 map->swizzle_bytes,
                                 map->interleave_bytes,
                                 map->l2_promotion_bytes,
                                 map->fills_with_nan};
    const nlohmann::json arguments{given["base"],
                                   types.at(given["type"]),
                                   bytes.at(given["type"]),
                                   given["sizes"],
                                   given["strides"],
                                   given["steps"],
                                   is_im2col ? nlohmann::json{given["channels"], given["pixels"]} : given["box"],
                                   is_im2col,
                                   size_for(given["swizzle"], 32),
                                   size_for(given["interleave"], 16),
                                   size_for(given["promotion"], 64),
                                   given["fill"] == 1};
    CHECK(decoded.dump() == arguments.dump());
    ++count;
  }
  CHECK(count == expected);
}

TEST_CASE("a tensor map decodes to the arguments that driver 580 encoded", "[tensor_map]") {
  check_encodings(run_process({{"xz", "-dc", testing::project_file("tests/data/causes/encodings.jsonl.xz")}}).output,
                  600);
  CHECK(!decode_tensor_map(std::vector<std::uint8_t>(128)));
  CHECK(!decode_tensor_map(std::vector<std::uint8_t>(128, 0xff)));
}

TEST_CASE("a tensor map decodes to the arguments that this driver encodes", "[tensor_map][gpu]") {
  REQUIRE_GPU();
  const auto program = testing::cuda_program(testing::project_file("tests/data/causes/encodings.cu"),
                                             testing::Build::release, {"-lcuda"});
  const auto output = run_process({{program, "100"}}).output;
  if (output.empty()) SKIP("needs a GPU with tensor copies");
  check_encodings(output, 200);
}

}  // namespace
}  // namespace warpsight
