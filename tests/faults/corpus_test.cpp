// Light dumps of tests/corpus from an H100, each beside its program's own account of the bad accesses.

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

// What these need is in global memory alone.
const std::set<std::string> beyond_a_light_dump{
    "after_printf_O",      "column_walk_G",  "column_walk_O",     "cross_entropy_O",  "divergent_arms_O",
    "early_exit_G",        "early_exit_O",   "freed_one_G",       "freed_one_O",      "grid_stride_write_G",
    "grid_stride_write_O", "hash_lookup_O",  "index_rewritten_O", "managed_store_G",  "masked_decoys_G",
    "not_canonical_G",     "pinned_store_G", "sentinel_index_G",  "sentinel_index_O", "shared_histogram_O",
    "sparse_product_O"};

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

TEST_CASE("no report on the corpus is wrong, and all that can be are exact", "[faults]") {
  const TemporaryFolder folder;
  REQUIRE(run_process({{"tar", "-xJf", testing::project_file("tests/data/corpus.tar.xz"), "-C", folder.path()}})
              .status.success());
  sass::Disassembler disassembler(local_machine());
  std::set<std::string> open;
  std::size_t count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    if (entry.path().extension() != ".core") continue;
    const std::string name = entry.path().stem().stem();
    CAPTURE(name);
    ++count;
    const auto guilty = guilty_in(read_file(Path(entry.path()).replace_extension(".txt")));
    const auto report = diagnose_fault(*open_dump(entry.path()), disassembler);
    REQUIRE(report);
    CHECK(leads_with_marked_line(*report, name.substr(0, name.size() - 2)));
    CHECK(std::ranges::none_of(report->missing, [](const std::string& it) { return contains(it, "fit no path"); }));
    if (report->culprit->threads.empty()) open.insert(name);
    for (const auto& [where, address] : report->culprit->threads) {
      const auto truth = guilty.find(to_string(where.block) + " " + to_string(where.thread));
      REQUIRE(truth != guilty.end());
      if (!truth->second.empty() && !address) open.insert(name);
      if (!truth->second.empty() && address) CHECK(truth->second.contains(*address));
    }
  }
  CHECK(count > 150);
  CHECK(open == beyond_a_light_dump);
}

}  // namespace
}  // namespace warpsight
