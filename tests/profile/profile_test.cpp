#include "debugger/profile/profile.hpp"

#include <regex>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "debugger/profile/host_counts.hpp"
#include "tests/support/fixtures.hpp"

using namespace warpsight;
using namespace warpsight::testing;
using Catch::Approx;
using Catch::Matchers::ContainsSubstring;

namespace {

std::string recorded_table(const std::string& name) { return read_file(project_file("tests/data/ncu") / name); }

Path strides_program() { return cuda_program("examples/strides.cu", Build::optimised); }

// ncu needs a GPU, so this one prints what a real one once did.
std::shared_ptr<Machine> machine_whose_ncu_prints(const std::string& text) {
  write_file_atomically(scratch_folder() / "ncu.txt", text);
  const auto script = scratch_folder() / "ncu";
  write_file_atomically(script, "#!/bin/sh\ncat \"$0.txt\"\n");
  permissions(script, std::filesystem::perms::owner_all);
  auto machine = local_machine();
  machine->choose_tool("ncu", script);
  return machine;
}

nlohmann::json named_in(const nlohmann::json& list, std::string_view start) {
  for (const auto& each : list) {
    if (each["name"].get<std::string>().starts_with(start)) return each;
  }
  FAIL("nothing is named " << start);
  return {};
}

}  // namespace

TEST_CASE("ncu's numbers are read in any locale", "[profile]") {
  for (const auto* bytes :
       {"8,391,424", "8.391.424", "8 391 424", "8\u202f391\u202f424", "8'391'424", "83,91,424", "8391424"}) {
    CHECK(parse_localised_number(bytes) == 8391424);
  }
  for (const auto* ratio : {"1,234.56", "1.234,56", "1 234,56", "1234.56", "1234,56"}) {
    CHECK(parse_localised_number(ratio) == 1234.56);
  }
  CHECK(parse_localised_number("6,688") == 6688);
  CHECK(parse_localised_number("6.688") == 6688);
  CHECK(parse_localised_number("6,688", ',') == 6.688);
  CHECK(parse_localised_number("0,740") == 0.74);
  for (const auto* other : {"n/a", "", "nan", "inf", "(256, 1, 1)"}) CHECK(!parse_localised_number(other));

  auto german = recorded_table("saxpy.csv");
  for (const auto& [from, to] :
       {std::pair{"8,391,424", "8.391.424"}, {"33.33", "33,33"}, {"37.08", "37,08"}, {"0.74", "0,74"}}) {
    german.replace(german.find(from), std::string_view(from).size(), to);
  }
  for (const auto& text : {recorded_table("saxpy.csv"), german}) {
    const auto kernel = profile_from_csv(text, {}).kernels.at(0);
    CHECK(kernel.name == "saxpy(int, float, const float *, float *)");
    CHECK(kernel.value(metric::dram_read) == 8391424);
    CHECK(kernel.value(metric::l1_hit_rate) == 33.33);
    CHECK(kernel.value(metric::ipc) == 0.74);
    CHECK(!kernel.value(metric::time));
  }
}

TEST_CASE("ncu's raw page and scaled units are read", "[profile]") {
  const auto kernel = profile_from_csv(recorded_table("saxpy_raw.csv"), {}).kernels.at(0);
  CHECK(kernel.value(metric::time) == 6688);
  CHECK(kernel.value(metric::dram_read) == 8391680);
  auto scaled = recorded_table("saxpy.csv");
  scaled.replace(scaled.find(R"("byte","8,391,424")"), 18, R"("Mbyte","8.39")");
  CHECK(profile_from_csv(scaled, {}).kernels.at(0).value(metric::dram_read).value() == Approx(8.39e6));
}

TEST_CASE("a kernel's launches are added up", "[profile]") {
  const auto profile = profile_from_csv(recorded_table("strides.csv"), {});
  REQUIRE(profile.kernels.size() == 2);
  const auto& strided = profile.kernels[0];
  CHECK(strided.launches == 3);
  CHECK(strided.value(metric::time) == 46560 + 46016 + 44544);
  CHECK(strided.value(metric::l1_hits) == 202855 + 210224 + 200796);
  CHECK(strided.value(metric::l1_hit_rate).value() == Approx(6.49).margin(0.005));
  CHECK(strided.sectors_per_request() == 32);
  CHECK(profile.kernels[1].sectors_per_request() == 4);

  const auto file = project_file("tests/data/ncu/strides.csv");
  CHECK_THAT(run_warpsight({"profile", "--from", file}).output,
             ContainsSubstring("strided is not coalesced") && !ContainsSubstring("coalesced is not"));
  CHECK_THAT(run_warpsight({"profile", "--from", file, "-k", "coal", "--metrics", "gld_transactions"}).output,
             ContainsSubstring("786,432") && !ContainsSubstring("strided"));
}

