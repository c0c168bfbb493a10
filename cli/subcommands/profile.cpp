#include "debugger/profile/profile.hpp"

#include <unistd.h>

#include <cstdio>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/subcommands/subcommand.hpp"
#include "debugger/json/json_document.hpp"
#include "debugger/json/profile_json.hpp"
#include "debugger/machine/relay.hpp"
#include "ui_tty/terminal/output.hpp"
#include "ui_tty/views/profile_view.hpp"

namespace warpsight {
namespace {

class Profile : public Subcommand {
 public:
  Flags flags() override {
    return {{{"--json", "", "Print JSON; the command's own output then goes to standard error", &json_},
             {"--metrics", "NAME,...", "ncu's names, or nvprof's: ipc, achieved_occupancy, all", &request_.metrics},
             {"-k,--kernel", "TEXT", "Only kernels with this in their name", &request_.kernel},
             {"--launches", "COUNT", "Measure only the first so many launches", &request_.launches},
             {"--host", "", "The CPU's cache hits and misses, per function", &host_},
             {"--from", "FILE", "Run nothing, and read the output of 'ncu --csv'", &from_}},
            {"-- COMMAND...", "The program and its arguments", &command_.arguments, true}};
  }

  int run(CommonOptions& options) override {
    if (command_.arguments.empty() == from_.empty()) {
      fail("Give either a command, as in 'warpsight profile -- ./app', or --from FILE.");
    }
    if (request_.launches < 0) fail("--launches takes a positive number.");
    if (host_ && (!from_.empty() || !request_.metrics.empty() || !request_.kernel.empty() || request_.launches > 0)) {
      fail("--metrics, --kernel, --launches and --from are for the GPU, and don't go with --host.");
    }
    command_.handlers = {pass_to(json_ ? stderr : stdout), pass_to(stderr)};
    command_.attend = relay_until_exit;
    const auto status = host_ ? show(profile_host(*options.machine(), command_), host_profile_text, host_profile_json)
                              : show(measure_gpu(options), gpu_profile_text, gpu_profile_json);
    return status.success() ? exit_done : exit_failed;
  }

 private:
  std::function<void(std::string_view)> pass_to(std::FILE* file) {
    return [this, file](std::string_view bytes) {
      command_printed_ |= !bytes.empty();
      std::fwrite(bytes.data(), 1, bytes.size(), file);
      std::fflush(file);
    };
  }

  GpuProfile measure_gpu(CommonOptions& options) const {
    if (from_.empty()) return profile_gpu(*options.machine(), command_, request_);
    const auto text = read_file(from_);
    auto profile = profile_from_csv(text, request_);
    if (!contains(text, ncu_table_start)) fail("{} holds no table from 'ncu --csv'.", from_);
    return profile;
  }

  ExitStatus show(const auto& profile, const auto& as_text, const auto& as_json) const {
    if (json_) {
      print_raw(json_document(as_json(profile)));
    } else {
      if (command_printed_) print_raw("\n");
      print(as_text(profile, uses_unicode()));
    }
    return profile.status;
  }

  ProfiledCommand command_;
  GpuProfileRequest request_;
  std::string from_;
  bool json_ = false;
  bool host_ = false;
  bool command_printed_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> make_profile() { return std::make_unique<Profile>(); }

}  // namespace warpsight
