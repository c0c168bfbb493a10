// Each test has a real file system that is too small: a tmpfs in a namespace of its own.

#include <fmt/format.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/text.hpp"
#include "tests/support/debugging.hpp"

using namespace warpsight;
using namespace warpsight::testing;
using Catch::Matchers::ContainsSubstring;

namespace {

class SmallDisk {
 public:
  // Runs a script on an empty disk. `warpsight` is the built program, and `fill KIB` leaves that much room.
  SmallDisk(int kibibytes, const std::string& script) {
    const auto mount = fmt::format("mount -t tmpfs -o size={}k tmpfs disk && cd disk", kibibytes);
    create_directory(folder_ / "disk");
    if (!run("command -v unshare && unshare -rm sh -c " + shell_quote(mount)).status.success())
      SKIP("needs user namespaces");
    const auto whole = fmt::format(
        "{}; warpsight() {{ {} \"$@\"; }}\n"
        "fill() {{ cat /dev/zero >filler 2>/dev/null; truncate -s -$1K filler; }}\n"
        "ulimit -c 0; exec 2>&1\n{}\nstatus=$?; rm -f filler; cp -a . ../kept; exit $status",
        mount, shell_quote(warpsight_program().string()), script);
    const auto result = run("exec unshare -rm sh -c " + shell_quote(whole));
    said = result.output;
    code = result.status.code;
  }

  Path operator/(const Path& name) const { return folder_ / "kept" / name; }

  std::string names() const {
    std::vector<std::string> found;
    for (const auto& entry : std::filesystem::directory_iterator(folder_ / "kept"))
      found.push_back(entry.path().filename());
    std::ranges::sort(found);
    return join(found, " ");
  }

  std::string said;
  int code = 0;

 private:
  ProcessResult run(const std::string& script) const {
    return run_process({{"sh", "-c", script}, {}, folder_.path()}, {}, std::chrono::minutes(3));
  }

  TemporaryFolder folder_;
};

std::string quoted_path(const Path& path) { return shell_quote(path.string()); }

}  // namespace

TEST_CASE("a disk that fills during a recording costs neither the session nor an earlier recording", "[abuse]") {
  const auto earlier = project_file("examples/trap.recording");
  const auto is_earlier = [&](const Path& file) { return read_file(file) == read_file(earlier); };
  const auto record_with_room = [&](int kibibytes) {
    return fmt::format(
        "cp {} a.rec; fill {}; warpsight --record a.rec --batch -ex 'break main' -ex run -ex 'print 6 * 7' "
        "-ex 'x/60000xb (long)&printf - 100000' -ex 'print 7 * 8' {} >../all; (s=$?; grep -v ^0x ../all; exit $s)",
        quoted_path(earlier), kibibytes, quoted_path(counter_program()));
  };
  SECTION("from the start") {
    const SmallDisk disk(256, record_with_room(0));
    CHECK(disk.said == "Can't write a.rec: No space left on device\n");
    CHECK(disk.names() == "a.rec");
    CHECK(is_earlier(disk / "a.rec"));
  }
  SECTION("after a stop") {
    const SmallDisk disk(256, record_with_room(24));
    CHECK(disk.code == 2);
    CHECK_THAT(disk.said, ContainsSubstring("No space left on device. The recording ends there") &&
                              ContainsSubstring("= 56") && ContainsSubstring("is now a.rec.earlier"));
    CHECK(is_earlier(disk / "a.rec.earlier"));
    CHECK_THAT(run_warpsight({"replay", "--batch", "-ex", "stops", disk / "a.rec"}).output,
               ContainsSubstring("print 6 * 7"));
  }
}

TEST_CASE("a job's dump that doesn't fit goes elsewhere, and the fault is still reported", "[abuse]") {
  const std::string machine = GENERATE("", "--via env");
  const SmallDisk disk(256,
                       fmt::format(R"(echo earlier | tee gpu.core >r.json; fill 0; export XDG_STATE_HOME=$PWD/../state
      warpsight run {} --dump gpu.core --report r.json -- sh -c 'cp "$0" "${{CUDA_COREDUMP_FILE%\%p}}$$"' {}
      (s=$?; cmp {} ../state/warpsight/*.core && echo rescued; exit $s))",
                                   machine, quoted_path(dump("wild_read_O")), quoted_path(dump("wild_read_O"))));
  CHECK(disk.code == 125);
  CHECK_THAT(disk.said, ContainsSubstring("Can't write gpu.core: No space left on device. It goes to") &&
                            ContainsSubstring("block (5,0,0) thread (41,0,0)") &&
                            ContainsSubstring("Can't write r.json: No space left on device\nrescued"));
  CHECK(disk.names() == "gpu.core r.json");
  CHECK(read_file(disk / "gpu.core") + read_file(disk / "r.json") == "earlier\nearlier\n");
}

TEST_CASE("a full temporary folder is named, and a full cache is only slow", "[abuse]") {
  const auto explain = "warpsight explain " + quoted_path(packed_dump("wild_read_O"));
  const SmallDisk temporary(64, "TMPDIR=$PWD " + explain);
  CHECK(temporary.code == 2);
  CHECK_THAT(temporary.said, ContainsSubstring("No space left on device. Set TMPDIR"));
  CHECK(temporary.names().empty());

  const SmallDisk cache(64, "fill 0; XDG_CACHE_HOME=$PWD " + explain);
  CHECK_THAT(cache.said, ContainsSubstring("block (5,0,0) thread (41,0,0)"));
  CHECK(is_empty(cache / "warpsight"));
}

TEST_CASE("save-scenario on a full disk leaves the earlier file", "[abuse]") {
  const SmallDisk disk(64,
                       "echo earlier >a.scenario; fill 0; warpsight --batch -ex start "
                       "-ex 'save-scenario -force a.scenario' " +
                           quoted_path(counter_program()));
  CHECK_THAT(disk.said, ContainsSubstring("Can't write a.scenario: No space left on device"));
  CHECK(disk.names() == "a.scenario");
  CHECK(read_file(disk / "a.scenario") == "earlier\n");
}

TEST_CASE("save-dump on a full disk leaves the earlier dump, and the session", "[abuse][gpu]") {
  REQUIRE_GPU();
  const std::string machine = GENERATE("", "--via env");
  const SmallDisk disk(256, fmt::format("echo earlier >gpu.core; warpsight {} --batch -ex 'run wild_read' "
                                        "-ex 'save-dump gpu.core' -ex 'save-dump ../whole.core' {}",
                                        machine, quoted_path(faults_program(Build::optimised))));
  CHECK_THAT(disk.said, ContainsSubstring("Can't write gpu.core: No space left on device") &&
                            ContainsSubstring("Saved ../whole.core"));
  CHECK(disk.names() == "gpu.core");
  CHECK(read_file(disk / "gpu.core") == "earlier\n");
}