TEST_CASE("a hit rate agrees with the counts beside it", "[profile]") {
  const auto result = run_warpsight({"profile", "--json", "--from", project_file("tests/data/ncu/strides.csv")});
  const auto l2 = named_in(nlohmann::json::parse(result.output)["kernels"], "strided")["l2"];
  const auto hits = l2["hits"].get<double>();
  CHECK(l2["hit_percent"].get<double>() == Approx(100 * hits / (hits + l2["misses"].get<double>())));
  CHECK(l2["hit_percent"].get<double>() == Approx(86.8).margin(0.1));
}

TEST_CASE("DRAM traffic is measured under the name that the GPU has", "[profile][versions]") {
  const std::regex pattern(metric_for_any_gpu(metric::dram_read).substr(std::string_view("regex:").size()));
  CHECK(std::regex_search("dram__bytes_read.sum", pattern));
  CHECK(std::regex_search("dram__bytes_op_read.sum", pattern));
  CHECK(metric_for_any_gpu(metric::time) == metric::time);
  auto table = recorded_table("saxpy.csv");
  table.replace(table.find("dram__bytes_read"), 16, "dram__bytes_op_read");
  CHECK(profile_from_csv(table, {}).kernels.at(0).value(metric::dram_read) == 8391424);
}

TEST_CASE("nvprof's names stand for ncu's", "[profile]") {
  const auto asked = resolve_metrics({"ipc, dram__bytes.sum", "ipc"});
  REQUIRE(asked.size() == 2);
  CHECK(asked[0].ncu == metric::ipc);
  CHECK(asked[1].ncu == "dram__bytes.sum");
  CHECK(resolve_metrics({"all"}).size() > 40);
  CHECK_THROWS_WITH(resolve_metrics({"achieved_ocupancy"}), ContainsSubstring("Did you mean achieved_occupancy?"));
}

TEST_CASE("the command's output is told from ncu's", "[profile]") {
  std::string output;
  const ProfiledCommand command{{"true"}, {[&](std::string_view bytes) { output += bytes; }}};
  const auto profile = profile_gpu(*machine_whose_ncu_prints("no newline" + recorded_table("saxpy.csv")), command, {});
  CHECK(output == "no newlinelaunching\nlaunch: cudaSuccess, run: cudaSuccess\n");
  CHECK(profile.kernels.size() == 1);
}

TEST_CASE("profile gives the cause and the cure", "[profile]") {
  const auto closed = machine_whose_ncu_prints(
      "==ERROR== ERR_NVGPUCTRPERM - The user does not have permission to access NVIDIA GPU Performance Counters on the "
      "target device 0.\n");
  CHECK_THROWS_WITH(profile_gpu(*closed, {{"true"}}, {}), ContainsSubstring("NVreg_RestrictProfilingToAdminUsers=0"));
  CHECK_THROWS_WITH(profile_gpu(*closed, {{"./no-such-program"}}, {}), ContainsSubstring("no such program"));
  CHECK(run_warpsight({"profile"}).status.code == 2);
  CHECK(run_warpsight({"profile", "--from", project_file("examples/strides.cu")}).status.code == 2);
}

TEST_CASE("a strided walk misses the CPU's cache more than a linear one", "[profile]") {
  const auto result = run_warpsight({"profile", "--host", "--json", "--", strides_program(), "cpu"});
  INFO(result.errors);
  REQUIRE(result.status.success());
  CHECK_THAT(result.errors, ContainsSubstring("sums: 1048576 1048576"));
  const auto document = nlohmann::json::parse(result.output);
  const auto strided = named_in(document["functions"], "strided_walk")["l1"]["misses"].get<double>();
  if (document["source"] == "cachegrind") {
    CHECK(strided > 10 * named_in(document["functions"], "linear_walk")["l1"]["misses"].get<double>());
  }
  CHECK(document["functions"][0]["l1"]["misses"] == strided);
}

TEST_CASE("perf's samples are added up by function", "[profile]") {
  // Every kernel has these events, where few virtual machines have the caches'.
  std::string refusal;
  const auto profile = profile_with_perf(*local_machine(), {{strides_program(), "cpu"}},
                                         {"task-clock", "cpu-clock", "no-such-event", "nor-this"}, refusal);
  if (!profile) SKIP(refusal);
  const auto walk =
      std::ranges::find_if(profile->functions, [](auto& each) { return contains(each.name, "strided_walk"); });
  REQUIRE(walk != profile->functions.end());
  CHECK(walk->first_level.misses > 0U);
  CHECK(!walk->last_level.misses);
}

TEST_CASE("profile tells a coalesced kernel from a strided one", "[profile][gpu]") {
  REQUIRE_GPU();
  const auto result = run_warpsight({"profile", "--json", "--", strides_program()});
  INFO(result.errors);
  REQUIRE(result.status.success());
  const auto kernels = nlohmann::json::parse(result.output)["kernels"];
  CHECK(named_in(kernels, "coalesced")["sectors_per_request"] == 4);
  CHECK(named_in(kernels, "strided")["sectors_per_request"] == 32);
  CHECK(named_in(kernels, "strided")["launches"] == 3);
  CHECK(named_in(kernels, "strided")["dram_read_bytes"] > 0);
}
