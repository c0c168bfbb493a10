#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <nlohmann/json.hpp>

#include "debugger/machine/ptrace.hpp"
#include "tests/remote/running_program.hpp"

namespace warpsight::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

bool runs_free(RunningProgram& program) {
  const auto is_free = [&] {
    const auto status = process_status(*local_machine(), program.process->id().value());
    return status && status->tracer == 0 && (status->state == 'S' || status->state == 'R');
  };
  const auto ended = program.process->exited();
  eventually([&] { return ended.ready() || is_free(); });
  // A signal left pending by the debugger would end it a moment later.
  if (ended.wait_for(std::chrono::milliseconds(200))) UNSCOPED_INFO("the process " << ended.get().describe());
  return !ended.ready() && is_free();
}

bool keeps_turning(RunningProgram& program) {
  if (!runs_free(program)) return false;
  program.said.clear();
  return program.says("turn ") && program.says("turn ");
}

std::vector<std::string> with_route(const std::string& prefix, std::vector<std::string> arguments) {
  if (!prefix.empty()) arguments.insert(arguments.begin(), {"--via", prefix});
  return arguments;
}

std::vector<std::string> warpsight_with(const std::string& prefix, const std::vector<std::string>& arguments) {
  auto command = with_route(prefix, arguments);
  command.insert(command.begin(), warpsight_program());
  return command;
}

std::string loopback_address() { return "127.0.0.1:" + std::to_string(free_port()); }

}  // namespace

TEST_CASE("an attached process outlives us, however we leave", "[remote][attach]") {
  const std::string prefix = GENERATE("", "env");
  CAPTURE(prefix);
  RunningProgram target({parrot(), "spin"});
  REQUIRE(target.says("turn 1"));
  RunningProgram debugger(warpsight_with(prefix, {"attach", target.pid()}));
  debugger.process->write("break parrot.cc:14\ncontinue\nprint turns > 0\n");
  REQUIRE(debugger.says("= true"));
  SECTION("by quitting") {
    CHECK_THAT(run_warpsight({"attach", "--batch", target.pid()}).errors, ContainsSubstring("is tracing it already"));
    debugger.process->close_input();
    CHECK(debugger.process->exited().get().success());
  }
  SECTION("by a crash while it runs with a breakpoint set") {
    debugger.process->write("condition 1 turns < 0\ncontinue\n");
    target.said.clear();
    REQUIRE((target.says("turn ") && target.says("turn ")));
    debugger.process->signal(SIGKILL);
  }
  CHECK(keeps_turning(target));
}

TEST_CASE("after an attach, a library's pointer to GPU memory is not read as zeros", "[remote][attach]") {
  const auto library = host_program("tests/data/programs/reserving_library.cpp", {"-g", "-shared", "-fPIC"});
  RunningProgram target({"env", "LD_PRELOAD=" + library.string(), parrot(), "spin"});
  REQUIRE(target.says("turn 1"));
  const auto result = run_warpsight({"attach", "--batch", "-ex", "restore /dev/null binary weights", target.pid()});
  CHECK_THAT(result.errors, ContainsSubstring("can't write GPU memory"));
}

TEST_CASE("explain --pid leaves a process with no kernel running", "[remote][attach]") {
  RunningProgram target({parrot(), "spin"});
  REQUIRE(target.says("turn 1"));
  const auto report =
      nlohmann::json::parse(run_warpsight({"explain", "--json", "--pid", target.pid()}).output)["reports"][0];
  CHECK(report["kind"] == "idle");
  CHECK(report["source"] == "process " + target.pid());
  CHECK(keeps_turning(target));
}

TEST_CASE("a refused attach says why", "[remote][attach]") {
  CHECK_THAT(run_warpsight({"attach", "python"}).errors, ContainsSubstring("not a process number"));
  const auto missing = run_warpsight({"explain", "--pid", "2000000000"});
  CHECK(missing.status.code == 2);
  CHECK_THAT(missing.errors, ContainsSubstring("no process 2000000000"));
}

