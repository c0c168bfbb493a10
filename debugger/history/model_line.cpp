#include "debugger/history/model_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "agent/frameworks.hpp"
#include "base/text.hpp"
#include "debugger/history/allocations.hpp"
#include "debugger/history/history_file.hpp"
#include "debugger/history/inductor.hpp"

namespace warpsight::history {
namespace {

std::optional<Tensor> tensor_given(const History& history, const LaunchMatch& launch,
                                   std::optional<std::size_t> parameter) {
  const auto bytes = history.file().parameters_of(*launch.kernel);
  const auto places = history.file().parameter_places(*launch.kernel);
  Address address = 0;
  if (!parameter || *parameter >= places.size() || places[*parameter].offset + sizeof address > bytes.size())
    return std::nullopt;
  std::memcpy(&address, &bytes[places[*parameter].offset], sizeof address);
  const auto allocation = allocation_at(history, address, launch.time);
  return allocation ? allocation->tensor : std::nullopt;
}

// A sentence, and then the file, the line and the function if they were found: a line for each.
std::string trace_check(const Report& report, const History& history, const LaunchMatch& launch, Sources& sources) {
  const auto& frames = report.launch_site->python_frames;
  const auto call = std::ranges::find_if(
      frames, [](const Frame& frame) { return frame.line && agent::is_generated_by_inductor(frame.file); });
  const auto generated = call != frames.end() ? sources.find(call->file) : nullptr;
  const auto operation = generated ? failed_operation(generated->lines, *call->line, report.message) : std::nullopt;
  if (!operation) return "";
  const auto table = tensor_given(history, launch, operation->table_parameter);
  auto text = fmt::format("torch.compile made this check for the model's {}{}.\n", operation->operation,
                          table ? ", which indexes " + describe(*table) : fmt::format(" named `{}`", operation->node));
  for (const auto& frame : frames) {
    const auto model = is_user_code(frame) ? sources.find(frame.file) : nullptr;
    // The frame of a compiled function stays at its first line.
    const bool is_innermost = &frame == user_frame(frames, {});
    const auto line =
        model ? line_of_operation(model->lines, *operation, table ? table->name : "", is_innermost ? *frame.line : 0)
              : std::nullopt;
    if (line) return text + fmt::format("{}\n{}\n{}", frame.file, *line, function_around(model->lines, *line));
  }
  return text;
}

}  // namespace

void add_model_line(Report& report, const History& history, const LaunchMatch& launch, Sources& sources) {
  if (!contains(report.message, "index out of bounds: ")) return;
  // The generated file stays on the job's machine.
  const auto traced = history.remembered(fmt::format("check {} {}", launch.time, report.message),
                                         [&](Machine&) { return trace_check(report, history, launch, sources); });
  const auto parts = split(traced, '\n');
  if (traced.empty()) return;
  report.evidence.emplace_back(parts[0]);
  const auto line = parts.size() == 4 ? parse_unsigned(parts[2]) : std::nullopt;
  if (!line) return;
  auto& site = *report.launch_site;
  site.model_frame = {std::string(parts[3]), std::string(parts[1]), static_cast<int>(*line)};
  site.model_line = sources.line(site.model_frame->file, *site.model_frame->line);
}

}  // namespace warpsight::history
