#include "debugger/session/build_advice.hpp"

#include "debugger/diagnosis/wording/advice.hpp"

namespace warpsight {
namespace {

std::string stopped_kernel(const Stop& stop) {
  return stop.report && stop.report->grid ? stop.report->grid->kernel : stop.place.function + "()";
}

}  // namespace

std::string advice_for_variables(const Session& session) {
  const auto* const stop = session.stop();
  return stop != nullptr ? advice_for_variables(stopped_kernel(*stop), stop->place.file) : advice_for_variables("", "");
}

std::string advice_for_lines(const Session& session) {
  const auto* const stop = session.stop();
  if (stop != nullptr && std::holds_alternative<GpuFocus>(session.focus()))
    return advice_for_lines(stopped_kernel(*stop));
  return "Build with -g, and kernels with -lineinfo or -G.";
}

}  // namespace warpsight
