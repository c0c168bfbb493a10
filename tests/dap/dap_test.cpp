// Most of the adapter's tests are in tests/editor. These need a GPU, or should run under the sanitizers too.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/support/dap_client.hpp"
#include "tests/support/debugging.hpp"
#include "tests/support/ssh_server.hpp"
#include "ui_dap/protocol/editor.hpp"

namespace warpsight::dap {
namespace {

using Catch::Matchers::ContainsSubstring;
using testing::DapClient;

struct ShownStop {
  Json event;
  Json frame;
};

ShownStop next_stop(DapClient& client) {
  auto event = client.event("stopped");
  return {event, client.ask("stackTrace", {{"threadId", event["threadId"]}})["stackFrames"][0]};
}

std::string result_of(DapClient& client, const ShownStop& stop, const std::string& text,
                      const char* context = "watch") {
  return client.ask("evaluate", {{"expression", text}, {"frameId", stop.frame["id"]}, {"context", context}})["result"];
}

Json breakpoints_in(const char* source, const Json& breakpoint) {
  return {{"source", {{"path", testing::project_file(source)}}}, {"breakpoints", Json::array({breakpoint})}};
}

TEST_CASE("requests are read however the stream is cut, and after a bad message", "[dap]") {
  const std::string good =
      "Content-Length: 44\r\n\r\n"
      R"({"seq":7,"type":"request","command":"pause"})";
  const auto stream = good + "Content-Size: 2\r\n\r\n{}" + good + "content-length: 2\n\n[]" + good;
  for (const std::size_t size : {1, 2, 7, 50, 1000}) {
    MessageReader reader;
    std::string seen;
    for (std::size_t at = 0; at < stream.size(); at += size) {
      for (const auto& request : reader.feed(stream.substr(at, size))) seen += request.problem.empty() ? '+' : '-';
    }
    CHECK(seen == "+-+-+");
  }
}

TEST_CASE("the program's output is not cut inside a character or a line end", "[dap]") {
  std::string printed;
  Editor editor([&](std::string_view bytes) {
    printed += Json::parse(bytes.substr(bytes.find('{')))["body"]["output"].get<std::string>();
  });
  for (const char byte : std::string_view("中\r\né\xff!")) editor.print_program_output({&byte, 1});
  CHECK(printed == "中\né\uFFFD!");
}

TEST_CASE("an editor that leaves while the program runs ends it", "[dap]") {
  int pid = 0;
  {
    DapClient client({{"program", testing::counter_program()}, {"args", "spin"}});
    client.ask("configurationDone");
    while (!client.printed.ends_with('\n') || client.printed.find("spinning") == std::string::npos)
      client.event("output");
    pid = std::stoi(client.printed.substr(client.printed.rfind(' ')));
    client.ask("setBreakpoints", breakpoints_in("tests/data/programs/counter.cpp", {{"line", 9}}));
    REQUIRE(testing::is_alive(pid));
  }
  CHECK(!testing::is_alive(pid));
}

TEST_CASE("an editor debugs over ssh, and leaves nothing there", "[dap][ssh]") {
  const testing::SshServer server;
  {
    const auto program = testing::counter_program();
    DapClient client({{"ssh", testing::SshServer::host}, {"cwd", program.parent_path()}, {"program", "./counter"}});
    client.ask("setBreakpoints",
               breakpoints_in("tests/data/programs/counter.cpp", {{"line", 10}, {"condition", "value == 2"}}));
    client.ask("configurationDone");
    CHECK(result_of(client, next_stop(client), "doubled") == "4");
  }
  CHECK(server.leftovers().empty());
}

TEST_CASE("an editor stops in a kernel, moves the focus, steps, and gets a fault's report", "[dap][gpu]") {
  REQUIRE_GPU();
  const std::string program = testing::faults_program(testing::Build::debug);
  DapClient client({{"program", program}, {"args", "diverge"}});
  client.ask("setBreakpoints",
             breakpoints_in("examples/faults.cu", {{"line", 86}, {"condition", "block (1,1) thread 0"}}));
  client.ask("configurationDone");
  auto stop = next_stop(client);
  CHECK(stop.event["reason"] == "breakpoint");
  CHECK(stop.frame["line"] == 86);
  CHECK(client.event("changedCudaFocus")["focus"]["blockIdx"]["y"] == 1);
  CHECK(client.ask("threads")["threads"][0]["name"] == "block (1,1,0) thread (0,0,0)");

  client.ask("changeCudaFocus", {{"focus", {{"type", "software"}, {"threadIdx", {{"x", 5}, {"y", 2}}}}}});
  CHECK(client.event("changedCudaFocus")["focus"]["lane"] == 21);
  client.ask("next", {{"threadId", stop.event["threadId"]}});
  stop = next_stop(client);
  CHECK(stop.frame["line"] == 87);
  CHECK(result_of(client, stop, "tid") == "21");
  CHECK_THAT(result_of(client, stop, "-lanes ratio"), ContainsSubstring("⚠ [21]"));
  const auto scopes = client.ask("scopes", {{"frameId", stop.frame["id"]}})["scopes"];
  for (const auto& scope : scopes) {
    CHECK(!client.ask("variables", {{"variablesReference", scope["variablesReference"]}})["variables"].empty());
  }
  const Json assignment{{"variablesReference", scopes[0]["variablesReference"]}, {"name", "ratio"}, {"value", "2.5"}};
  CHECK(client.ask("setVariable", assignment)["value"] == "2.5");

  client.ask("restart", {{"arguments", {{"program", program}, {"args", "wild_read"}}}});
  stop = next_stop(client);
  CHECK(stop.event["reason"] == "exception");
  CHECK(stop.frame["line"] == 39);
  CHECK(result_of(client, stop, "threadIdx.x") == "41");
  const auto details = client.ask("exceptionInfo", {{"threadId", stop.event["threadId"]}})["details"];
  CHECK_THAT(details["message"], ContainsSubstring("block (5,0,0) thread (41,0,0)"));
  CHECK_THAT(details["stackTrace"], ContainsSubstring("faults.cu:39"));
}

TEST_CASE("a log message in a kernel prints its thread's values, and doesn't stop", "[dap][gpu]") {
  REQUIRE_GPU();
  DapClient client({{"program", testing::faults_program(testing::Build::debug)}, {"args", "diverge"}});
  const Json log_point{
      {"line", 87}, {"condition", "block (1,1) thread (5,2)"}, {"logMessage", "thread {tid} has {ratio}"}};
  client.ask("setBreakpoints", breakpoints_in("examples/faults.cu", log_point));
  client.ask("configurationDone");
  CHECK(client.event("exited")["exitCode"] == 0);
  CHECK_THAT(client.printed, ContainsSubstring("thread 21 has nan"));
}

TEST_CASE("pausing a hung kernel is an exception stop on the warp that holds it up", "[dap][gpu]") {
  REQUIRE_GPU();
  DapClient client(
      {{"program", testing::faults_program(testing::Build::optimised)}, {"args", "hang"}, {"breakOnLaunch", true}});
  client.ask("configurationDone");
  auto stop = next_stop(client);
  CHECK(stop.frame["name"] == "hang");
  const auto parameters = client.ask("scopes", {{"frameId", stop.frame["id"]}})["scopes"][4]["variablesReference"];
  CHECK(client.ask("variables", {{"variablesReference", parameters}})["variables"][0]["name"] == "flag");
  client.ask("continue", {{"threadId", stop.event["threadId"]}});
  sleep_for(std::chrono::milliseconds(500));
  client.ask("setBreakpoints", breakpoints_in("examples/faults.cu", {{"line", 10}}));
  client.ask("pause", {{"threadId", stop.event["threadId"]}});
  stop = next_stop(client);
  CHECK(client.printed.find("Hang") == client.printed.rfind("Hang"));
  CHECK(stop.event["reason"] == "exception");
  CHECK(stop.frame["line"] == 73);
  CHECK_THAT(client.ask("threads")["threads"][0]["name"],
             ContainsSubstring("block (7,0,0) thread (64,0,0): 32 threads"));
}

}  // namespace
}  // namespace warpsight::dap
