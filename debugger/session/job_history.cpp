#include "debugger/session/job_history.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/evidence/evidence.hpp"
#include "debugger/targets/execution.hpp"

namespace warpsight {

// A recording has to hold every fact that its session showed, and a history is too large to keep at each stop.
bool JobHistory::is_wanted() const { return options_.keeps_history && !options_.backend; }

void JobHistory::prepare_to_run() {
  if (!is_wanted() || !trouble_.empty()) return;
  auto& machine = *options_.machine;
  try {
    if (library_.empty()) {
      folder_ = machine.make_scratch();
      library_ = history::place_library(machine, *folder_);
    } else {
      history::remove_histories(machine, folder_->path());
    }
  } catch (const Error& error) {
    trouble_ = error.what();
    return listeners_.warn(trouble_);
  }
  const auto present = [&](const std::string& name) { return gdb::program_variable(link_, name); };
  for (const auto& [name, value] : history::library_environment(library_, folder_->path(), present)) {
    gdb::set_program_variable(link_, name, value);
  }
}

std::string JobHistory::folder_of(const Target& target) const {
  if (!is_wanted()) return "";
  // A process that waits at its exception is diagnosed while it is being attached to, before it is the target.
  const bool is_attaching = std::holds_alternative<NoTarget>(target) && pid_ != 0;
  if (is_attaching || std::holds_alternative<AttachedTarget>(target))
    return history::folder_used_by(*options_.machine, pid_);
  return std::holds_alternative<ProgramTarget>(target) && !library_.empty() ? folder_->path() : "";
}

std::optional<history::History> JobHistory::find(const Target& target, Snapshot* dump) const {
  if (dump != nullptr) {
    const auto packed = evidence_in_dump(*dump).value_or(Evidence{}).history;
    return packed.empty() ? std::nullopt : std::optional(history::History::unpack(packed));
  }
  const auto folder = folder_of(target);
  if (folder.empty()) return std::nullopt;
  auto found = history::History::read(options_.machine, folder, pid_);
  if (found || !std::holds_alternative<ProgramTarget>(target)) return found;
  // The process that uses the GPU may be a child of the one that was started.
  const auto others = history::read_statuses(*options_.machine, folder);
  return others.size() == 1 ? history::History::read(options_.machine, folder, others[0].process) : std::nullopt;
}

std::shared_ptr<const history::History> JobHistory::read(const Target& target, Snapshot* dump) {
  const auto epoch = link_.epoch();
  if (read_at_ == epoch && !link_.is_executing()) return history_;
  std::optional<history::History> found;
  try {
    found = find(target, dump);
    damage_.clear();
  } catch (const Error& error) {
    damage_ = error.what();
  }
  read_at_ = epoch;
  return history_ = found ? std::make_shared<const history::History>(std::move(*found)) : nullptr;
}

std::string JobHistory::absence(const Target& target) const {
  if (!damage_.empty()) return damage_;
  if (!options_.keeps_history) return "The job's history is turned off. Leave out --no-history.";
  if (options_.backend) return "A session that is recorded or replayed keeps no history of the job.";
  if (std::holds_alternative<DumpTarget>(target)) return "This dump holds no history. Those of 'warpsight run' do.";
  if (std::holds_alternative<AttachedTarget>(target) || std::holds_alternative<ServerTarget>(target)) {
    return "This process has no history: warpsight did not start it, or it has made no CUDA call.";
  }
  if (!trouble_.empty()) return trouble_;
  if (library_.empty()) return "The program is not being run. Start it with 'run'.";
  return "The program has made no CUDA call that warpsight could see.";
}

bool is_about_library_probe(std::string_view message) {
  return contains(message, " error detected: ") &&
         (contains(message, "GetParamInfo") || contains(message, "outside of kernel parameter count"));
}

}  // namespace warpsight
