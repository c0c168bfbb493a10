#include "debugger/machine/gpus.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight {

InstalledGpus parse_gpus(std::string_view table, std::string_view details) {
  InstalledGpus found;
  for (const auto line : split_lines(table)) {
    const auto fields = split(line, ',');
    if (fields.size() < 3) continue;
    found.driver = trim(fields[1]);
    const auto name = line.substr(fields[0].size() + fields[1].size() + 2);
    found.gpus.push_back({std::string(trim(name)), parse_architecture(trim(fields[0]))});
  }
  for (const auto line : split_lines(details)) {
    if (line.starts_with("CUDA Version")) found.cuda = parse_release(line.substr(line.find(':') + 1));
  }
  if (found.gpus.empty()) found.absence = "nvidia-smi lists no GPU.";
  return found;
}

InstalledGpus find_gpus(Machine& machine) {
  const auto lister = machine.find_tool("nvidia-smi");
  if (!lister) return {.absence = "nvidia-smi is not installed, so there seems to be no NVIDIA driver."};
  // A GPU in trouble can make nvidia-smi hang.
  constexpr std::chrono::seconds limit(30);
  try {
    Tasks tasks;
    const auto details = tasks.spawn([&] { return machine.run({{*lister, "-q", "-d", "COMPUTE"}}, {}, limit); });
    const auto table =
        machine.run({{*lister, "--query-gpu=compute_cap,driver_version,name", "--format=csv,noheader"}}, {}, limit);
    if (table.status.success()) return parse_gpus(table.output, details.get().output);
    return {.absence = fmt::format("nvidia-smi {}: {}", table.status.describe(), trim(table.output + table.errors))};
  } catch (const Error& error) {
    return {.absence = error.what()};
  }
}

}  // namespace warpsight
