#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/text.hpp"
#include "debugger/commands/interpreter.hpp"
#include "tests/support/fixtures.hpp"

using namespace warpsight;
using namespace warpsight::testing;
using Catch::Matchers::ContainsSubstring;

namespace {

std::vector<Path> manual_pages() {
  std::vector<Path> pages{project_file("README.md")};
  for (const auto& entry : std::filesystem::directory_iterator(project_file("docs"))) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
  return pages;
}

}  // namespace

// A block marked "console" holds a command, and lines that it prints in that order.
TEST_CASE("the manual's examples print what it shows", "[docs]") {
  const TemporaryFolder folder;
  create_directory_symlink(project_file("examples"), folder / "examples");
  create_symlink(dump("diverge_G"), folder / "diverge_G.core");
  create_symlink(project_file("examples/faults.cu"), folder / "faults.cu");
  int examples = 0;
  for (const auto& page : manual_pages()) {
    const auto text = read_file(page);
    std::string printed;
    bool in_example = false;
    for (const auto line : split_lines(text)) {
      CAPTURE(page, line, printed);
      if (line.starts_with("```")) {
        in_example = line == "```console";
      } else if (in_example && line.starts_with("$ ")) {
        const auto script =
            fmt::format("PATH={}:$PATH; {}", shell_quote(warpsight_program().parent_path().string()), line.substr(2));
        printed = run_process({.arguments = {"sh", "-c", script}, .folder = folder.path()}).output;
        ++examples;
      } else if (in_example) {
        const auto at = printed.find(std::string(line) + '\n');
        REQUIRE(at != std::string::npos);
        printed.erase(0, at + line.size() + 1);
      }
    }
  }
  CHECK(examples >= 5);
}

TEST_CASE("the manual's links lead somewhere, and it names every command", "[docs]") {
  std::string whole;
  for (const auto& page : manual_pages()) {
    const auto text = read_file(page);
    whole += text;
    for (auto at = text.find("]("); at != std::string::npos; at = text.find("](", at + 1)) {
      const auto target = text.substr(at + 2, text.find_first_of(")#", at) - at - 2);
      CAPTURE(page, target);
      const bool is_lambda = text[at - 1] == '[';
      if (!target.starts_with("http") && !is_lambda) CHECK(exists(page.parent_path() / target));
    }
  }
  Session unstarted({});
  const Interpreter interpreter(unstarted);
  for (const auto& command : interpreter.commands()) {
    CAPTURE(command.name);
    CHECK(contains(whole, '`' + command.name));
  }
}

TEST_CASE("the man page and completion come from the real flags", "[docs]") {
  CHECK_THAT(run_warpsight({"generate", "man"}).output,
             ContainsSubstring(R"(\fB\-\-hang\-after\fR)") && ContainsSubstring("find\\-thread"));
  CHECK_THAT(run_warpsight({"generate", "zsh"}).output, ContainsSubstring("*--junit["));
  const auto completed = [](std::string_view words, int current) {
    const auto script = fmt::format("{}\nCOMP_WORDS=({}) COMP_CWORD={}; _warpsight; echo ${{COMPREPLY[*]}}",
                                    run_warpsight({"generate", "bash"}).output, words, current);
    return run_process({.arguments = {"bash", "-c", script}, .folder = "/"}).output;
  };
  CHECK(completed("warpsight expl", 1) == "explain\n");
  CHECK(completed("warpsight run --tho", 2) == "--thorough\n");
}
