#include "tests/support/ssh_server.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/machine/machine.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight::testing {
namespace {

void write_script(const Path& path, const std::string& body) {
  write_file_atomically(path, "#!/bin/sh\n" + body + "\n");
  permissions(path, std::filesystem::perms::owner_all);
}

void make_key(const Path& path, const std::string& passphrase) {
  const auto made =
      run_process({.arguments = {"ssh-keygen", "-q", "-a", "1", "-t", "ed25519", "-N", passphrase, "-f", path}});
  if (!made.status.success()) fail("ssh-keygen failed: {}", made.errors);
}

}  // namespace

int free_port() {
  const Descriptor probe(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(probe.get(), generic, size) != 0 || getsockname(probe.get(), generic, &size) != 0) fail_with_errno("bind");
  return ntohs(address.sin_port);
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = Clock::now() + std::chrono::seconds(30);
  while (!condition()) {
    if (Clock::now() > deadline) return false;
    sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

SshServer::SshServer() : path_before_(std::getenv("PATH")) {
  const auto machine = local_machine();
  const auto here = folder_.path().string();
  const int port = free_port();
  make_key(folder_ / "host_key", "");
  make_key(folder_ / "key", "");
  make_key(folder_ / "guarded_key", passphrase);
  write_file_atomically(folder_ / "known_hosts", "server " + read_file(folder_ / "host_key.pub"));
  write_file_atomically(folder_ / "banner", "Authorised use only.\n1^done\n");
  for (const auto* const name : {"bin", "empty", "tmp"}) create_directory(folder_ / name, here);
  write_script(
      folder_ / "login",
      fmt::format(R"(printf 'Welcome\n*stopped\n(gdb) \033[1mno newline'; echo 'quota exceeded' >&2
export TMPDIR={0}/tmp CUDA_HOME={1} PATH=/usr/bin:/bin
echo $PPID >{0}/session
cd {0} && exec sh -c "$SSH_ORIGINAL_COMMAND")",
                  here, shell_quote(Path(machine->require_tool("cuda-gdb")).parent_path().parent_path().string())));
  write_file_atomically(folder_ / "sshd_config", fmt::format(R"(ListenAddress 127.0.0.1:{1}
HostKey {0}/host_key
AuthorizedKeysFile {0}/key.pub {0}/guarded_key.pub
Banner {0}/banner
ForceCommand {0}/login
PasswordAuthentication no
KbdInteractiveAuthentication no
StrictModes no
PidFile none
)",
                                                             here, port));
  write_file_atomically(folder_ / "ssh_config", fmt::format(R"(Host {2}
IdentityFile {0}/key
Host {3}
IdentityFile {0}/guarded_key
Host *
HostName 127.0.0.1
Port {1}
HostKeyAlias server
UserKnownHostsFile {0}/known_hosts
IdentitiesOnly yes
IdentityAgent none
RequestTTY force
)",
                                                            here, port, host, guarded_host));
  write_script(folder_ / "bin/ssh", fmt::format(R"(echo $$ >{0}/client; exec {1} -F {0}/ssh_config "$@")", here,
                                                shell_quote(machine->require_tool("ssh"))));
  const auto stand_ins = host_program("tests/data/remote/sshd_stand_ins.cc", {"-shared", "-fPIC", "-ldl"});
  daemon_ = start_process({.arguments = {machine->require_tool("sshd"), "-D", "-e", "-f", folder_ / "sshd_config"},
                           .environment = {{"LD_PRELOAD", stand_ins}, {"EMPTY_FOLDER", folder_ / "empty"}}},
                          {.errors = [this](std::string_view bytes) { log_ += bytes; }});
  eventually([&] { return contains(log_, "Server listening") || daemon_->exited().ready(); });
  if (!contains(log_, "Server listening")) fail("sshd did not start: {}", log_);
  setenv("PATH", fmt::format("{}/bin:{}", here, path_before_).c_str(), 1);
}

SshServer::~SshServer() { setenv("PATH", path_before_.c_str(), 1); }

int SshServer::logins() const {
  return static_cast<int>(
      std::ranges::count_if(split_lines(log_), [](auto line) { return line.starts_with("Accepted "); }));
}

int SshServer::client() const { return static_cast<int>(parse_signed(trim(read_file(folder_ / "client"))).value()); }

int SshServer::session() const { return static_cast<int>(parse_signed(trim(read_file(folder_ / "session"))).value()); }

std::vector<std::string> SshServer::present_leftovers() const {
  const auto machine = local_machine();
  const auto sign = fmt::format("TMPDIR={}/tmp", folder_.path().string());
  std::vector<std::string> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    if (!parse_unsigned(entry.path().filename().string())) continue;
    if (contains(machine->read_file(entry.path() / "environ").value_or(""), sign)) {
      found.push_back(machine->read_file(entry.path() / "cmdline").value_or(""));
    }
  }
  for (const auto& entry : std::filesystem::directory_iterator(folder_ / "tmp")) {
    // cuda-gdb makes this one for all its users, and keeps it.
    if (entry.path().filename() != "cuda-dbg") found.push_back(entry.path());
  }
  return found;
}

std::vector<std::string> SshServer::leftovers() const {
  eventually([&] { return present_leftovers().empty(); });
  return present_leftovers();
}

}  // namespace warpsight::testing
