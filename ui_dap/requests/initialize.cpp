#include "ui_dap/requests/handlers.hpp"

namespace warpsight::dap {

Json on_initialize(Exchange& exchange) {
  const auto& arguments = exchange.arguments();
  if (arguments.text("pathFormat").value_or("path") != "path") fail("'pathFormat' must be \"path\".");
  auto& editor = exchange.connection.editor;
  editor.first_line = arguments.flag("linesStartAt1").value_or(true) ? 1 : 0;
  editor.first_column = arguments.flag("columnsStartAt1").value_or(true) ? 1 : 0;
  editor.shows_progress = arguments.flag("supportsProgressReporting").value_or(false);
  editor.takes_invalidation = arguments.flag("supportsInvalidatedEvent").value_or(false);

  Json capabilities;
  for (const auto* const name :
       {"supportsCancelRequest", "supportsCompletionsRequest", "supportsConditionalBreakpoints",
        "supportsConfigurationDoneRequest", "supportsDelayedStackTraceLoading", "supportsDisassembleRequest",
        "supportsEvaluateForHovers", "supportsExceptionInfoRequest", "supportsFunctionBreakpoints",
        "supportsHitConditionalBreakpoints", "supportsInstructionBreakpoints", "supportsLogPoints",
        "supportsReadMemoryRequest", "supportsRestartRequest", "supportsSetExpression", "supportsSetVariable",
        "supportsSteppingGranularity", "supportsTerminateRequest", "supportTerminateDebuggee"}) {
    capabilities[name] = true;
  }
  capabilities["exceptionBreakpointFilters"] = {{{"filter", "launch"}, {"label", "Kernel launches"}},
                                                {{"filter", "api_error"}, {"label", "Failing CUDA API calls"}}};
  return capabilities;
}

}  // namespace warpsight::dap
