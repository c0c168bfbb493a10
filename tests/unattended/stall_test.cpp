#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <catch2/catch_test_macros.hpp>

#include "debugger/unattended/gpu_use.hpp"
#include "debugger/unattended/process_table.hpp"
#include "debugger/unattended/semaphore_checksum.hpp"
#include "debugger/unattended/stall_timer.hpp"
#include "tests/support/fixtures.hpp"

using namespace warpsight;
using namespace std::chrono_literals;

TEST_CASE("only a process whose heartbeat stands still is inspected", "[run]") {
  StallTimer timer(5s);
  const Clock::time_point start;
  const auto at = [&](int second) {
    return timer.update({{10, std::to_string(second)}, {11, "still"}}, start + std::chrono::seconds(second));
  };
  for (int second = 0; second < 5; ++second) CHECK(at(second).empty());
  CHECK(at(5) == std::vector{11});

  CHECK(timer.still_for(11, start + 5s) == 5s);

  // A pause of four seconds earns forty of rest.
  timer.rest(4s, start + 12s);
  CHECK(at(51).empty());
  CHECK(at(52) == std::vector{11});
}

TEST_CASE("a process with no readable heartbeat is inspected seldom", "[run]") {
  StallTimer timer(1s);
  const Clock::time_point start;
  CHECK(timer.update({{10, std::nullopt}}, start).empty());
  CHECK(timer.update({{10, std::nullopt}}, start + 59s).empty());
  CHECK(timer.update({{10, std::nullopt}}, start + 60s) == std::vector{10});
}

TEST_CASE("the checksum follows the pages that a process has mapped from the driver", "[run]") {
  constexpr std::size_t size = 64 << 10;
  const auto path = testing::scratch_folder() / "nvidiactl";
  write_file_atomically(path, std::string(size, '\0'));
  const Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  auto* const pages = static_cast<char*>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0));
  REQUIRE(pages != MAP_FAILED);
  prctl(PR_SET_PTRACER, getpid());
  const auto checksum = [] { return semaphore_checksums(*local_machine(), {getpid(), 1}).at(getpid()); };
  const auto before = checksum();
  if (!before) SKIP("processes may not read each other's memory here");
  CHECK(checksum() == before);
  pages[size - 1] = 1;
  CHECK(checksum() != before);
  munmap(pages, size);
}

TEST_CASE("a process's own GPU says whether it may be busy", "[run]") {
  const auto* const gpus = "GPU-a, 100\nGPU-b, 0\n";
  CHECK(shows_busy_gpu(gpus, "7, GPU-a\n8, GPU-b\n", 7));
  CHECK(!shows_busy_gpu(gpus, "7, GPU-a\n8, GPU-b\n", 8));
  CHECK(shows_busy_gpu(gpus, "", 8));
  CHECK(!shows_busy_gpu("GPU-b, 0\n", "", 8));
  CHECK(shows_busy_gpu("GPU-a, [N/A]\n", "", 8));
  CHECK(shows_busy_gpu("", "", 8));
}

TEST_CASE("a family is its roots and their living descendants", "[run]") {
  const auto odd = parse_process_entry("12 (a) S 1 (b) S 11 12 12 0 -1 4194304 1 0 0 0 0 0 0 0 20 0 1 0 5");
  REQUIRE(odd);
  CHECK(odd->parent == 11);
  CHECK(family_of({{10, 1}, {11, 10, true}, *odd, {13, 1}}, {10}) == std::vector{10, 12});
}
