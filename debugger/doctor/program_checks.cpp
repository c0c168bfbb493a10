#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/doctor/checks.hpp"
#include "debugger/session/values.hpp"

namespace warpsight::doctor {
namespace {

constexpr std::string_view probe_source = R"(__global__ void probe(int* out) {
  const int answer = 40 + blockIdx.x + 2 * blockDim.x;
  *out = answer;
}
#include <cstdio>
int main() {
  int* out = nullptr;
  cudaError_t error = cudaMalloc(&out, sizeof *out);
  if (error == cudaSuccess) probe<<<1, 1>>>(out), error = cudaGetLastError();
  if (error == cudaSuccess) error = cudaDeviceSynchronize();
  std::printf("CUDA said \"%s\".\n", cudaGetErrorString(error));
}
)";
constexpr int probe_line = 3;

Finding check_code_for(const Inventory& inventory, const Routines& kernels, const TargetGpu& gpu) {
  const auto verdict = compatibility(inventory, kernels, gpu);
  if (verdict.support == Support::native) return {"program_code", Status::pass, describe(verdict)};
  // Its last sentence is the cure.
  const auto words = describe(verdict);
  const auto cure = words.rfind("Build with");
  return {"program_code", verdict.support == Support::compiled_from_ptx ? Status::warn : Status::fail,
          std::string(trim(words.substr(0, cure))), cure == std::string::npos ? words : words.substr(cure)};
}

Finding check_debug_information(Binary& binary, const Routines& kernels) {
  const std::string check = "program_debug_info";
  const auto level = binary.examine(kernels) ? debug_level_of(binary.inventory(), kernels) : std::nullopt;
  if (!level)
    return {check, Status::skip, "Not looked into. Ask about one kernel with 'warpsight inspect --kernel NAME'."};
  if (*level == DebugLevel::full) return {check, Status::pass, "Kernels have lines and variables (-G)."};
  if (*level == DebugLevel::lines) return {check, Status::pass, "Kernels have lines (-lineinfo). Variables take -G."};
  return {check, Status::warn, "Some or all kernels have no line information, so reports can name only instructions.",
          "Build with -lineinfo, which leaves the code as it is, or with -g -G to see variables too."};
}

// Empty if all went well.
std::string trouble_stopping(Session& session, const std::string& program) {
  std::string said;
  const auto listening = session.subscribe([&](const SessionEvent& event) {
    if (const auto* output = std::get_if<ProgramOutput>(&event)) said += output->bytes;
    if (const auto* notice = std::get_if<Notice>(&event)) said += notice->text + "\n";
  });
  try {
    session.open_program(program);
    session.add_breakpoint({.location = fmt::format("probe.cu:{}", probe_line)});
    session.move(Motion::run);
    if (session.stop() == nullptr || !std::holds_alternative<GpuFocus>(session.focus())) {
      return "The kernel's breakpoint was not reached. " + last_words({.output = said});
    }
    const auto answer = evaluate(session, session.context(), "answer");
    return answer == "42" ? "" : fmt::format("The kernel stopped, but a variable that is 42 reads as {}.", answer);
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

std::vector<Finding> check_program(Binary& binary, const std::string& path, const InstalledGpus& installed) {
  const auto& inventory = binary.inventory();
  const auto kernels = find_kernels(inventory);
  if (kernels.empty()) {
    return {{"program_code", Status::warn, describe_without_kernels(inventory, path),
             "Name the program or the library that has the kernels."}};
  }
  std::vector<Finding> findings;
  std::set<Architecture> judged;
  for (const auto& gpu : installed.gpus) {
    if (gpu.architecture && judged.insert(*gpu.architecture).second) {
      findings.push_back(check_code_for(inventory, kernels, {*gpu.architecture, gpu.name, installed.cuda}));
    }
  }
  if (findings.empty()) {
    findings.push_back({"program_code", Status::skip,
                        fmt::format("{} for {}, and no GPU to compare with.", counted(kernels.size(), "kernel"),
                                    join(architectures_of(inventory, kernels), ", "))});
  }
  findings.push_back(check_debug_information(binary, kernels));
  return findings;
}

Finding check_stop_in_kernel(const std::shared_ptr<Machine>& machine) {
  const std::string check = "kernel_stop";
  const auto compiler = machine->find_tool("nvcc");
  if (!compiler) return {check, Status::skip, "There is no nvcc to build a kernel with."};
  const auto scratch = machine->make_scratch();
  const auto program = scratch->path() + "/probe";
  const auto built =
      machine->run({{*compiler, "-g", "-G", "-arch=native", scratch->write("probe.cu", probe_source), "-o", program}},
                   {}, 3 * tool_time_limit);
  if (!built.status.success()) {
    return {check, Status::warn, "nvcc can't build a kernel to try: " + last_words(built),
            "Install a C++ compiler that this nvcc accepts, or a toolkit that knows this GPU."};
  }
  Session session({.machine = machine});
  Tasks tasks;
  const auto attempt = tasks.spawn([&] { return trouble_stopping(session, program); });
  const auto trouble =
      attempt.wait_for(tool_time_limit) ? attempt.get() : "cuda-gdb did not reach the kernel in a minute.";
  tasks.cancel();
  session.close();
  if (trouble.empty()) return {check, Status::pass, "Stopped in a kernel on the GPU, and read a variable."};
  return {
      check, Status::fail, trouble,
      "Mend any warning above. If none is left, the GPU may be closed to debuggers, as under gVisor or in a virtual "
      "GPU with debugging off: ask its administrator."};
}

}  // namespace warpsight::doctor
