#include "ui_dap/requests/handlers.hpp"
#include "ui_dap/state/stop_description.hpp"

namespace warpsight::dap {

// Editors show `stackTrace` as preformatted text, so the report goes there.
Json on_exception_info(Exchange& exchange) {
  const auto* const stop = exchange.debuggee().session.stop();
  const auto description = stop != nullptr ? describe_stop(*stop) : StopDescription{};
  if (description.id.empty()) fail("The program has not stopped at an exception.");
  Json details{{"message", description.summary}, {"typeName", description.title}};
  if (!description.details.empty()) details["stackTrace"] = description.details;
  return {{"exceptionId", description.id},
          {"description", description.summary},
          {"breakMode", "always"},
          {"details", details}};
}

}  // namespace warpsight::dap
