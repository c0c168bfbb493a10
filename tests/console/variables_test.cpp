#include "debugger/session/variables.hpp"

#include <catch2/catch_test_macros.hpp>
#include <random>

namespace warpsight {
namespace {

// "expression: value" for every leaf.
std::string leaves_of(const Variable& variable) {
  if (variable.children.empty()) return variable.expression + ": " + variable.value + "\n";
  std::string text;
  for (const auto& child : variable.children) text += leaves_of(child);
  return text;
}

std::string parsed_leaves(std::string_view value, const std::string& type = "") {
  return leaves_of(parse_variable("v", "v", type, value));
}

TEST_CASE("structs and arrays become trees with expressions", "[variables]") {
  CHECK(parsed_leaves("{position = {x = 0, y = 2}, id = 7}") == "v.position.x: 0\nv.position.y: 2\nv.id: 7\n");
  CHECK(parsed_leaves("{{1, 2}, {3, 4}}") == "v[0][0]: 1\nv[0][1]: 2\nv[1][0]: 3\nv[1][1]: 4\n");
  CHECK(parsed_leaves("{1, 0 <repeats 62 times>, 5}") == "v[0]: 1\nv[1]: 0\nv[63]: 5\n");
  CHECK(parsed_leaves("@0x7ffc: {a = 1}") == "v.a: 1\n");
  CHECK(leaves_of(parse_variable("*p", "*p", "", "{a = 1}")) == "(*p).a: 1\n");
}

TEST_CASE("punctuation in strings, characters and symbols splits nothing", "[variables]") {
  CHECK(parsed_leaves(R"({s = "a, b = }\"", c = 44 ',', q = 39 '\''})") ==
        "v.s: \"a, b = }\\\"\"\nv.c: 44 ','\nv.q: 39 '\\''\n");
  CHECK(parsed_leaves(R"({s = "ab", '\000' <repeats 30 times>, n = 1})") ==
        "v.s: \"ab\", '\\000' <repeats 30 times>\nv.n: 1\n");
  CHECK(parsed_leaves("{f = 0x40 <operator<(A, B)>, e = <error: Can't read, sorry>, n = 1}") ==
        "v.f: 0x40 <operator<(A, B)>\nv.e: <error: Can't read, sorry>\nv.n: 1\n");
}

TEST_CASE("members of bases and anonymous unions are named through the whole", "[variables]") {
  CHECK(parsed_leaves("{<Base<int, 2>> = {_vptr.Base = 0x40 <vtable>, a = 1}, {i = 2, f = 3}, static n = 4}") ==
        "v.a: 1\nv.i: 2\nv.f: 3\nv.n: 4\n");
  CHECK(parsed_leaves("{<Base> = {a = 1}, <No data fields>}") == "v.a: 1\n");
}

TEST_CASE("what gdb left out can be expanded", "[variables]") {
  const auto array = parse_variable("v", "v", "", "{0 <repeats 199 times>, 1...}");
  CHECK(array.children.back().kind == Variable::Kind::rest_of_array);
  CHECK(array.children.back().first_index == 200);
  CHECK(parse_variable("v", "v", "", "{...}").kind == Variable::Kind::elided);
  CHECK(parse_variable("v", "v", "", "0x7ffdb8000000").kind == Variable::Kind::pointer);
  CHECK_FALSE(parse_variable("v", "v", "", "0x0").expandable());
  CHECK_FALSE(parse_variable("v", "v", "", "<optimized out>").expandable());
}

TEST_CASE("halves are decoded only where the type says which kind they are", "[variables]") {
  CHECK(parsed_leaves("{x = {__x = 15360}, y = {__x = 14336}}", "@local __half2") == "v.x: 1\nv.y: 0.5\n");
  CHECK(parsed_leaves("{__x = 16256}", "__nv_bfloat16") == "v: 1\n");
  CHECK(parsed_leaves("{h = {__x = 15360}}", "Mixed") == "v.h.__x: 15360\n");
}

TEST_CASE("any text parses, and its root keeps it", "[variables]") {
  const std::string sample = R"({<B<1>> = {s = "a\"", c = 1 '\''}, a = {{1, 2 <repeats 9 times>}...}, {u = {...}}})";
  std::mt19937 random(7);
  for (int round = 0; round < 3000; ++round) {
    auto text = sample;
    for (int edit = 0; edit < 3; ++edit) text[1 + random() % (text.size() - 2)] = sample[random() % sample.size()];
    REQUIRE(parse_variable("v", "v", "", text).value == text);
  }
  const auto deep = parse_variable("v", "v", "", std::string(2000, '{') + "1" + std::string(2000, '}'));
  int depth = 0;
  for (const auto* node = &deep; !node->children.empty(); node = node->children.data()) ++depth;
  CHECK(depth == max_variable_nesting);
}

}  // namespace
}  // namespace warpsight
