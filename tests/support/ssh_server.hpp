#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/process.hpp"

namespace warpsight::testing {

// A real sshd on loopback with keys and settings of its own. It shows a banner, its start-up is noisy, and its PATH
// lacks the toolkit, which CUDA_HOME names. While it lives, `ssh` in our PATH reads its settings and not the user's.
class SshServer {
 public:
  static constexpr const char* host = "test-gpu";
  // The same, with a key that needs the passphrase.
  static constexpr const char* guarded_host = "test-gpu-guarded";
  static constexpr const char* passphrase = "open sesame";

  SshServer();
  ~SshServer();
  SshServer(const SshServer&) = delete;
  SshServer& operator=(const SshServer&) = delete;

  // The working folder of its logins.
  const Path& home() const { return folder_.path(); }
  int logins() const;
  // The ssh process that was started last, and the sshd process that serves it.
  int client() const;
  int session() const;
  // The command lines of its logins' processes, and the files in their temporary folder, once there are none or a
  // generous time has passed.
  std::vector<std::string> leftovers() const;

 private:
  std::vector<std::string> present_leftovers() const;

  TemporaryFolder folder_;
  std::string log_;
  std::string path_before_;
  std::unique_ptr<Process> daemon_;
};

// A loopback port that was free a moment ago.
int free_port();
// Turns the loop until the condition holds. False after half a minute.
bool eventually(const std::function<bool()>& condition);

}  // namespace warpsight::testing
