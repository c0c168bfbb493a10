#include "base/unicode.hpp"

#include <catch2/catch_test_macros.hpp>

#include "base/text.hpp"
#include "ui_tty/terminal/styled_text.hpp"

namespace warpsight {
namespace {

using namespace std::string_view_literals;

TEST_CASE("malformed UTF-8 is never taken for a character", "[unicode]") {
  CHECK(first_character("\U0001f600!")->code == 0x1f600);
  CHECK(first_character("\U0001f600!")->bytes == 4);
  // Empty, cut short, overlong, a surrogate, beyond Unicode, and a lone continuation.
  for (const auto bad : {""sv, "\xe4\xb8"sv, "\xc0\x80"sv, "\xed\xa0\x80"sv, "\xf4\x90\x80\x80"sv, "\x80"sv}) {
    CHECK_FALSE(first_character(bad));
  }
  CHECK(utf8(0xd800) == "\ufffd");
  CHECK(utf8(0x110000) == "\ufffd");
  CHECK(printable("é\xc2\x9b\xff\x1b") == "é\\xc2\\x9b\\xff^[");
}

TEST_CASE("the caret steps over whole characters and single stray bytes", "[unicode]") {
  constexpr auto text = "a中\x80\U0001f600"sv;
  const std::vector<std::size_t> starts{0, 1, 4, 5, 9};
  for (std::size_t at = 0; at + 1 < starts.size(); ++at) {
    CHECK(next_character(text, starts[at]) == starts[at + 1]);
    CHECK(previous_character(text, starts[at + 1]) == starts[at]);
  }
  CHECK(previous_character(text, 0) == 0);
  CHECK(next_character(text, 9) == 9);
}

TEST_CASE("widths are those of a terminal, so tables line up", "[unicode]") {
  CHECK(display_width("行列e\u0301") == 5);
  CHECK_FALSE(columns_of(0x202e));
  CHECK_FALSE(columns_of(0xffff));
  const auto lines = table({{}, {}}, {{{"行列"}, {"1"}}, {{"a\x1b"}, {"2"}}, {{"tile"}, {"3"}}});
  CHECK(render(lines, false) == "行列  1\na^[   2\ntile  3\n");
}

TEST_CASE("a text file reads the same in every encoding that has a mark", "[unicode]") {
  for (const auto bytes : {"é\U0001f600"sv, "\ufeffé\U0001f600"sv, "\xff\xfe\xe9\0\x3d\xd8\0\xde"sv,
                           "\xfe\xff\0\xe9\xd8\x3d\xde\0"sv, "\xff\xfe\0\0\xe9\0\0\0\0\xf6\1\0"sv}) {
    CHECK(decode_text_file(bytes) == "é\U0001f600");
  }
  CHECK(decode_text_file("\xff\xfe\x3d\xd8x\0"sv) == "\ufffdx");
}

}  // namespace
}  // namespace warpsight
