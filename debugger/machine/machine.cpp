#include "debugger/machine/machine.hpp"

#include "base/error.hpp"

namespace warpsight {

std::optional<std::string> Machine::find_tool(std::string_view name) {
  if (const auto known = tools_.find(name); known != tools_.end()) return known->second;
  return tools_.emplace(name, search_for(name)).first->second;
}

std::string Machine::require_tool(std::string_view name) {
  if (auto path = find_tool(name)) return *path;
  fail("{} is not in PATH, CUDA_HOME, CUDA_PATH or /usr/local/cuda{}. Install the CUDA toolkit, or set CUDA_HOME{}.",
       name, is_local() ? "" : " on " + this->name(), name == "cuda-gdb" ? ", or name it with --cuda-gdb PATH" : "");
}

void Machine::choose_tool(std::string_view name, std::string path) { tools_[std::string(name)] = std::move(path); }

ProcessResult Machine::run(const Invocation& invocation, std::string_view input, std::optional<Duration> limit) {
  return run_process(invocation, input, limit, [this](const Invocation& what, Process::Handlers handlers) {
    return start(what, std::move(handlers));
  });
}

}  // namespace warpsight
