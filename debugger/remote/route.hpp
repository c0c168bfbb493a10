#pragma once

#include <string>
#include <vector>

namespace warpsight::remote {

// The way to another machine.
struct Route {
  std::vector<std::string> command;  // Starts a shell there, which reads our standard input.
  std::string name;
};

// From --ssh and --via, of which one may be empty. With both, the prefix runs on the host. Fails on a bad value.
Route route_through(const std::string& ssh_host, const std::string& prefix);

}  // namespace warpsight::remote
