#include "debugger/remote/wire.hpp"

#include <catch2/catch_test_macros.hpp>
#include <random>

#include "base/error.hpp"
#include "debugger/remote/route.hpp"

namespace warpsight::remote {

TEST_CASE("marks are found wherever the stream is cut", "[remote]") {
  const std::string stream = "a\037ma\037mark one\n\037\037mark\n\037marb\037mark two\nz";
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string seen;
    MarkScanner scanner(
        "\037mark", [&](std::string_view bytes) { seen += bytes; },
        [&](std::string_view words) { seen += fmt::format("<{}>", words); });
    for (std::size_t start = 0, size = 0; start < stream.size(); start += size) {
      size = 1 + random() % 9;
      scanner.scan(stream.substr(start, size));
    }
    REQUIRE(seen == "a\037ma< one>\037<>\037marb< two>z");
  }
}

TEST_CASE("a mark that never ends is not kept for ever", "[remote]") {
  std::string seen;
  MarkScanner scanner("\037mark", [&](std::string_view bytes) { seen += bytes; }, [](std::string_view) { FAIL(); });
  const auto endless = "\037mark" + std::string(MarkScanner::max_words_length, 'x');
  scanner.scan(endless);
  CHECK(seen == endless);
}

TEST_CASE("formats hold no quote and can't be taken for options", "[remote]") {
  CHECK(printf_formats("-a'%\\\n-", 100) == std::vector<std::string>{R"(\055a\047%%\\\012-)"});
  CHECK(printf_formats("abcde-", 8) == std::vector<std::string>{"abcde", "\\055"});
}

TEST_CASE("a host name can't become an option or a command", "[remote]") {
  for (const auto* const host : {"-oProxyCommand=true", "me@-v", "a b", "a;b", "$(true)", "a\nb"}) {
    CHECK_THROWS_AS(route_through(host, ""), Error);
  }
  const auto route = route_through("me@gpu7", "docker exec -i 'my box'");
  CHECK(std::vector(route.command.end() - 3, route.command.end()) ==
        std::vector<std::string>{"--", "me@gpu7", "docker exec -i 'my box' sh"});
  CHECK(route_through("", "srun -n1").command == std::vector<std::string>{"srun", "-n1", "sh"});
  CHECK_THROWS_AS(route_through("", " "), Error);
}

}  // namespace warpsight::remote
