#include "ui_tty/console/state/preferences.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace warpsight::console {
namespace {

TEST_CASE("preferences come back as they were saved, for their owner only", "[console]") {
  Preferences saved{.watches = {{"ratio"}, {"a[\"中\"]", 'x'}},
                    .memory = {"tile", MemorySpace::shared, parse_number_format("half"), 8},
                    .breakpoints = {{"break faults.cu:90 if tid == 3", false}}};
  saved.arrangement.activate(PaneId::gpu);
  saved.arrangement.extra_rows = -2;
  save_preferences("/programs/saved", saved);
  CHECK(load_preferences("/programs/saved") == saved);
  CHECK(load_preferences("/other/saved") == Preferences{});
  using std::filesystem::perms;
  CHECK(status(preferences_file("/programs/saved")).permissions() == (perms::owner_read | perms::owner_write));
}

TEST_CASE("a damaged or later preferences file is refused by name", "[console]") {
  const auto file = preferences_file("/programs/damaged");
  for (const auto& text :
       std::vector<std::string>{"", "{\"version\":", "[1]", R"({"version":2})", R"({"version":1,"watches":[3]})",
                                std::string(100000, '['), R"({"version":1,"breakpoints":[{"command":"run"}]})"}) {
    write_file_atomically(file, text);
    CHECK_THROWS_WITH(load_preferences("/programs/damaged"), Catch::Matchers::StartsWith(file.string()));
  }
}

}  // namespace
}  // namespace warpsight::console
