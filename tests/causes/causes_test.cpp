// Dumps of tests/data/causes from an H100, each beside its program's own account of what is wrong.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <map>
#include <set>

#include "base/text.hpp"
#include "debugger/diagnosis/diagnose.hpp"
#include "debugger/dump/dump.hpp"
#include "debugger/sass/disassembler.hpp"
#include "tests/support/debugging.hpp"
#include "ui_tty/views/report_view.hpp"

namespace warpsight {
namespace {

using Catch::Matchers::ContainsSubstring;

const Path& cause_dumps() {
  static const Path folder = [] {
    const auto path = testing::scratch_folder() / "causes";
    create_directory(path);
    REQUIRE(run_process({{"tar", "-xJf", testing::project_file("tests/data/causes/dumps.tar.xz"), "-C", path}})
                .status.success());
    return path;
  }();
  return folder;
}

Report report_on_case(const std::string& name) {
  static sass::Disassembler disassembler(local_machine());
  Sources sources(local_machine(), {});
  sources.add_folder(testing::project_file("tests/data/causes"));
  return diagnose(*open_dump(cause_dumps() / (name + ".core")), disassembler, sources);
}

std::string text_on_case(const std::string& name) {
  std::string text;
  for (const auto& line : report_text(report_on_case(name), 400)) text += plain_text(line) + '\n';
  return text;
}

// By their first words.
std::map<std::string, std::string> account_of(const std::string& name) {
  std::map<std::string, std::string> facts;
  const auto text = read_file(cause_dumps() / (name + ".txt"));
  for (auto line : split_lines(text)) {
    const std::string word(take_word(line));
    facts[word] = line;
  }
  return facts;
}

template <class T>
std::string account_list(const std::vector<T>& values) {
  return values.empty() ? "-" : fmt::format("{}", fmt::join(values, ","));
}

// Gives whether all that the account has is in the report.
bool check_against_account(const Report& report, std::map<std::string, std::string> account) {
  bool is_whole = report.causes.empty() == account["cause"].empty();
  for (const auto& cause : report.causes) CHECK(name_of(cause.id) == account["cause"]);
  if (!account["index"].empty()) {
    const auto index = report.index.value_or(BadIndex{});
    const auto truth = split(account["index"], ' ');
    if (index.value) CHECK(std::to_string(*index.value) == truth[0]);
    if (index.loaded_from) CHECK(*index.loaded_from == parse_unsigned(truth[1]));
    if (index.limit) CHECK(std::to_string(*index.limit) == account["limit"]);
    is_whole &= index.value && index.loaded_from && index.limit.has_value() != account["limit"].empty();
  }
  if (!account["guilty"].empty()) {
    const auto truth = split(account["guilty"], ' ');
    REQUIRE(!report.culprit->threads.empty());
    const auto& place = report.culprit->threads[0].place;
    CHECK(to_string(place.block) + to_string(place.thread) == fmt::format("({})({})", truth[0], truth[1]));
  }
  if (!account["copy"].empty()) {
    const auto& [map, address, offset, coordinates] = report.tensor_copy.value();
    if (map) {
      CHECK(account["copy"].starts_with(fmt::format("{:#x} {} {} {} {} ", map->base, map->element_bytes,
                                                    account_list(map->sizes), account_list(map->strides),
                                                    account_list(map->box))));
    }
    if (coordinates) CHECK(account["copy"].ends_with(" " + account_list(*coordinates)));
    is_whole &= map && coordinates;
  }
  return is_whole;
}

TEST_CASE("no report states a false cause, index or tensor copy", "[causes]") {
  // What these lack is in global memory alone, or in registers that were overwritten.
  const std::set<std::string> incomplete{
      "assert_label_G",       "assert_label_O",     "assert_long_label_O",         "assert_negative_label_O",
      "constant_map_freed_O", "global_map_freed_O", "global_map_odd_coordinate_O", "index_double_O",
      "index_two_floats_O",   "narrowed_offset_O",  "wrapped_product_G",           "v_assert_in_a_loop_O",
      "load_freed_G"};
  std::set<std::string> found;
  std::size_t count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(cause_dumps())) {
    if (entry.path().extension() != ".core") continue;
    const std::string name = entry.path().stem();
    CAPTURE(name);
    ++count;
    const auto report = report_on_case(name);
    if (!check_against_account(report, account_of(name))) found.insert(name);
    const auto lines = report_text(report);
    CHECK(lines.size() <= 30);
    for (const auto& line : lines) CHECK(plain_text(line).size() <= widest_report_line);
  }
  CHECK(count > 90);
  CHECK(found == incomplete);
}

TEST_CASE("a cause is put in the user's terms, and replaces the general advice", "[causes]") {
  const auto wrapped = text_on_case("wrapped_product_O");
  CHECK_THAT(wrapped, ContainsSubstring("270,000 * 8,192 is 2,211,840,000") &&
                          ContainsSubstring("element 1 of parameter 2 `rows`"));
  CHECK_THAT(wrapped, ContainsSubstring("in 64 bits") && !ContainsSubstring("Check the index"));
  CHECK_THAT(text_on_case("index_one_float_O"), ContainsSubstring("the float 1.0"));
  CHECK_THAT(text_on_case("host_stack_O"), ContainsSubstring("offset 16 of parameter 1 `scaling` is a host pointer"));
  CHECK_THAT(text_on_case("misaligned_view_O"),
             ContainsSubstring("Parameter 2 `in` is itself 8 bytes off a 16-byte boundary"));
  CHECK_THAT(text_on_case("assert_equal_O"), ContainsSubstring("`rows` is 64 and parameter 2 `columns` is 48"));
  CHECK_THAT(text_on_case("assert_long_label_O_whole"),
             ContainsSubstring("The index 12 was loaded from element 37 of parameter 2 `labels`"));
  CHECK_THAT(text_on_case("load_odd_coordinate_O"), ContainsSubstring("The innermost coordinate, 33, makes 132 bytes"));
  CHECK_THAT(text_on_case("load_wide_stride_O"), ContainsSubstring("The row stride is 256 MiB, for 2 KiB of data"));
  CHECK_THAT(text_on_case("load_freed_O"), ContainsSubstring("the tensor was freed"));
  // A dump leaves out memory that cuMemMap mapped, which is no proof that it was freed.
  CHECK_THAT(text_on_case("load_past_the_end_O_whole"), !ContainsSubstring("the tensor was freed"));
}

TEST_CASE("an address is given as its base and its stride", "[causes]") {
  const auto report = report_on_case("index_per_block_O");
  const auto parts = report.address_parts.value();
  CHECK(parts.parameter_offset == 0U);
  CHECK(parts.stride == 512U);
  CHECK(parts.base + 512 * report.index.value().value.value() == report.culprit->threads.at(0).address);
}

TEST_CASE("a dump that ends before its section table is read as far as it goes", "[causes]") {
  const auto whole = read_file(cause_dumps() / "hang_holder_locks_again_O.core");
  const auto all = open_dump(cause_dumps() / "hang_holder_locks_again_O.core");
  const TemporaryFolder folder;
  write_file_atomically(folder / "cut.core", whole.substr(0, whole.size() * 3 / 4));
  CHECK_THROWS_WITH(open_dump(folder / "cut.core"), ContainsSubstring("truncated"));
  const auto part = open_dump(folder / "cut.core", IfTruncated::recover);
  REQUIRE(part->is_partial());
  REQUIRE(!part->warps().empty());
  CHECK(part->warps().size() < all->warps().size());
  for (const auto& warp : part->warps()) {
    const auto same = std::ranges::find_if(
        all->warps(), [&](const Warp& it) { return it.block == warp.block && it.rank == warp.rank; });
    REQUIRE(same != all->warps().end());
    CHECK(part->registers(warp).general == all->registers(*same).general);
    CHECK(part->lane_pcs({&warp, 1}) == all->lane_pcs({&*same, 1}));
  }
  const auto explained = testing::run_warpsight({"explain", folder / "cut.core"});
  CHECK_THAT(explained.output, ContainsSubstring("wait for a lock") && ContainsSubstring("The dump is truncated"));
  CHECK_THAT(explained.output, !ContainsSubstring("have finished") && !ContainsSubstring("Look around"));
}

TEST_CASE("memory decodes a tensor map and an mbarrier in any build", "[causes]") {
  testing::Debugging debugging(cause_dumps() / "hang_short_copy_O.core");
  const auto map = debugging.run("memory param tensormap 112");
  CHECK_THAT(map,
             ContainsSubstring("float32[256, 512]") && ContainsSubstring("{32, 4}") && ContainsSubstring("{2048}"));
  CHECK_THAT(debugging.run("memory shared mbarrier 0x2400"), ContainsSubstring("512"));
  CHECK_THAT(debugging.refusal("memory param tensormap 8"), ContainsSubstring("no tensor map"));
  CHECK_THAT(debugging.refusal("memory shared mbarrier[0] 0x2400"), ContainsSubstring("count"));
}

TEST_CASE("print and memory decode a tensor map and an mbarrier by their types", "[causes]") {
  testing::Debugging debugging(cause_dumps() / "structures_G.core");
  CHECK_THAT(debugging.run("print map"),
             ContainsSubstring("type = float32, sizes = {512, 256}, strides = {2048}, box = {32, 8}"));
  CHECK_THAT(debugging.run("memory &map"), ContainsSubstring("float32[256, 512]"));
  CHECK_THAT(debugging.run("print full[0]"),
             ContainsSubstring("{phase = 0, expected = 3, pending = 2, pending_bytes = 0}"));
  CHECK_THAT(debugging.run("print barrier"), ContainsSubstring("expected = 7"));
  CHECK_THAT(debugging.run("print/x full[0]"), !ContainsSubstring("phase"));
  CHECK(split_lines(trim(debugging.run("memory full"))).size() == 3);
}

}  // namespace
}  // namespace warpsight
