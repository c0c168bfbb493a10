#include <algorithm>
#include <array>

#include "ui_dap/requests/handlers.hpp"

namespace warpsight::dap {

const RequestSpec* find_request(std::string_view name) {
  static constexpr auto requests = std::to_array<RequestSpec>({
      {"attach", on_attach, Needs::nothing, "Attaching"},
      {"cancel", on_cancel, Needs::nothing},
      {"changeCudaFocus", on_change_cuda_focus, Needs::stop, "Moving the focus"},
      {"completions", on_completions, Needs::stop},
      {"configurationDone", on_configuration_done, Needs::debuggee, "Starting the program"},
      {"continue", on_continue, Needs::stop},
      {"disassemble", on_disassemble, Needs::stop, "Disassembling"},
      {"disconnect", on_disconnect, Needs::nothing},
      {"evaluate", on_evaluate, Needs::debuggee, "Evaluating"},
      {"exceptionInfo", on_exception_info, Needs::stop},
      {"initialize", on_initialize, Needs::nothing},
      {"launch", on_launch, Needs::nothing, "Opening"},
      {"next", on_next, Needs::stop},
      {"pause", on_pause, Needs::debuggee},
      {"readMemory", on_read_memory, Needs::stop, "Reading memory"},
      {"restart", on_restart, Needs::debuggee, "Restarting"},
      {"reverseContinue", on_reverse_continue, Needs::stop},
      {"scopes", on_scopes, Needs::stop},
      {"setBreakpoints", on_set_breakpoints, Needs::debuggee, "Setting breakpoints"},
      {"setExceptionBreakpoints", on_set_exception_breakpoints, Needs::debuggee},
      {"setExpression", on_set_expression, Needs::stop},
      {"setFunctionBreakpoints", on_set_function_breakpoints, Needs::debuggee, "Setting breakpoints"},
      {"setInstructionBreakpoints", on_set_instruction_breakpoints, Needs::debuggee, "Setting breakpoints"},
      {"setVariable", on_set_variable, Needs::stop},
      {"source", on_source, Needs::debuggee, "Fetching the source"},
      {"stackTrace", on_stack_trace, Needs::stop, "Reading the stack"},
      {"stepBack", on_step_back, Needs::stop},
      {"stepIn", on_step_in, Needs::stop},
      {"stepOut", on_step_out, Needs::stop},
      {"terminate", on_terminate, Needs::debuggee},
      {"threads", on_threads, Needs::debuggee, "Listing threads"},
      {"variables", on_variables, Needs::stop, "Reading variables"},
  });
  const auto* const found = std::ranges::find(requests, name, &RequestSpec::name);
  return found != requests.end() ? found : nullptr;
}

}  // namespace warpsight::dap
