#include "tests/support/tmux.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight::testing {

Tmux::Tmux(int width, int height) {
  command({"new-session", "-d", "-x", std::to_string(width), "-y", std::to_string(height), "env", "-u", "NO_COLOR",
           "PS1=$ ", "HISTFILE=/dev/null", "XDG_STATE_HOME=" + folder_.path().string(), "bash", "--norc",
           "--noediting"});
}

Tmux::~Tmux() { run_process({{"tmux", "-S", folder_ / "socket", "kill-server"}}); }

std::string Tmux::command(std::vector<std::string> words) {
  words.insert(words.begin(), {"tmux", "-u", "-S", folder_ / "socket", "-f", "/dev/null"});
  auto result = run_process({words, {{"LC_ALL", "C.UTF-8"}}});
  if (!result.status.success()) fail("{}: {}", shell_join(words), result.errors);
  return std::move(result.output);
}

void Tmux::start_warpsight(const std::vector<std::string>& arguments, const std::vector<std::string>& environment) {
  const auto script = folder_ / "start";
  write_file_atomically(
      script, fmt::format("ulimit -c 0; echo $$ >{}; exec env {} {} {}\n", shell_quote((folder_ / "id").string()),
                          shell_join(environment), shell_quote(warpsight_program().string()), shell_join(arguments)));
  type_line(fmt::format("printf '\\033[H\\033[J'; sh {}; echo ended with $?", shell_quote(script.string())));
}

int Tmux::warpsight_id() const { return static_cast<int>(parse_unsigned(trim(read_file(folder_ / "id"))).value()); }

void Tmux::press(std::vector<std::string> keys) {
  keys.insert(keys.begin(), {"send-keys", "--"});
  command(std::move(keys));
}

void Tmux::type(const std::string& text) { command({"send-keys", "-l", "--", text}); }

void Tmux::type_line(const std::string& text) {
  type(text);
  press({"Enter"});
}

std::string Tmux::screen() { return command({"capture-pane", "-p"}); }

std::string Tmux::wait_for(const std::vector<std::string>& texts) {
  const auto has_all = [&](const std::string& shown) {
    return std::ranges::all_of(texts, [&](const std::string& text) { return contains(shown, text); });
  };
  return wait_until(has_all, "'" + join(texts, "', '") + "'");
}

std::string Tmux::wait_until(const std::function<bool(const std::string&)>& holds, const std::string& what) {
  const auto deadline = Clock::now() + std::chrono::seconds(has_gpu() ? 20 : 60);
  for (;; sleep_for(std::chrono::milliseconds(50))) {
    auto shown = screen();
    const bool appeared = holds(shown);
    if (!appeared && Clock::now() < deadline) continue;
    INFO("Waiting for " << what << " in:\n" << shown);
    REQUIRE(appeared);
    return shown;
  }
}

}  // namespace warpsight::testing
