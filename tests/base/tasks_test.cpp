#include "base/tasks.hpp"

#include <catch2/catch_test_macros.hpp>
#include <csignal>

#include "base/error.hpp"
#include "base/process.hpp"

using namespace warpsight;
using namespace std::chrono_literals;

TEST_CASE("tasks interleave at their waits", "[base]") {
  std::string order;
  const Future<int> answer;
  Tasks tasks;
  const auto doubled = tasks.spawn([&] {
    order += 'a';
    const int value = answer.get();
    order += 'c';
    return value * 2;
  });
  order += 'b';
  answer.set(21);
  CHECK(doubled.get() == 42);
  CHECK(order == "abc");
}

TEST_CASE("a task's failure reaches whoever waits for it", "[base]") {
  Tasks tasks;
  CHECK_THROWS_AS(tasks.spawn([] { fail("no"); }).get(), Error);
}

TEST_CASE("tasks that wait inside handlers keep their own exceptions", "[base]") {
  Tasks tasks;
  const auto rethrowing = [&](const char* message, Duration delay) {
    return tasks.spawn([=] {
      try {
        try {
          throw Error(message);
        } catch (const Error&) {
          sleep_for(delay);
          throw;
        }
      } catch (const Error& error) {
        return std::string(error.what());
      }
    });
  };
  const auto first = rethrowing("first", 1ms);
  const auto second = rethrowing("second", 5ms);
  CHECK(first.get() == "first");
  CHECK(second.get() == "second");
}

TEST_CASE("destroying a group unwinds its waiting tasks", "[base]") {
  const auto resource = std::make_shared<int>();
  Future<> abandoned;
  {
    Tasks tasks;
    abandoned = tasks.spawn([&] {
      const std::vector held{resource};
      sleep_for(1h);
    });
    CHECK(resource.use_count() == 2);
  }
  CHECK(resource.use_count() == 1);
  CHECK_THROWS_AS(abandoned.get(), Error);
}

TEST_CASE("a process gets its input and gives both outputs and its status", "[base]") {
  const std::string input(1 << 20, 'x');
  const auto result =
      run_process({.arguments = {"sh", "-c", "cat; echo $WORD >&2; exit 3"}, .environment = {{"WORD", "é"}}}, input);
  CHECK(result.output == input);
  CHECK(result.errors == "é\n");
  CHECK(result.status.code == 3);
  CHECK(run_process({.arguments = {"sh", "-c", "kill -SEGV $$"}}).status.signal == SIGSEGV);
}

TEST_CASE("a missing or slow program is a failure", "[base]") {
  CHECK_THROWS_AS(run_process({.arguments = {"/no/such/program"}}), Error);
  CHECK_THROWS_AS(run_process({.arguments = {"sleep", "60"}}, {}, 20ms), Error);
}
