#include "ui_tty/console/preference_sync.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace warpsight::console {
namespace {

// Empty for an attached process, which has no stable name, and for a recording, whose breakpoints are fixed.
std::string lasting_name(const Model& model) {
  const auto& target = model.session.target();
  std::string path;
  if (const auto* const program = std::get_if<ProgramTarget>(&target)) path = program->path;
  if (const auto* const dump = std::get_if<DumpTarget>(&target)) path = dump->path;
  if (const auto* const server = std::get_if<ServerTarget>(&target)) path = server->program;
  if (path.empty() || model.is_replay()) return "";
  const auto& machine = *model.session.machine();
  if (!machine.is_local()) return machine.name() + ":" + path;
  std::error_code error;
  const auto absolute = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return error ? path : absolute.string();
}

// Breakpoints at addresses are left out, since addresses differ from run to run.
std::vector<SavedBreakpoint> lasting_breakpoints(const Session& session) {
  std::vector<SavedBreakpoint> saved;
  for (const auto& breakpoint : session.breakpoints()) {
    const auto& request = breakpoint.request;
    if (request.kind == BreakpointRequest::Kind::other || request.temporary || request.location.starts_with("*0x")) {
      continue;
    }
    auto command = command_for(request);
    if (std::ranges::count(saved, command, &SavedBreakpoint::command) > 0) continue;
    saved.push_back({std::move(command), request.enabled});
  }
  return saved;
}

}  // namespace

void PreferenceSync::follow_target() {
  const auto program = lasting_name(model_);
  if (program == program_) return;
  program_ = program;
  saved_.reset();
  unrestored_.clear();
  if (program.empty()) return;
  try {
    const auto loaded = load_preferences(program);
    // Keys may have been pressed while the program was loading.
    if (loaded != Preferences{}) {
      auto early = std::exchange(model_.preferences, loaded);
      auto& watches = model_.preferences.watches;
      std::ranges::copy_if(early.watches, std::back_inserter(watches),
                           [&](const Watch& watch) { return std::ranges::count(loaded.watches, watch) == 0; });
      if (model_.report && early.arrangement.order[0] == PaneId::diagnosis) model_.raise(PaneId::diagnosis);
    }
    saved_ = loaded;
    unrestored_ = std::exchange(saved_->breakpoints, {});
  } catch (const Error& error) {
    model_.show_error(error.what());
  }
}

void PreferenceSync::restore_breakpoints() {
  if (!saved_ || model_.is_dump()) return;
  const auto existing = lasting_breakpoints(model_.session);
  for (const auto& saved : std::exchange(unrestored_, {})) {
    try {
      if (std::ranges::count(existing, saved.command, &SavedBreakpoint::command) == 0) {
        model_.interpreter.execute(saved.command);
        if (!saved.enabled)
          model_.interpreter.execute(fmt::format("disable {}", model_.session.breakpoints().back().number));
      }
    } catch (const Error& error) {
      model_.show_error(fmt::format("Can't restore '{}': {}", saved.command, error.what()));
      // If cuda-gdb has gone, the breakpoints aren't to blame, so they stay in the file.
      if (std::holds_alternative<Lost>(model_.session.state())) return;
    }
    // From now on it is this console's to keep or to drop.
    if (std::ranges::count(saved_->breakpoints, saved) == 0) saved_->breakpoints.push_back(saved);
  }
}

void PreferenceSync::save() {
  if (!saved_ || lasting_name(model_) != program_) return;
  model_.preferences.breakpoints = lasting_breakpoints(model_.session);
  if (model_.preferences == *saved_) return;
  try {
    update_preferences(program_, *saved_, model_.preferences);
    saved_ = model_.preferences;
  } catch (const Error& error) {
    saved_.reset();
    model_.show_error(error.what());
  }
}

}  // namespace warpsight::console
