#pragma once

// The handler of each request has its name.

#include "ui_dap/requests/requests.hpp"

namespace warpsight::dap {

Json on_attach(Exchange& exchange);
Json on_cancel(Exchange& exchange);
Json on_change_cuda_focus(Exchange& exchange);
Json on_completions(Exchange& exchange);
Json on_configuration_done(Exchange& exchange);
Json on_continue(Exchange& exchange);
Json on_disassemble(Exchange& exchange);
Json on_disconnect(Exchange& exchange);
Json on_evaluate(Exchange& exchange);
Json on_exception_info(Exchange& exchange);
Json on_initialize(Exchange& exchange);
Json on_launch(Exchange& exchange);
Json on_next(Exchange& exchange);
Json on_pause(Exchange& exchange);
Json on_read_memory(Exchange& exchange);
Json on_restart(Exchange& exchange);
Json on_reverse_continue(Exchange& exchange);
Json on_scopes(Exchange& exchange);
Json on_set_breakpoints(Exchange& exchange);
Json on_set_exception_breakpoints(Exchange& exchange);
Json on_set_expression(Exchange& exchange);
Json on_set_function_breakpoints(Exchange& exchange);
Json on_set_instruction_breakpoints(Exchange& exchange);
Json on_set_variable(Exchange& exchange);
Json on_source(Exchange& exchange);
Json on_stack_trace(Exchange& exchange);
Json on_step_back(Exchange& exchange);
Json on_step_in(Exchange& exchange);
Json on_step_out(Exchange& exchange);
Json on_terminate(Exchange& exchange);
Json on_threads(Exchange& exchange);
Json on_variables(Exchange& exchange);

}  // namespace warpsight::dap
