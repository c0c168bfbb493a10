#include "debugger/history/status.hpp"

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/history/history_file.hpp"
#include "debugger/history/library_image.hpp"
#include "debugger/machine/processor.hpp"

namespace warpsight::history {
namespace {

std::string name_in(const agent::CallName& name) { return {name.begin(), std::ranges::find(name, 0)}; }

std::string variable_of(Machine& machine, const std::string& name) {
  return std::string(trim(machine.run({{"printenv", name}}).output));
}

std::string headers_in(Machine& machine, const std::string& folder) {
  if (!machine.is_local()) {
    constexpr auto script = R"(for file in "$1/$2"*; do [ -s "$file" ] && head -c "$3" "$file"; done)";
    return machine.run({{"sh", "-c", script, "sh", folder, agent::file_prefix, std::to_string(sizeof(agent::Header))}})
        .output;
  }
  std::string headers;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (!entry.path().filename().string().starts_with(agent::file_prefix)) continue;
    const auto header = machine.read_file(entry.path(), sizeof(agent::Header));
    if (header && header->size() == sizeof(agent::Header)) headers += *header;
  }
  return headers;
}

}  // namespace

std::string place_library(Machine& machine, Scratch& folder) {
  require_own_processor(machine, "The job's history");
  auto library = folder.write("libwarpsight_agent.so", library_image());
  // The loader only warns of a library that it can't load, and would do so in every process of the job.
  const auto trial = machine.run({{"sh", "-c", ":"}, {{"LD_PRELOAD", library}}});
  if (!trial.status.success() || contains(trial.errors, "libwarpsight_agent")) {
    fail(
        "The library that records a job's history can't be loaded from {} on {}. Set TMPDIR to a folder that allows "
        "programs to run, and has no blank or colon in its path. The loader said: {}",
        folder.path(), machine.name(), trim(trial.errors));
  }
  return library;
}

Environment library_environment(const std::string& library, const std::string& folder,
                                const std::function<std::string(const std::string&)>& present) {
  // The user's own libraries come first, so that they still see every call, and reach the driver through this one.
  const auto preloaded = present("LD_PRELOAD");
  Environment variables{{agent::folder_variable, folder}};
  if (!contains(preloaded, library))
    variables.emplace_back("LD_PRELOAD", trim(preloaded).empty() ? library : preloaded + ":" + library);
  // AddressSanitizer ends a program in which any library is loaded before its own.
  if (const auto options = present("ASAN_OPTIONS"); !contains(options, "verify_asan_link_order")) {
    variables.emplace_back("ASAN_OPTIONS", "verify_asan_link_order=0" + (options.empty() ? "" : ":" + options));
  }
  return variables;
}

Environment install_library(Machine& machine, Scratch& folder, const std::string& preloaded) {
  return library_environment(place_library(machine, folder), folder.path(), [&](const std::string& name) {
    return name == "LD_PRELOAD" ? preloaded : variable_of(machine, name);
  });
}

Environment install_library_for_sanitizer(Machine& machine, Scratch& folder) {
  auto variables = install_library(machine, folder, variable_of(machine, "LD_PRELOAD"));
  variables.emplace_back(agent::sanitizer_variable, "1");
  return variables;
}

void remove_histories(Machine& machine, const std::string& folder) {
  machine.run({{"sh", "-c", R"(rm -f "$1/$2"*)", "sh", folder, agent::file_prefix}});
}

std::string folder_used_by(Machine& machine, int process) {
  const auto maps = machine.read_file(fmt::format("/proc/{}/maps", process)).value_or("");
  const auto name = fmt::format("/{}{}", agent::file_prefix, process);
  for (const auto line : split_lines(maps)) {
    if (line.ends_with(name)) return std::string(line.substr(0, line.size() - name.size()).substr(line.find('/')));
  }
  return "";
}

CallInProgress call_of(const agent::Call& call) {
  return {call.thread, call.serial, name_in(call.name),
          call.stream != agent::no_stream ? std::optional(call.stream) : std::nullopt};
}

ProcessStatus status_of(const agent::Header& header) {
  const auto if_set = [](int number) { return number >= 0 ? std::optional(number) : std::nullopt; };
  ProcessStatus status{.process = header.process,
                       .rank = if_set(header.rank),
                       .world_size = if_set(header.world_size),
                       .has_context = header.has_context != 0,
                       .launches = header.launches,
                       .progress = header.progress,
                       .waits_at_exception = header.waits_at_exception != 0};
  for (const auto& call : header.calls) {
    if (call.thread != 0) status.calls.push_back(call_of(call));
  }
  if (header.sticky_error != 0) status.error = {header.sticky_error, name_in(header.sticky_call)};
  if (header.subscriber != agent::Subscriber::none) {
    status.subscriber = header.subscriber == agent::Subscriber::cupti ? "CUPTI" : "the Sanitizer API";
  }
  return status;
}

std::vector<ProcessStatus> read_statuses(Machine& machine, const std::string& folder) {
  const auto headers = headers_in(machine, folder);
  std::vector<ProcessStatus> statuses;
  agent::Header header{};
  for (std::size_t at = 0; at + sizeof header <= headers.size(); at += sizeof header) {
    std::memcpy(&header, &headers[at], sizeof header);
    if (header.magic == agent::file_magic) statuses.push_back(status_of(header));
  }
  std::ranges::sort(statuses, {}, &ProcessStatus::process);
  return statuses;
}

}  // namespace warpsight::history