TEST_CASE("a refusal by the kernel names its rule", "[remote][attach]") {
  if (geteuid() != 0 || !local_machine()->find_tool("setpriv")) SKIP("needs root and setpriv, to have two users");
  RunningProgram target(
      {"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "sh", "-c", "echo ready; exec sleep 100"});
  REQUIRE(target.says("ready"));
  const auto refused = run_warpsight(
      {"attach", "--batch", "--via", "setpriv --bounding-set=-sys_ptrace --inh-caps=-sys_ptrace", target.pid()});
  CHECK(refused.status.code == 2);
  CHECK_THAT(refused.errors, ContainsSubstring("runs as user 65534") && ContainsSubstring("CAP_SYS_PTRACE"));
}

TEST_CASE("--target debugs a program under cuda-gdbserver", "[remote][attach]") {
  const auto address = loopback_address();
  RunningProgram server({local_machine()->require_tool("cuda-gdbserver"), address, parrot(), "word"});
  REQUIRE(server.says("Listening"));
  const auto result = run_warpsight({"--target", address, "--batch", "-ex", "break main", "-ex", "continue", "-ex",
                                     "print count", "-ex", "continue", parrot()});
  INFO(result.errors);
  CHECK(result.status.success());
  CHECK_THAT(result.output, ContainsSubstring("= 2"));
  CHECK(server.says("[word]"));
}

TEST_CASE("--target reports a server that it can't use", "[remote][attach]") {
  CHECK_THAT(run_warpsight({"--batch", "--target", "|true:1"}).errors, ContainsSubstring("HOST:PORT"));
  // The version is a string in the server's greeting, so a copy with another stands for another release.
  auto program = read_file(local_machine()->require_tool("cuda-gdbserver"));
  const std::string greeting = "CUDAVersion=%d.%d.%d";
  const auto place = program.find(greeting);
  if (place == std::string::npos) SKIP("this cuda-gdbserver words its greeting differently");
  const TemporaryFolder folder;
  write_file_atomically(folder / "server", program.replace(place, greeting.size(), "CUDAVersion=11.4.120"));
  permissions(folder / "server", std::filesystem::perms::owner_all);
  const auto address = loopback_address();
  const auto libraries = Path(local_machine()->require_tool("cuda-gdbserver")).parent_path() / "../lib";
  RunningProgram server({"env", "LD_LIBRARY_PATH=" + libraries.string(), folder / "server", address, parrot()});
  REQUIRE(server.says("Listening"));
  const auto result = run_warpsight({"--batch", "--target", address, parrot()});
  CHECK(result.status.code == 2);
  CHECK_THAT(result.errors, ContainsSubstring("11.4.120") && ContainsSubstring("--cuda-gdb PATH"));
}

TEST_CASE("hung kernels are listed and explained, and left running", "[remote][attach][gpu]") {
  REQUIRE_GPU();
  const bool pipeline = GENERATE(false, true);
  RunningProgram target(
      {cuda_program(pipeline ? "examples/pipeline.cu" : "examples/faults.cu", Build::optimised), "hang"});
  REQUIRE(eventually([&] { return contains(run_warpsight({"attach"}).output, target.pid() + " "); }));
  sleep_for(std::chrono::seconds(2));

  RunningProgram crashing(warpsight_with(pipeline ? "env" : "", {"attach", target.pid()}));
  REQUIRE(crashing.says("Hang"));
  crashing.process->signal(SIGKILL);
  REQUIRE(runs_free(target));

  const auto result = run_warpsight(with_route(pipeline ? "" : "env", {"explain", "--json", "--pid", target.pid()}));
  INFO(result.output << result.errors);
  REQUIRE(result.status.success());
  const auto report = nlohmann::json::parse(result.output)["reports"][0];
  CHECK(report["kind"] == "hang");
  CHECK(report["groups"].size() >= 2);
  CHECK(runs_free(target));
}

TEST_CASE("--target reaches a breakpoint in a kernel", "[remote][attach][gpu]") {
  REQUIRE_GPU();
  const std::string program = cuda_program("examples/faults.cu", Build::debug);
  const auto address = loopback_address();
  RunningProgram server({local_machine()->require_tool("cuda-gdbserver"), address, program, "trap"});
  REQUIRE(server.says("Listening"));
  const auto result = run_warpsight(
      {"--target", address, "--batch", "-ex", "break faults.cu:19", "-ex", "continue", "-ex", "print tid", program});
  INFO(result.output << result.errors);
  CHECK(result.status.success());
  CHECK_THAT(result.output, ContainsSubstring("= 15"));
}

}  // namespace warpsight::testing
