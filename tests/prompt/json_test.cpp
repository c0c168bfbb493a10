#include <catch2/catch_test_macros.hpp>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "tests/support/debugging.hpp"

namespace warpsight::testing {
namespace {

// The exit code, and each line of standard output parsed.
std::pair<int, std::vector<nlohmann::json>> json_batch(const Path& file, const std::vector<std::string>& commands) {
  std::vector<std::string> arguments{"--batch", "--json"};
  for (const auto& command : commands) arguments.insert(arguments.end(), {"-ex", command});
  arguments.push_back(file);
  const auto result = run_warpsight(arguments);
  std::vector<nlohmann::json> lines;
  for (const auto line : split_lines(result.output)) lines.push_back(nlohmann::json::parse(line));
  REQUIRE(lines.size() == commands.size());
  for (std::size_t at = 0; at < lines.size(); ++at) CHECK(lines[at]["command"] == commands[at]);
  return {result.status.code, lines};
}

TEST_CASE("--batch --json gives each command on a dump its typed result", "[json]") {
  auto [code, lines] = json_batch(dump("diverge_G"),
                                  {"cuda block 0 thread 5,2", "print tid", "print -lanes ratio", "registers -lanes R1",
                                   "memory float[2][2] tile", "frame", "explain --json", "print nonsense", "list 90"});
  CHECK(code == 1);
  CHECK(lines[0]["result"]["focus"]["thread"] == nlohmann::json({5, 2, 0}));
  CHECK(lines[0]["result"]["more"][0]["kind"] == "source");
  CHECK(lines[1]["result"]["value"] == "21");
  CHECK(lines[2]["result"]["threads"].size() == 32);
  CHECK(lines[2]["result"]["threads"][21]["flag"] == "nan");
  CHECK(lines[2]["result"]["threads"][20]["value"] == "1");
  CHECK(lines[3]["result"]["threads"][31]["registers"]["R1"] == 0xfffc48);
  CHECK(lines[4]["result"]["values"] == nlohmann::json({"0", "1", "2", "3"}));
  CHECK(lines[5]["result"]["frames"][0]["level"] == 0);
  CHECK(lines[6]["result"]["report"]["kind"] == "breakpoint");
  CHECK(lines[7]["ok"] == false);
  CHECK(contains(lines[7]["error"].get<std::string>(), "No symbol"));
  CHECK(lines[8]["result"]["lines"].size() == 10);
}

TEST_CASE("--batch --json keeps a program's output inside its lines", "[json]") {
  auto [code, lines] = json_batch(host_program(project_file("tests/data/console/ledger.cpp")),
                                  {"break total", "run", "delete", "continue"});
  CHECK(code == 0);
  CHECK(lines[0]["result"]["breakpoints"][0]["places"][0]["file"].is_string());
  CHECK(lines[1]["result"]["reason"] == "breakpoint");
  CHECK(lines[1]["result"]["focus"]["host_thread"] == 1);
  CHECK(lines[2]["result"]["kind"] == "none");
  CHECK(lines[3]["result"]["code"] == 3);
  CHECK(contains(lines[3]["output"].get<std::string>(), "sum "));
}

}  // namespace
}  // namespace warpsight::testing
