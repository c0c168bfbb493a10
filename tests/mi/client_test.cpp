#include "mi_client/client.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <string>
#include <vector>

#include "debugger/machine/machine.hpp"

using namespace warpsight;

namespace {

// A client whose peer is a shell script, which can send what a healthy gdb never does.
struct ScriptedPeer {
  explicit ScriptedPeer(const std::string& script)
      : client("peer",
               [&](Process::Handlers handlers) {
                 return local_machine()->start({.arguments = {"sh", "-c", script}}, std::move(handlers));
               },
               {.record = [this](const mi::Record& record) { records.emplace_back(record.line()); },
                .ended = [this](const std::string& how) { endings.push_back(how); }}) {}

  Future<mi::Reply> send() { return client.send(mi::Command("-anything")); }

  std::vector<std::string> records;
  std::vector<std::string> endings;
  mi::Client client;
};

}  // namespace

TEST_CASE("commands are sent without waiting, and replies are matched by token", "[mi]") {
  ScriptedPeer peer(R"(read a; read b; echo '2^done,value="second"'; echo '1^done,value="first"'; read c)");
  const auto first = peer.send();
  const auto second = peer.send();
  CHECK(first.get()["value"].text() == "first");
  CHECK(second.get()["value"].text() == "second");
}

TEST_CASE("a reply has its command's text, and asynchronous records go to the listener", "[mi]") {
  ScriptedPeer peer(R"(read a; printf '%s\n' '~"one\n"' '=library-loaded,id="x"' '&"careful\n"' '(gdb)';
                       printf '1^do'; sleep 0.05; printf 'ne\r\n'; read b)");
  const auto reply = peer.send().get();
  CHECK(reply.ok());
  CHECK(reply.output == "one\n");
  CHECK(reply.log == "careful\n");
  CHECK(peer.records == std::vector<std::string>{R"(=library-loaded,id="x")"});
}

TEST_CASE("a result is found behind a shell command's unfinished line", "[mi]") {
  ScriptedPeer peer("read a; echo 'no newline1^done'; read b");
  const auto reply = peer.send().get();
  CHECK(reply.ok());
  CHECK(reply.output == "no newline\n");
}

TEST_CASE("a second result for one command goes to the listener", "[mi]") {
  ScriptedPeer peer(R"(read a; echo '1^running'; echo '1^error,msg="late"'; read b; echo '2^done'; read c)");
  CHECK(peer.send().get().result.kind() == "running");
  CHECK(peer.send().get().ok());
  CHECK(peer.records == std::vector<std::string>{R"(^error,msg="late")"});
}

TEST_CASE("when the peer dies, every command fails with its last words", "[mi]") {
  ScriptedPeer peer(R"(read a; echo '&"internal error\n"'; kill -KILL $$)");
  const auto error = peer.send().get().error();
  CHECK_THAT(error, Catch::Matchers::ContainsSubstring("SIGKILL: internal error"));
  CHECK(!peer.client.alive());
  CHECK(peer.send().get().error() == error);
  CHECK(peer.endings == std::vector{error});
}
