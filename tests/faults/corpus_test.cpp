// Light and whole dumps of tests/corpus from an H100, each beside its program's own account of the bad accesses.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/diagnosis/faults/fault.hpp"
#include "debugger/dump/dump.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight {
namespace {

// What these need is in global memory alone, or has been overwritten there.
const std::set<std::string> beyond_the_evidence{
    "after_printf_O",        "column_walk_G",         "column_walk_O",     "cross_entropy_O",  "divergent_arms_O",
    "early_exit_G",          "early_exit_O",          "freed_one_G",       "freed_one_O",      "grid_stride_write_G",
    "grid_stride_write_O",   "hash_lookup_O",         "index_rewritten_O", "managed_store_G",  "masked_decoys_G",
    "not_canonical_G",       "pinned_store_G",        "sentinel_index_G",  "sentinel_index_O", "shared_histogram_O",
    "several_lanes_G",       "several_lanes_O",       "cooperative_O",     "spent_indexes_G",  "spent_indexes_O",
    "spent_indexes_G.whole", "spent_indexes_O.whole", "sparse_product_O"};

// "0,0,0 5,4,0" and its addresses, for each guilty thread.
using Guilty = std::map<std::string, std::set<Address>>;

Guilty guilty_in(const std::string& account) {
  Guilty guilty;
  for (const auto line : split_lines(account)) {
    const auto words = split(line, ' ');
    if (words.size() != 4 || words[0] != "guilty") continue;
    auto& addresses = guilty[fmt::format("({}) ({})", words[1], words[2])];
    if (const auto address = parse_unsigned(words[3])) addresses.insert(*address);
  }
  return guilty;
}

bool leads_with_marked_line(const Report& report, const std::string& name) {
  const auto frame = std::ranges::find_if(report.frames, [](const Frame& it) { return it.file.ends_with(".cu"); });
  if (frame == report.frames.end()) return false;
  const auto source = read_file(testing::project_file("tests/corpus") / base_name(frame->file));
  return split_lines(source).at(*frame->line - 1).ends_with("// fault: " + name);
}

Path corpus_folder() {
  Path folder = testing::scratch_folder() / "corpus";
  if (create_directories(folder))
    REQUIRE(run_process({{"tar", "-xJf", testing::project_file("tests/data/corpus.tar.xz"), "-C", folder}})
                .status.success());
  return folder;
}

// Those of the reported warp.
LaneMask guilty_lanes(const Guilty& guilty, Snapshot& dump, const Culprit& culprit) {
  const auto& warp = *dump.warp_at(culprit.warp.value());
  LaneMask lanes;
  for (const auto lane : LaneMask::all().lanes()) {
    if (guilty.contains(to_string(warp.block) + " " + to_string(thread_of(warp, lane, *dump.grid_of(warp)))))
      lanes.add(lane);
  }
  return lanes;
}

TEST_CASE("no report on the corpus is wrong, and all that can be are exact", "[faults]") {
  sass::Disassembler disassembler(local_machine());
  std::set<std::string> open;
  std::map<std::string, std::size_t> counts;
  for (const auto& entry : std::filesystem::directory_iterator(corpus_folder())) {
    if (entry.path().extension() != ".core") continue;
    const std::string name = entry.path().stem().stem();
    const std::string kind = entry.path().stem().extension();
    CAPTURE(name, kind);
    ++counts[kind];
    const auto guilty = guilty_in(read_file(Path(entry.path()).replace_extension(".txt")));
    const auto dump = open_dump(entry.path());
    const auto report = diagnose_fault(*dump, disassembler);
    REQUIRE(report);
    CHECK(leads_with_marked_line(*report, name.substr(0, name.size() - 2)));
    CHECK(std::ranges::none_of(report->missing, [](const std::string& it) { return contains(it, "fit no path"); }));

    const auto& culprit = *report->culprit;
    const auto lanes = guilty_lanes(guilty, *dump, culprit);
    const auto evidence = join(report->evidence, " ");
    CHECK_FALSE((contains(evidence, "comes from is lost") && contains(evidence, "The address is ")));
    CHECK_FALSE(lanes.empty());
    CHECK((lanes & ~culprit.guilty & ~culprit.candidates).empty());
    bool is_exact = culprit.guilty == lanes;
    for (const auto& [where, address] : culprit.threads) {
      const auto truth = guilty.find(to_string(where.block) + " " + to_string(where.thread));
      REQUIRE(truth != guilty.end());
      is_exact &= truth->second.empty() || address;
      if (!truth->second.empty() && address) CHECK(truth->second.contains(*address));
    }
    if (!is_exact) open.insert(kind == ".light" ? name : name + kind);
  }
  CHECK(counts[".light"] > 150);
  CHECK(counts[".whole"] > 5);
  CHECK(open == beyond_the_evidence);
}

Report corpus_report(const std::string& name) {
  sass::Disassembler disassembler(local_machine());
  return diagnose_fault(*open_dump(corpus_folder() / (name + ".core")), disassembler).value();
}

TEST_CASE("a global pointer that runs into the shared window is still a global pointer", "[faults]") {
  const auto report = corpus_report("into_shared_window_G.light");
  CHECK(report.access->space == MemorySpace::global);
  CHECK(contains(join(report.evidence, " "), "past it"));
  CHECK_FALSE(contains(report.culprit->reason + join(report.evidence, " ") + join(report.next_steps, " "), "shared"));
}

TEST_CASE("the advice for a null pointer is about its allocation, not about an index", "[faults]") {
  for (const auto* const name : {"null_parameter_O.light", "null_in_table_O.light"})
    CHECK(join(corpus_report(name).next_steps, " ").ends_with("its allocation did not fail."));
}

TEST_CASE("a cooperative launch's size is the kernel's own, or unknown", "[faults]") {
  CHECK_FALSE(corpus_report("cooperative_O.light").grid->blocks_known);
  const auto grid = corpus_report("cooperative_O.whole").grid.value();
  CHECK((grid.blocks_known && grid.blocks == Extent{7, 1, 1}));
}

}  // namespace
}  // namespace warpsight
