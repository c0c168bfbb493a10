#include "debugger/unattended/look.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/diagnosis/diagnose.hpp"
#include "debugger/diagnosis/progress.hpp"

namespace warpsight {
namespace {

using namespace std::chrono_literals;

constexpr int least_samples = 3;

void run_for(Session& session, Duration pause) {
  Timer timer;
  timer.start(pause, [&] { session.interrupt(); });
  session.move(Motion::resume);
}

LookResult sample(Session& session, const LookRequest& request) {
  ProgressWatch watch;
  Duration ran{};  // Time spent stopped by us proves nothing.
  // The first pause is short, so that a kernel that is merely slow is soon left alone.
  for (Duration pause = 50ms; !request.abandoned(); pause = std::clamp<Duration>(request.window / 2, 50ms, 2s)) {
    const auto* const stop = session.stop();
    if (stop == nullptr) return {.finding = "it has ended"};
    if (stop->kind == StopKind::fault || stop->kind == StopKind::trap || stop->kind == StopKind::assertion) {
      return {*session.explain()};
    }
    if (session.snapshot()->warps().empty()) return {.finding = "it has no kernel running"};
    const auto finding = watch.observe(*session.snapshot(), session.disassembler());
    if (finding.progress == Progress::advancing) return {.finding = "its GPU work is advancing"};
    if (finding.progress == Progress::busy) return {.finding = "its kernel is still computing"};
    if (finding.progress == Progress::stalled && finding.samples >= least_samples && ran >= request.window) {
      return {diagnose(*session.snapshot(), session.disassembler(), session.sources(), {finding})};
    }
    run_for(session, pause);
    ran += pause;
  }
  return {.finding = "the look was cut short"};
}

void write_dump(Session& session, const std::string& path, Report& report) {
  try {
    session.pass_through(
        "generate-core-file --no-cpu --cuda-flags skip_global_memory,skip_constbank_memory --cuda-core-file " +
        shell_quote(path));
  } catch (const Error& error) {
    report.missing.push_back(fmt::format("No dump was written: {}", error.what()));
  }
}

}  // namespace

LookResult look_at(const SessionOptions& options, const LookRequest& request) {
  Session session(options);
  try {
    session.attach(request.process);
    // The job's own signals are none of our business.
    session.pass_through("handle all nostop noprint pass");
    auto result = sample(session, request);
    if (result.report) write_dump(session, request.dump, *result.report);
    // Letting go after a fault would let the program carry on as if there had been none.
    if (result.report && !result.report->hang && session.has_process()) session.kill();
    session.close();
    return result;
  } catch (const Error&) {
    session.close();
    throw;
  }
}

}  // namespace warpsight
