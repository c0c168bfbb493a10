#include "debugger/remote/remote_machine.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <random>

#include "base/error.hpp"
#include "base/text.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/ssh_server.hpp"

namespace warpsight::remote {
namespace {

using Catch::Matchers::ContainsSubstring;
using testing::eventually;
using testing::SshServer;

std::string random_bytes(std::size_t size) {
  std::mt19937 random(2);
  std::string bytes(size, '\0');
  for (auto& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

Invocation shell_line(const std::string& text) { return {.arguments = {"sh", "-c", text}}; }

// A prefix behind which only the named programs exist, with `shell` as sh.
std::string bare_prefix(const TemporaryFolder& folder, const std::string& shell, const std::string& programs) {
  const auto here = local_machine();
  create_symlink(Path(here->require_tool(shell)), folder / "sh");
  for (const auto& name : shell_split(programs)) create_symlink(Path(here->require_tool(name)), folder / name);
  return fmt::format("env PATH={}", folder.path().string());
}

const std::string needed_programs = "cat chmod dd head ln mkdir mkfifo mktemp mv rm setsid sleep stty tty ";

}  // namespace

TEST_CASE("no library of ours is offered to a machine with another processor", "[remote]") {
  const TemporaryFolder folder;
  write_file_atomically(folder / "uname", "#!/bin/sh\necho aarch64\n");
  std::filesystem::permissions(folder / "uname", std::filesystem::perms::owner_all);
  const auto prefix = bare_prefix(folder, "dash", needed_programs);
  CHECK_THAT(testing::run_warpsight({"doctor", "--via", prefix}).output, ContainsSubstring("The processor is aarch64"));
  CHECK_THAT(testing::run_warpsight({"doctor", "--via", "env"}).output, !ContainsSubstring("The processor is"));
}

TEST_CASE("programs run behind a prefix as they do here", "[remote]") {
  const TemporaryFolder folder;
  const auto machine =
      connect(route_through("", bare_prefix(folder, GENERATE("sh", "bash"), needed_programs + "printf")));

  const std::vector<std::string> hostile{"a b",        "it's", "\"$HOME\"", "`id`;x", "",
                                         "two\nlines", "-n",   "*",         "\\%s",   "é\xff"};
  Invocation print{.arguments = {"printf", "[%s]"}};
  print.arguments.insert(print.arguments.end(), hostile.begin(), hostile.end());
  CHECK(machine->run(print).output == "[" + join(hostile, "][") + "]");

  auto placed = shell_line(R"(printf %s "$GREETING $PWD"; echo oops >&2; exit 139)");
  placed.environment = {{"GREETING", "it's $here"}};
  placed.folder = "/usr";
  const auto result = machine->run(placed);
  CHECK(result.output == "it's $here /usr");
  CHECK(result.errors == "oops\n");
  CHECK(result.status.describe() == "exited with status 139");
  CHECK(machine->run(shell_line("kill -s USR1 $$")).status.signal == SIGUSR1);
  CHECK_THROWS_WITH(machine->run({.arguments = {"no-such-program"}}), ContainsSubstring("No such file"));
  CHECK_THROWS_WITH(machine->run({.arguments = {"/etc/passwd"}}), ContainsSubstring("Permission denied"));

  const auto bytes = random_bytes(150'000);
  const bool unchanged = machine->run({.arguments = {"cat"}}, bytes).output == bytes;
  CHECK(unchanged);
}

TEST_CASE("a program that reads nothing still gets its signals, and blocks no other", "[remote]") {
  const auto machine = connect(route_through("", "env"));
  const auto deaf = machine->start({.arguments = {"sleep", "100"}}, {});
  deaf->write(std::string(1 << 20, 'x'));
  CHECK(machine->run(shell_line("echo fine")).output == "fine\n");
  deaf->signal(SIGINT);
  CHECK(deaf->exited().get().signal == SIGINT);

  auto dropped = machine->start({.arguments = {"sleep", "100"}}, {});
  const Path listed = fmt::format("/proc/{}", dropped->id().value());
  CHECK(exists(listed));
  dropped.reset();
  CHECK(eventually([&] { return !exists(listed); }));
}

TEST_CASE("remote files are written and read", "[remote]") {
  const auto machine = connect(route_through("", "env"));
  const auto bytes = random_bytes(100'000);
  auto scratch = machine->make_scratch();
  const Path folder = scratch->path();
  const auto file = scratch->write("it's a file", bytes);
  const bool intact = read_file(file) == bytes && machine->read_file(file) == bytes;
  CHECK(intact);
  CHECK(machine->read_file(file, 5) == bytes.substr(0, 5));
  CHECK(machine->read_file(scratch->write("empty", "")) == "");
  CHECK(!machine->read_file("/dev/zero"));
  CHECK(!machine->read_file(folder / "missing"));
  scratch.reset();
  CHECK(eventually([&] { return !exists(folder); }));
}

TEST_CASE("the program gets a terminal, whose output is never overtaken", "[remote]") {
  const std::string helper = GENERATE("perl", "python3", "script");
  CAPTURE(helper);
  if (!local_machine()->find_tool(helper)) SKIP("needs " + helper);
  const TemporaryFolder folder;
  const auto machine = connect(route_through("", bare_prefix(folder, "sh", needed_programs + helper)));
  std::string seen;
  const auto note = [&](std::string_view bytes) { seen += bytes; };
  const auto terminal = machine->open_terminal(note);
  const auto talker = machine->start(
      shell_line(fmt::format("exec 3<>{}; test -t 3 && while read -r word; do echo \"$word\" >&3; echo after; done",
                             terminal->path())),
      {.output = note});
  terminal->keep_ahead_of(*talker);
  for (int round = 0; round < 10; ++round) {
    talker->write("before\n");
    REQUIRE(eventually([&] { return seen.size() >= 13; }));
    REQUIRE(std::exchange(seen, {}) == "before\nafter\n");
  }
  terminal->write("typed\n");
  CHECK(machine->run(shell_line("head -n 1 <" + terminal->path())).output == "typed\n");
}

TEST_CASE("a prefix that can't work says why", "[remote]") {
  const auto reaching = [](const std::string& prefix) { return connect(route_through("", prefix)); };
  CHECK_THROWS_WITH(reaching("no-such-prefix"), ContainsSubstring("Can't start no-such-prefix"));
  CHECK_THROWS_WITH(reaching("sh -c 'echo no such container >&2; exit 1'"), ContainsSubstring("no such container"));
  CHECK_THROWS_WITH(reaching("sh -c 'exec $0 </dev/null'"), ContainsSubstring("need -i"));
  const TemporaryFolder poor;
  CHECK_THROWS_WITH(reaching(bare_prefix(poor, "sh", "cat chmod")), ContainsSubstring("It has no dd"));
  const TemporaryFolder plain;
  CHECK_THROWS_WITH(reaching(bare_prefix(plain, "sh", needed_programs))->open_terminal({})->path(),
                    ContainsSubstring("perl, python3 and script"));
}

TEST_CASE("one ssh login serves everything, and leaves nothing behind", "[remote][ssh]") {
  const SshServer server;
  CHECK_THROWS_WITH(connect(route_through("", fmt::format("ssh {}", SshServer::host))),
                    ContainsSubstring("Leave out -t"));
  const int logins_before = server.logins();
  auto machine = connect(route_through(SshServer::host, ""));
  const auto version = machine->run({.arguments = {machine->require_tool("cuda-gdb"), "--version"}});
  CHECK(version.output.starts_with("NVIDIA (R)"));
  CHECK(version.errors.empty());
  auto stubborn = machine->start(shell_line("trap '' TERM HUP; sleep 100 & wait"), {});
  auto terminal = machine->open_terminal({});
  CHECK(terminal->path().starts_with("/dev/pts/"));
  CHECK(server.logins() == logins_before + 1);

  SECTION("after a normal end") {
    stubborn.reset();
    terminal.reset();
    machine.reset();
  }
  SECTION("after ssh is killed") {
    kill(server.client(), SIGKILL);
    CHECK_THROWS_WITH(stubborn->exited().get(), ContainsSubstring("Lost the link to test-gpu"));
    CHECK_THROWS_WITH(machine->read_file("/etc/passwd"), ContainsSubstring("SIGKILL"));
  }
  CHECK(server.leftovers().empty());
}

TEST_CASE("both ends give up on a link that has fallen silent, but not on an idle one", "[remote][ssh]") {
  const auto idle = connect(route_through("", "env"));
  const SshServer server;
  const auto machine = connect(route_through(SshServer::host, ""));
  const auto holder = machine->start({.arguments = {"sleep", "100"}}, {});
  REQUIRE(holder->id());
  // Stopped, it passes on neither our words nor our leaving.
  kill(server.session(), SIGSTOP);
  CHECK_THROWS_WITH(holder->exited().get(), ContainsSubstring("Nothing has come from it"));
  CHECK(server.leftovers().empty());
  kill(server.session(), SIGKILL);
  CHECK(idle->run(shell_line("echo still here")).output == "still here\n");
}

}  // namespace warpsight::remote
