#include "debugger/machine/gpus.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight {
namespace {

// A GPU in trouble can make nvidia-smi hang.
constexpr std::chrono::seconds nvidia_smi_limit(30);

}  // namespace

std::string query_gpus(Machine& machine, std::string_view fields) {
  const auto lister = machine.find_tool("nvidia-smi");
  if (!lister) return "";
  const auto table =
      machine.run({{*lister, fmt::format("--query-gpu={}", fields), "--format=csv,noheader"}}, {}, nvidia_smi_limit);
  return table.status.success() ? table.output : "";
}

InstalledGpus parse_gpus(std::string_view table, std::string_view details) {
  InstalledGpus found;
  for (const auto line : split_lines(table)) {
    const auto fields = split(line, ',');
    if (fields.size() < 3) continue;
    auto driver = fields[1];
    found.driver = take_word(driver);
    const auto name = line.substr(fields[0].size() + fields[1].size() + 2);
    found.gpus.push_back({std::string(trim(name)), parse_architecture(trim(fields[0]))});
  }
  // From driver 610: "CUDA Version : 13.3 [Deprecated; …]", and then "CUDA UMD Version : 13.3".
  for (const auto line : split_lines(details)) {
    if (!line.starts_with("CUDA Version") && !line.starts_with("CUDA UMD Version")) continue;
    auto value = line.substr(line.find(':') + 1);
    if (const auto release = parse_release(take_word(value))) found.cuda = release;
  }
  if (found.gpus.empty()) found.absence = "nvidia-smi lists no GPU.";
  return found;
}

InstalledGpus find_gpus(Machine& machine) {
  const auto lister = machine.find_tool("nvidia-smi");
  if (!lister) return {.absence = "nvidia-smi is not installed, so there seems to be no NVIDIA driver."};
  try {
    Tasks tasks;
    const auto details =
        tasks.spawn([&] { return machine.run({{*lister, "-q", "-d", "COMPUTE"}}, {}, nvidia_smi_limit); });
    const auto table = machine.run({{*lister, "--query-gpu=compute_cap,driver_version,name", "--format=csv,noheader"}},
                                   {}, nvidia_smi_limit);
    if (table.status.success()) return parse_gpus(table.output, details.get().output);
    return {.absence = fmt::format("nvidia-smi {}: {}", table.status.describe(), trim(table.output + table.errors))};
  } catch (const Error& error) {
    return {.absence = error.what()};
  }
}

}  // namespace warpsight
