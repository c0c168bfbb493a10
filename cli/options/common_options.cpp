#include "cli/options/common_options.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/remote/remote_machine.hpp"
#include "ui_tty/terminal/output.hpp"

namespace warpsight {

void CommonOptions::declare(Flags& flags) {
  flags.flags.insert(flags.flags.end(),
                     {
                         {"--cuda-gdb", "PATH", "The cuda-gdb to use", &cuda_gdb_},
                         {"--source-map", "FROM=TO", "Look in TO for sources that were built in FROM", &source_maps_},
                         {"--ssh", "[USER@]HOST", "Work on that machine, through ssh", &ssh_host_},
                         {"--via", "PREFIX", "Work behind a command prefix, such as 'docker exec -i NAME'", &prefix_},
                         {"--color", "WHEN", "auto, always or never", &color_},
                     });
}

void CommonOptions::apply() {
  if (color_ != "auto" && color_ != "always" && color_ != "never") {
    fail("--color takes auto, always or never, not '{}'.", color_);
  }
  choose_color(color_ == "always"  ? ColorChoice::always
               : color_ == "never" ? ColorChoice::never
                                   : ColorChoice::automatic);
  if (!ssh_host_.empty() || !prefix_.empty()) route_ = remote::route_through(ssh_host_, prefix_);
  for (const auto& map : source_maps_) {
    const auto equals = map.find('=');
    if (equals == std::string::npos || equals == 0) fail("--source-map takes FROM=TO, not '{}'.", map);
    source_mappings_.push_back({map.substr(0, equals), equals + 1 == map.size() ? "." : map.substr(equals + 1)});
  }
}

std::string CommonOptions::command() const {
  return fmt::format("warpsight{}{}", ssh_host_.empty() ? "" : " --ssh " + shell_quote(ssh_host_),
                     prefix_.empty() ? "" : " --via " + shell_quote(prefix_));
}

const std::shared_ptr<Machine>& CommonOptions::machine() {
  if (!machine_) {
    const auto show = [](std::string_view progress) { print_aside(styled(trim(progress), Style::muted)); };
    machine_ = route_ ? remote::connect(*route_, show) : local_machine();
    if (!cuda_gdb_.empty()) machine_->choose_tool("cuda-gdb", cuda_gdb_);
  }
  return machine_;
}

}  // namespace warpsight
