#include <catch2/catch_test_macros.hpp>
#include <random>

#include "base/error.hpp"
#include "mi_client/command.hpp"
#include "mi_client/record.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/transcripts.hpp"

using namespace warpsight;
using mi::Record;
using mi::RecordType;

namespace {

std::string random_bytes(std::mt19937& random) {
  std::string bytes(random() % 12, ' ');
  for (auto& byte : bytes)
    byte = random() % 2 == 0 ? "\"\\\n{}[],=7"[random() % 10] : static_cast<char>(1 + random() % 255);
  return bytes;
}

std::string random_value(std::mt19937& random, int depth) {
  if (depth == 0 || random() % 3 == 0) return mi::quote(random_bytes(random));
  std::string text = "{";
  for (auto count = random() % 4; count > 0; --count)
    text += fmt::format("n{}={},", random() % 2, random_value(random, depth - 1));
  return text + "end=\"\"}";
}

std::string written(mi::Value value) {
  if (!value.first()) return mi::quote(value.text());
  std::string text;
  for (const auto member : value)
    text += fmt::format("{}{}={}", text.empty() ? "{" : ",", member.name(), written(member));
  return text + "}";
}

}  // namespace

TEST_CASE("every line of the real transcripts is read whole", "[mi]") {
  std::size_t count = 0;
  for (const auto& transcript : std::filesystem::directory_iterator(testing::project_file("tests/data/transcripts"))) {
    for (const auto& line : testing::received_lines(transcript)) {
      const auto record = Record::parse(line);
      const bool looks_like_mi = line.find_first_of("^*=~&(") == line.find_first_not_of("0123456789") && !line.empty();
      if (record.malformed() || (record.type() == RecordType::foreign) == looks_like_mi)
        FAIL(transcript.path() << ": " << line);
      ++count;
    }
  }
  CHECK(count > 5'000);
}

TEST_CASE("a record keeps its token, order and duplicate names", "[mi]") {
  const auto record = Record::parse(R"(12^done,stack=[frame={level="0"},frame={level="1"}],names=["a","b"],none={})");
  CHECK(record.token() == 12);
  CHECK(record.kind() == "done");
  std::string seen;
  for (const auto frame : record["stack"]) seen += frame["level"].text();
  for (const auto name : record["names"]) seen += name.text();
  CHECK(seen == "01ab");
  CHECK(record["none"]);
  CHECK(!record["missing"]["deeper"]);
}

TEST_CASE("octal escapes become UTF-8", "[mi]") {
  CHECK(Record::parse(R"(~"caf\303\251 \"\344\270\255\"\t\e\n")").text() == "café \"中\"\t\x1b\n");
}

TEST_CASE("a damaged record keeps what can be read", "[mi]") {
  const auto run_together = Record::parse(R"(3^doneCudaFocus={sm="1"})");
  CHECK(run_together.type() == RecordType::result);
  const auto no_commas = Record::parse(R"(3^done,a="1"b="2",{c="3"},junk;,d=[e="4")");
  CHECK(no_commas.malformed());
  CHECK(no_commas["b"].text() == "2");
  CHECK(no_commas["d"]["e"].text() == "4");
  CHECK(Record::parse(R"(^error,msg="cut sh)")["msg"].text() == "cut sh");
  CHECK(Record::parse("^done,a=" + std::string(100'000, '[')).malformed());
}

TEST_CASE("lines that aren't MI stay whole", "[mi]") {
  for (const auto* line :
       {"", "12 apples", "==PROF== Connected", "*** stack smashing ***", "~", "Python 3.12 not found"}) {
    CHECK(Record::parse(line).type() == RecordType::foreign);
    CHECK(Record::parse(line).text() == line);
  }
}

TEST_CASE("any text survives quoting, on one line, and any tree survives parsing", "[mi][property]") {
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    const auto text = random_bytes(random);
    REQUIRE(mi::Command::console(text).text().find_first_of("\r\n") == std::string::npos);
    REQUIRE(Record::parse('~' + mi::quote(text)).text() == text);
    const auto value = random_value(random, 4);
    const auto record = Record::parse("^done,v=" + value);
    REQUIRE(written(record["v"]) == value);
  }
  CHECK_THROWS_AS(mi::Command("-a\n-b"), Error);
  CHECK_THROWS_AS(mi::quote(std::string("a\0b", 3)), Error);
}
