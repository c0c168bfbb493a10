#include <fmt/format.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <random>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/model/breakpoint.hpp"
#include "debugger/model/folding.hpp"
#include "debugger/model/number_format.hpp"
#include "debugger/session/values.hpp"
#include "debugger/targets/dialect.hpp"

using namespace warpsight;

namespace {

std::string folded(std::string_view words) {
  std::vector<NumberedValue> values;
  for (const auto word : split(words, '|'))
    values.push_back({static_cast<std::uint32_t>(values.size()), std::string(word)});
  std::vector<std::string> parts;
  for (const auto& fold : fold_values(values)) {
    parts.push_back(fmt::format("{}: {}{}{}{}", describe_positions(fold.positions), fold.first,
                                fold.last.empty() ? "" : "..", fold.last,
                                std::array{"", " nan", " inf", " odd"}.at(static_cast<int>(fold.oddity))));
  }
  return join(parts, "; ");
}

}  // namespace

TEST_CASE("equal values and runs fold, and oddities stand out", "[values]") {
  CHECK(folded("672|673|674|675") == "0..3: 672..675");
  CHECK(folded("1|1|-nan(0x7fffff)|1|inf") == "0..1, 3: 1; 2: -nan(0x7fffff) nan; 4: inf inf");
  CHECK(folded("0.5|-0.25|1.5|0|-inf|-inf") == "0: 0.5; 1: -0.25; 2: 1.5; 3: 0 odd; 4..5: -inf");
  CHECK(folded("0|0.25|0.7|0.9|-inf") == "0: 0; 1: 0.25; 2: 0.7; 3: 0.9; 4: -inf inf");
  CHECK(folded("inf|inf|1") == "0..1: inf inf; 2: 1");
  CHECK(folded("0|4|8|999|16|20|24") == "0..2: 0..8; 3: 999 odd; 4..6: 16..24");
  CHECK(folded("7|3|3|3") == "0: 7 odd; 1..3: 3");
  CHECK(folded("0|1|2|0|1|2|0|1|2|0|1|2") == "0..9 by 3: 0; 1..10 by 3: 1; 2..11 by 3: 2");
  CHECK(folded("0xffffffffffffff00|0xffffffffffffff01|0xffffffffffffff02") ==
        "0..2: 0xffffffffffffff00..0xffffffffffffff02");
  CHECK(folded("{x = 1, y = nan(0x1)}|{inf = 1, info = 2}") == "0: {x = 1, y = nan(0x1)} nan; 1: {inf = 1, info = 2}");
  CHECK(folded("1|2") == "0: 1; 1: 2");
}

TEST_CASE("folding loses no value", "[values][property]") {
  std::mt19937 random(2);
  for (int round = 0; round < 2000; ++round) {
    std::vector<NumberedValue> values;
    const int step = static_cast<int>(random() % 5) - 2;
    for (std::uint32_t lane = 0; lane < lanes_per_warp; ++lane) {
      const int value = random() % 6 == 0 ? static_cast<int>(random() % 4) : step * static_cast<int>(lane);
      if (random() % 9 != 0) values.push_back({lane, std::to_string(value)});
    }
    std::vector<NumberedValue> unfolded;
    for (const auto& fold : fold_values(values)) {
      auto value = *parse_signed(fold.first);
      for (const auto position : fold.positions) {
        unfolded.push_back({position, std::to_string(value)});
        value += parse_signed(fold.step).value_or(0);
      }
    }
    std::ranges::sort(unfolded, {}, &NumberedValue::position);
    REQUIRE(std::ranges::equal(unfolded, values,
                               [](auto& a, auto& b) { return a.position == b.position && a.text == b.text; }));
  }
}

TEST_CASE("coordinates read back as written, in any spacing", "[values][property]") {
  std::mt19937 random(3);
  for (int round = 0; round < 2000; ++round) {
    const auto below = [&](std::uint32_t limit) { return static_cast<std::uint32_t>(random() % limit); };
    const Extent extent{1 + below(70000), 1 + below(300), 1 + below(64)};
    const BlockIndex index{below(extent.x), below(extent.y), below(extent.z)};
    const std::string gap(below(3), " \t"[below(2)]);
    REQUIRE(parse_index<BlockIndex>(to_string(index)) == index);
    REQUIRE(parse_index<BlockIndex>(fmt::format("({0}{1}{0},{0}{2},{3}{0})", gap, index.x, index.y, index.z)) == index);
    REQUIRE(from_linear<BlockIndex>(linear(index, extent), extent) == index);
  }
  for (const auto* bad : {"", "(1", "1,", "(1,2,3,4)", "-1", "4294967296", "1 2", "x"})
    CHECK(!parse_index<BlockIndex>(bad));
}

TEST_CASE("every half and bfloat16 prints so that it reads back", "[values][property]") {
  for (const auto* name : {"half", "bfloat16"}) {
    const auto format = *parse_number_format(name);
    for (std::uint64_t bits = 0; bits <= 0xffff; bits += 3) {
      const auto text = format_number(bits, format);
      if (!contains(text, "nan") && parse_number(text, format) != bits) FAIL(name << ' ' << bits << ' ' << text);
    }
  }
  CHECK(format_register(0x38003c00, *parse_number_format("half")) == "{1, 0.5}");
  CHECK(format_number(0xc049, *parse_number_format("bf16")) == "-3.14");
  CHECK(format_number(0xffffffff, *parse_number_format("int")) == "-1");
  CHECK_THROWS_AS(parse_number("70000", *parse_number_format("half")), Error);
  CHECK_THROWS_AS(parse_number("4294967296", *parse_number_format("int")), Error);
}

TEST_CASE("a breakpoint's words are told apart", "[values]") {
  const auto request = parse_breakpoint("my_block.cu:4 thread (7, 1) block 4000 if block == thread");
  CHECK(command_for(request) == "break my_block.cu:4 block (4000,0,0) thread (7,1,0) if block == thread");
  CHECK(parse_breakpoint(command_for(request).substr(6)) == request);
  CHECK(parse_breakpoint("'a block b.cu':3").location == "'a block b.cu':3");
  CHECK(parse_breakpoint("launch sax*").kind == BreakpointRequest::Kind::launch);
  CHECK_THROWS_AS(parse_breakpoint("f.cu:1 block x"), Error);
}

TEST_CASE("expressions that change things are recognised", "[values]") {
  for (const auto* changing : {"a = 1", "a += 1", "i++", "a <<= 2"}) CHECK(has_side_effects(changing));
  for (const auto* reading : {"a == 1", "a <= b", "a != '='", "p->x >= 2"}) CHECK(!has_side_effects(reading));
}

TEST_CASE("a cast of a bare address is made to name GPU memory", "[values]") {
  CHECK(dialect::with_device_casts("*(float *)0x7ffdb8000000@4") == "*(@generic float *)0x7ffdb8000000@4");
  for (const auto* left : {"*(@shared int*)0x400", "(int*)tile", "(a * b)", "*(int*)0x400"})
    CHECK(dialect::with_device_casts(left) == left);
}
