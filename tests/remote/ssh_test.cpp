// The built program, a real sshd, and real cuda-gdb behind it.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <nlohmann/json.hpp>

#include "debugger/machine/machine.hpp"
#include "tests/remote/running_program.hpp"

namespace warpsight::testing {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("arguments arrive over ssh as typed, and the banner stays out", "[remote][ssh]") {
  const SshServer server;
  const auto result = run_warpsight({"--ssh", SshServer::host, "--batch", "-ex", "break main", "-ex", "run", "-ex",
                                     "continue", parrot(), "a b", "it's", "\"$HOME\"", "; echo `id`", "", "*"});
  CHECK_THAT(result.output, ContainsSubstring("prctl(PR_SET_PTRACER") &&
                                ContainsSubstring("[a b]\n[it's]\n[\"$HOME\"]\n[; echo `id`]\n[]\n[*]\n"));
  CHECK_THAT(result.output + result.errors, !ContainsSubstring("Welcome") && !ContainsSubstring("terminal"));
  CHECK(server.logins() == 1);
  CHECK(server.leftovers().empty());
}

TEST_CASE("a program behind ssh is interrupted, and ends with its link", "[remote][ssh]") {
  const SshServer server;
  RunningProgram debugger({warpsight_program(), "--ssh", SshServer::host, parrot(), "spin"});
  debugger.process->write("run\n");
  REQUIRE(debugger.says("turn 1"));
  debugger.process->signal(SIGINT);
  debugger.process->write("print turns > 0\n");
  REQUIRE(debugger.says("= true"));
  debugger.process->write("continue\n");
  REQUIRE(debugger.says("turn "));
  SECTION("when ssh is killed") {
    kill(server.client(), SIGKILL);
    CHECK(debugger.says("Lost the link to test-gpu"));
  }
  SECTION("when we are killed") { debugger.process->signal(SIGKILL); }
  CHECK(server.leftovers().empty());
}

TEST_CASE("a link that is killed at any stage is reported, and leaves nothing", "[remote][ssh][abuse]") {
  const auto [commands, reached] = GENERATE(table<std::string, std::string>({
      {"print 6 * 7", "= 42"},
      {"start", "prctl(PR_SET_PTRACER"},
      {"print 6 * 7\nshell sleep 100", "= 42"},
      {"run listen", "[listen]"},
  }));
  const bool kills_client = GENERATE(true, false);
  CAPTURE(commands, kills_client);
  const SshServer server;
  RunningProgram debugger({warpsight_program(), "--ssh", SshServer::host, parrot()});
  debugger.process->write(commands + "\n");
  REQUIRE(debugger.says(reached));
  kill(kills_client ? server.client() : server.session(), SIGKILL);
  CHECK(debugger.says("Lost the link to test-gpu"));
  debugger.process->close_input();
  CHECK(debugger.process->exited().wait_for(std::chrono::seconds(30)));
  CHECK(server.leftovers().empty());
}

TEST_CASE("dumps are explained and opened where they lie", "[remote][ssh]") {
  const SshServer server;
  // Relative to the far side's working folder, so that they can't be read from here by mistake.
  const auto folder = server.home() / "it's dumps";
  create_directories(folder / "rank1");
  copy_file(dump("wild_read_O"), folder / "plain");
  copy_file(packed_dump("misaligned_O"), folder / "rank1/packed");
  copy_file(project_file("examples/faults.cu"), folder / "faults.cu");
  write_file_atomically(folder / "cut.core", read_file(dump("wild_read_O")).substr(0, 5000));

  const auto explained = run_warpsight({"explain", "--json", "--ssh", SshServer::host, "it's dumps", "missing.core"});
  const auto document = nlohmann::json::parse(explained.output);
  REQUIRE(document["reports"].size() == 2);
  CHECK(document["reports"][0]["source"] == "it's dumps/plain");
  CHECK(document["reports"][0]["kind"] == "illegal_address");
  CHECK(document["reports"][1]["kind"] == "misaligned_address");
  REQUIRE(document["errors"].size() == 2);
  CHECK_THAT(explained.errors, ContainsSubstring("it's dumps/cut.core: ") &&
                                   ContainsSubstring("no such file on test-gpu") && !ContainsSubstring("gpu.core"));

  const auto open = [](const std::string& path) {
    const auto result = run_warpsight({"--ssh", SshServer::host, "--batch", "-ex", "print blockDim.x", path});
    INFO(result.errors);
    CHECK(result.status.success());
    return result.output;
  };
  CHECK_THAT(open("it's dumps/plain"), ContainsSubstring("return table[row];") && ContainsSubstring("= 128"));
  CHECK_THAT(open("it's dumps/rank1/packed"), ContainsSubstring("Misaligned"));
  CHECK(server.leftovers().empty());
}

TEST_CASE("a scenario's paths start in its folder on the far side too", "[remote][ssh]") {
  const SshServer server;
  const auto result = run_warpsight({"test", "--ssh", SshServer::host, project_file("examples/dump.scenario")});
  INFO(result.output << result.errors);
  CHECK(result.status.success());
}

TEST_CASE("the example scenarios pass behind a prefix", "[remote][gpu]") {
  REQUIRE_GPU();
  const TemporaryFolder folder;
  copy(project_file("examples"), folder.path());
  const auto result = run_warpsight({"test", "--require-gpu", "--via", "env", folder.path()});
  INFO(result.output << result.errors);
  CHECK(result.status.success());
}

TEST_CASE("a passphrase is asked for on the terminal, which then serves the program", "[remote][ssh]") {
  const SshServer server;
  std::string screen;
  const auto terminal = local_machine()->open_terminal([&](std::string_view bytes) { screen += bytes; });
  const auto shows = [&](std::string_view text) { return eventually([&] { return contains(screen, text); }); };
  // The terminal becomes the controlling one of the first session leader to open it.
  RunningProgram user({"setsid", "-w", "sh", "-c", R"(exec "$@" <>"$0" >&0 2>&0)", terminal->path(),
                       warpsight_program(), "--plain", "--ssh", SshServer::guarded_host, "-ex", "run", parrot(),
                       "listen"});
  REQUIRE(shows("passphrase"));
  terminal->write(std::string(SshServer::passphrase) + "\n");
  REQUIRE(shows("[listen]"));
  terminal->write("hello\n");
  REQUIRE(shows("heard hello"));
  REQUIRE(shows("exited"));
  terminal->write("run spin\n");
  REQUIRE(shows("turn 1"));
  terminal->write("\x03");
  REQUIRE(shows("Interrupted"));
  terminal->write("kill\nquit\n");
  REQUIRE(user.process->exited().wait_for(std::chrono::seconds(30)));
  CHECK(user.process->exited().get().success());
  CHECK(server.logins() == 1);
  CHECK(server.leftovers().empty());
}

}  // namespace warpsight::testing
