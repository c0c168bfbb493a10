#include <catch2/catch_test_macros.hpp>
#include <random>
#include <set>

#include "base/text.hpp"
#include "tests/support/console_driver.hpp"
#include "ui_tty/console/screen/glyphs.hpp"
#include "ui_tty/console/screen/syntax.hpp"

namespace warpsight::console {
namespace {

std::string drawn(std::string_view text, int width = 40, int x = 0) {
  testing::use_utf8_locale();
  Screen screen(width, 1);
  Canvas(screen).put(x, 0, text);
  return screen.row(0);
}

std::string runs_in(const Text& text, Color color) {
  std::string found;
  for (const auto& run : text) found += run.style.color == color ? "[" + run.text + "]" : "";
  return found;
}

TEST_CASE("the canvas shows any bytes as text", "[console]") {
  CHECK(drawn("a\x1b[2Jb\a") == "a^[[2Jb^G");
  CHECK(drawn("caf\xe9") == "caf\\xe9");
  CHECK(drawn("a\tb\t\tc") == "a   b       c");
  CHECK(drawn("a\xe2\x80\xae"
              "b") == "a?b");  // NOLINT(misc-misleading-bidirectional)
  CHECK_FALSE(contains(drawn("a\xc2\x9b"
                             "2J"),
                       "\xc2\x9b"));
}

TEST_CASE("wide and combining characters keep the columns", "[console]") {
  testing::use_utf8_locale();
  CHECK(width_of("中文e\u0301") == 5);
  CHECK(drawn("e\u0301x") == "e\u0301x");
  CHECK(drawn("中文注", 5) == "中文");
  CHECK(drawn("中文注", 6, -1) == " 文注");
  CHECK(elided("中文注释", 6) == "中文…");

  Screen screen(6, 1);
  const Canvas canvas(screen);
  canvas.put(0, 0, "中文注");
  canvas.put(1, 0, "ab");
  CHECK(screen.row(0) == " ab 注");
}

TEST_CASE("nothing is drawn outside a canvas", "[console]") {
  testing::use_utf8_locale();
  std::mt19937 random(4);
  const std::vector<std::string> pieces{"a", " ", "\t", "中", "\u0301", "\xff", "\x1b", "\n", "\xe4\xb8", "😀"};
  Screen screen(12, 3);
  const auto inner = Canvas(screen).part({3, 1, 6, 1});
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    for (auto count = random() % 12; count > 0; --count) text += pieces[random() % pieces.size()];
    inner.put(static_cast<int>(random() % 14) - 4, static_cast<int>(random() % 3) - 1, text);
    for (const auto& line : wrapped({{text}}, 6)) REQUIRE(width_of(line) <= 6);
  }
  CHECK(screen.row(0).empty());
  CHECK(screen.row(2).empty());
  CHECK(screen.row(1).starts_with("   "));
  CHECK(width_of(screen.row(1)) <= 9);
}

TEST_CASE("wrapping breaks at blanks and keeps the indent", "[console]") {
  Screen screen(16, 3);
  int y = 0;
  for (const auto& line : wrapped({{"  one two three "}, {"four five", muted}}, 16)) Canvas(screen).put(0, y++, line);
  CHECK(screen.text() == "  one two three\n  four five\n\n");
  CHECK(screen.at(2, 1).style == muted);
}

TEST_CASE("marks stay distinct in every repertoire", "[console]") {
  for (const auto repertoire : {Repertoire::console_font, Repertoire::ascii}) {
    std::set<char32_t> marks;
    for (const char32_t glyph : std::u32string_view(U"■wb●○STX·▶!")) marks.insert(glyph_for(glyph, repertoire));
    CHECK(marks.size() == 11);
  }
  CHECK(glyph_for(U'中', Repertoire::ascii) == U'?');
}

TEST_CASE("the areas tile the screen and hold every pane", "[console]") {
  for (int width = 20; width <= 320; width += 15) {
    for (int height = 14; height <= 90; height += 2) {
      for (const int extra_rows : {-40, 0, 40}) {
        Arrangement arrangement;
        arrangement.extra_rows = extra_rows;
        int cells = 0;
        std::multiset<PaneId> panes;
        for (const auto& area : lay_out(width, height, arrangement, {.memory_in_use = true})) {
          REQUIRE(std::min(area.inside.width, area.inside.height) >= 0);
          cells += area.frame.width * area.frame.height;
          panes.insert(area.tabs.begin(), area.tabs.end());
        }
        REQUIRE(cells == width * (height - 2));
        REQUIRE(panes.size() == pane_count);
      }
    }
  }
}

TEST_CASE("source is coloured by its language", "[console]") {
  bool open = false;
  const auto line = highlight(R"(if (s == "a\"//") return 0x1f; /* note)", Language::cuda, open);
  CHECK(runs_in(line, Color::keyword) == "[if][return]");
  CHECK(runs_in(line, Color::string) == R"(["a\"//"])");
  CHECK(runs_in(line, Color::number) == "[0x1f]");
  CHECK(open);
  CHECK(runs_in(highlight("if */ for", Language::cuda, open), Color::keyword) == "[for]");
  CHECK(runs_in(highlight("def f(): # if", Language::python, open), Color::keyword) == "[def]");
  CHECK(open_comments({"a /*", "b", "*/ \"/*\"", "c"}, Language::cuda) == std::vector{false, true, true, false});
}

TEST_CASE("the line editor edits whole characters", "[console]") {
  LineEditor editor;
  for (const Key key : std::u32string_view(U"print 中文 x")) editor.on_key(key);
  editor.on_key(keys::control('w'));
  editor.on_key(keys::left);
  editor.on_key(keys::backspace);
  CHECK(editor.text() == "print 中 ");
  editor.on_key(keys::home);
  editor.on_key(keys::control('y'));
  CHECK(editor.text() == "xprint 中 ");
}

TEST_CASE("a transcript joins pieces, and stays put when scrolled back", "[console]") {
  testing::use_utf8_locale();
  Transcript transcript;
  for (const auto* piece : {"one\r", "\nt", "wo\n10%\r", "99%\n\xe4\xb8", "\xad"}) transcript.add_bytes(piece);
  const auto shown = [&] {
    Screen screen(10, 3);
    transcript.draw(Canvas(screen));
    return screen.text();
  };
  CHECK(shown() == "two\n99%\n中\n");
  transcript.on_key(keys::home);
  CHECK(shown() == "one\ntwo\n99%\n");
  transcript.add_bytes("\nmore\n");
  CHECK(shown() == "one\ntwo\n99%\n");
}

TEST_CASE("one file may have two names", "[console]") {
  CHECK(same_file("/demo/faults.cu", "faults.cu"));
  CHECK(same_file("../src/a.cu", "/home/x/src/a.cu"));
  CHECK_FALSE(same_file("/demo/defaults.cu", "faults.cu"));
  CHECK_FALSE(same_file("/a/x.cu", "/b/x.cu"));
  CHECK_FALSE(same_file("", ""));
}

}  // namespace
}  // namespace warpsight::console
