#include "debugger/doctor/doctor.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/doctor/checks.hpp"

namespace warpsight::doctor {
namespace {

Environment cuda_environment(Machine& machine) {
  Environment environment;
  const auto block = machine.read_file("/proc/self/environ").value_or("");
  for (const auto entry : split(block, '\0')) {
    const auto equals = entry.find('=');
    if (entry.starts_with("CUDA_") && equals != std::string_view::npos) {
      environment.emplace(entry.substr(0, equals), entry.substr(equals + 1));
    }
  }
  return environment;
}

class Examination {
 public:
  Examination(std::shared_ptr<Machine> machine, const std::function<void(const Finding&)>& on_finding)
      : machine_(std::move(machine)), on_finding_(on_finding) {}

  Checkup run(const std::optional<std::string>& program) {
    auto& machine = *machine_;
    if (program && !machine.read_file(*program, 1)) fail("{}: no such file, or it can't be read.", *program);
    Tasks tasks;
    const auto debugger = tasks.spawn([&] { return check_cuda_gdb(machine); });
    const auto disassembler = tasks.spawn([&] { return check_tool(machine, "nvdisasm"); });
    const auto dumper = tasks.spawn([&] { return check_tool(machine, "cuobjdump"); });
    const auto installed = tasks.spawn([&] { return find_gpus(machine); });
    const auto environment = tasks.spawn([&] { return cuda_environment(machine); });
    const auto platform = tasks.spawn([&] { return gpu_platform(machine); });
    const auto rules = ptrace_rules(machine);
    std::optional<Binary> binary;
    if (program && dumper.get().status == Status::pass) binary.emplace(machine_, *program);

    note(debugger.get().finding);
    note(disassembler.get());
    note(dumper.get());
    if (auto finding = check_processor(machine)) note(std::move(*finding));
    note(check_gpus(installed.get(), environment.get(), rules.in_container));
    given({"cuda_gdb", "gpu"}, "versions", [&] { return check_versions(debugger.get().release, installed.get()); });
    given({"gpu"}, "debugger_library",
          [&] { return check_debugger_library(find_debugger_library(machine), installed.get(), rules.in_container); });
    const auto displays = installed.get().gpus.empty() ? std::vector<std::size_t>() : gpus_with_displays(machine);
    given({"gpu"}, "display", [&] { return check_displays(installed.get(), displays); });
    given({"cuda_gdb"}, "ptrace_launch", [&] { return check_launching(machine, rules); });
    note(check_attaching(rules));
    if (failed_among({"gpu"}).empty()) {
      for (auto& finding : check_gpu_attach(platform.get(), displays)) note(std::move(finding));
    } else {
      note({"gpu_attach", Status::skip, "Needs gpu."});
    }
    for (auto& finding : check_dump_settings(machine, environment.get(), installed.get().cuda))
      note(std::move(finding));
    if (binary) {
      for (auto& finding : check_program(*binary, *program, installed.get())) note(std::move(finding));
    } else if (program) {
      note({"program_code", Status::skip, "Needs cuobjdump."});
    }
    given({"cuda_gdb", "gpu", "ptrace_launch"}, "kernel_stop", [&] { return check_stop_in_kernel(machine_); });
    list_features();
    return std::move(checkup_);
  }

 private:
  void note(Finding finding) {
    if (on_finding_) on_finding_(finding);
    checkup_.findings.push_back(std::move(finding));
  }

  std::vector<std::string> failed_among(const std::vector<std::string>& checks) const {
    std::vector<std::string> failed;
    for (const auto& finding : checkup_.findings) {
      // The checks of attaching only warn, since everything else works without it.
      const bool blocks =
          finding.status == Status::fail || (finding.status == Status::warn && finding.check.ends_with("_attach"));
      if (blocks && std::ranges::count(checks, finding.check) > 0 && std::ranges::count(failed, finding.check) == 0) {
        failed.push_back(finding.check);
      }
    }
    return failed;
  }

  void given(const std::vector<std::string>& needs, const std::string& check, const std::function<Finding()>& work) {
    const auto failed = failed_among(needs);
    note(failed.empty() ? work() : Finding{check, Status::skip, fmt::format("Needs {}.", join(failed, " and "))});
  }

  void list_features() {
    const auto feature = [&](const char* name, const char* description, const std::vector<std::string>& needs) {
      checkup_.features.push_back({name, description, failed_among(needs)});
    };
    std::vector<std::string> live{"cuda_gdb",      "gpu",          "debugger_library", "display",
                                  "ptrace_launch", "program_code", "kernel_stop"};
    feature("explain_dumps", "explaining GPU core dumps", {"nvdisasm"});
    feature("open_dumps", "looking around in dumps", {"cuda_gdb"});
    feature("replay", "replay of recordings", {});
    feature("inspect", "inspect", {"cuobjdump"});
    feature("run", "unattended runs", {"gpu", "program_code"});
    feature("debug", "debugging kernels live", live);
    live.insert(live.end(), {"ptrace_attach", "gpu_attach"});
    feature("attach", "attaching to kernels", live);
  }

  std::shared_ptr<Machine> machine_;
  const std::function<void(const Finding&)>& on_finding_;
  Checkup checkup_;
};

}  // namespace

std::string_view name_of(Status status) {
  return std::array{"pass", "warn", "fail", "skip"}.at(static_cast<std::size_t>(status));
}

bool Checkup::ok() const { return std::ranges::count(findings, Status::fail, &Finding::status) == 0; }

Checkup examine(const std::shared_ptr<Machine>& machine, const std::optional<std::string>& program,
                const std::function<void(const Finding&)>& on_finding) {
  return Examination(machine, on_finding).run(program);
}

}  // namespace warpsight::doctor
