#include "debugger/remote/route.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight::remote {

Route route_through(const std::string& ssh_host, const std::string& prefix) {
  // One plain word means the same to a prefix that runs its arguments and to one that hands them to a shell.
  auto shell = shell_split(prefix);
  if (!prefix.empty() && shell.empty()) fail("--via takes a command prefix, such as 'docker exec -i NAME'.");
  const auto prefix_name = fmt::format("'{}'", trim(prefix));
  shell.emplace_back("sh");
  if (ssh_host.empty()) return {shell, prefix_name};

  const auto is_odd = [](unsigned char byte) { return byte <= ' ' || std::strchr("'\"`$\\;&|<>()", byte) != nullptr; };
  if (ssh_host.starts_with('-') || contains(ssh_host, "@-") || std::ranges::any_of(ssh_host, is_odd)) {
    fail("--ssh takes [USER@]HOST, not '{}'. Put ssh's options in ~/.ssh/config, or use --via 'ssh OPTIONS HOST'.",
         printable(ssh_host));
  }
  return {{"ssh", "-T", "-o", "RemoteCommand=none", "--", ssh_host, shell_join(shell)},
          prefix.empty() ? ssh_host : fmt::format("{} on {}", prefix_name, ssh_host)};
}

}  // namespace warpsight::remote
