#include "debugger/unattended/nan_run.hpp"

#include <algorithm>
#include <chrono>
#include <csignal>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/binary/cubin.hpp"
#include "debugger/history/status.hpp"
#include "debugger/unattended/attached_process.hpp"
#include "debugger/unattended/job.hpp"
#include "debugger/unattended/job_setup.hpp"
#include "debugger/unattended/missed_fault.hpp"

namespace warpsight {
namespace {

void run_to(Session& session, const BreakpointRequest& place, Motion motion) {
  const int breakpoint = session.add_breakpoint(place).number;
  session.move(motion);
  if (session.stop() == nullptr || session.stop()->breakpoint != breakpoint)
    fail("The second run did not come to the same NaN. If the job draws random numbers, give it a fixed seed.");
  session.delete_breakpoint(breakpoint);
}

// For a session that has stopped in it.
std::optional<Address> address_of_kernel(Session& session, const std::string& mangled) {
  const auto snapshot = session.snapshot();
  const auto slot = session.gpu_focus().slot;
  const auto* warp = snapshot->warp_at(slot);
  const auto image = warp != nullptr ? snapshot->code_at(slot.device, warp->pc) : std::nullopt;
  if (!image) return std::nullopt;
  const sass::Cubin cubin(image->relocated);
  const auto* kernel = cubin.function_named(mangled);
  return kernel != nullptr && kernel->contains(warp->pc) ? std::optional(kernel->address) : std::nullopt;
}

void run_to_store(Session& session, const std::vector<std::string>& command, const nan::FoundNan& found) {
  const auto& [report, position] = found;
  session.open_program(command.at(0));
  session.set_arguments(shell_join({command.begin() + 1, command.end()}));
  run_to(session, parse_breakpoint(fmt::format("launch {} number {}", position.symbol, position.run)), Motion::run);
  const auto entry = address_of_kernel(session, position.symbol);
  const auto& thread = report.culprit->threads.at(0).place;
  BreakpointRequest store{.location = place(report.frames.at(0)), .block = thread.block, .thread = thread.thread};
  if (position.offset && entry) {
    store.location = fmt::format("*{:#x}", *entry + *position.offset);
    store.condition = position.condition;
  }
  run_to(session, store, Motion::resume);
}

void debug_nan(const RunRequest& request, const nan::FoundNan& found) {
  request.notice("Running the job again in the debugger, up to that store.");
  Session session(request.debugger);
  try {
    run_to_store(session, request.command, found);
  } catch (const Error& error) {
    request.notice(error.what());
  }
  request.debug(session);
}

void keep_evidence(const RunRequest& request, const nan::NanSearch& search) {
  try {
    write_file_atomically(request.dump, search.evidence());
  } catch (const Error& error) {
    request.notice(fmt::format("No evidence was kept: {}", error.what()));
  }
}

// The Sanitizer API turns the driver's dumps off, so only the error code is left.
std::vector<Report> faults_of(const RunRequest& request, const std::string& history_folder) {
  const auto& machine = request.debugger.machine;
  Sources sources(machine, request.debugger.source_mappings);
  std::vector<Report> reports;
  for (const auto& status : history_folder.empty() ? std::vector<history::ProcessStatus>()
                                                   : history::read_statuses(*machine, history_folder)) {
    if (!status.error) continue;
    const auto history = read_history(machine, history_folder, status.process);
    reports.push_back(report_missed_fault(status.process, history ? &*history : nullptr,
                                          {"Faults can't be caught under --nan.", "Run it again without."}, sources));
  }
  return reports;
}

}  // namespace

RunOutcome run_until_nan(const RunRequest& request, const nan::NanOptions& options, Scratch& scratch) {
  const auto& machine = request.debugger.machine;
  if (request.debug) machine->require_tool("cuda-gdb");
  JobSetup setup{.invocation = {request.command}};
  if (const auto obstacle = add_library(request, scratch, setup); obstacle && request.keeps_history)
    request.notice(obstacle->rule + " " + obstacle->cure);
  nan::NanSearch search(
      machine, request.debugger.source_mappings, options, !request.dump.empty(),
      {request.notice, [&](int process) { return read_history(machine, setup.history_folder, process); }});
  std::ranges::copy(search.environment(), std::back_inserter(setup.invocation.environment));

  auto job = start_job(machine, setup.invocation);
  const auto found = search.found();
  while (!found.ready() && !job->exited().wait_for(std::chrono::milliseconds(20))) {
  }
  // A handler of SIGTERM would wait for the kernel that is held.
  if (found.ready()) job->signal(job->processes(), SIGKILL);
  job->end();
  RunOutcome outcome{job->exited().get()};
  job.reset();
  search.await_verdicts();
  if (!request.dump.empty()) keep_evidence(request, search);
  outcome.reports = found.ready() ? std::vector{found.get().report} : faults_of(request, setup.history_folder);
  if (outcome.reports.empty()) {
    search.require_complete();
  } else {
    request.reported(outcome, 0);
  }
  if (found.ready() && request.debug) debug_nan(request, found.get());
  return outcome;
}

}  // namespace warpsight
