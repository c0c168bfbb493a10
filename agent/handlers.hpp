#pragma once

// Each records a call, passes it on, and returns its result. hooks.def says which function gets which.

#include "agent/call.hpp"

namespace warpsight::agent {

// interpose.cpp
int on_get_proc_address(Intercepted& call);

// launches.cpp
int on_launch(Intercepted& call);
int on_launch_with_config(Intercepted& call);
int on_cooperative_launch(Intercepted& call);
int on_add_kernel_node(Intercepted& call);

// kernels.cpp
int on_load_code(Intercepted& call);
int on_unload_code(Intercepted& call);
int on_get_function(Intercepted& call);
int on_get_kernel(Intercepted& call);
int on_function_of_kernel(Intercepted& call);
int on_create_program(Intercepted& call);

// graphs.cpp
int on_begin_capture(Intercepted& call);
int on_end_capture(Intercepted& call);
int on_create_graph(Intercepted& call);
int on_add_child_graph(Intercepted& call);
int on_derive_from_graph(Intercepted& call);
int on_update_graph(Intercepted& call);
int on_graph_launch(Intercepted& call);

// streams.cpp
int on_create_context(Intercepted& call);
int on_create_stream(Intercepted& call);
int on_copy(Intercepted& call);
int on_copy_to_host(Intercepted& call);
int on_memset(Intercepted& call);
int on_host_function(Intercepted& call);
int on_value_wait(Intercepted& call);
int on_event_record(Intercepted& call);
int on_event_wait(Intercepted& call);
int on_synchronize(Intercepted& call);
int on_event_synchronize(Intercepted& call);
int on_stream_query(Intercepted& call);
int on_event_query(Intercepted& call);
// For a call that may wait for the GPU, and has no other effect worth recording.
int on_blocking_call(Intercepted& call);

// memory.cpp
int on_allocate(Intercepted& call);
int on_allocate_pitched(Intercepted& call);
int on_free(Intercepted& call);
int on_map(Intercepted& call);
int on_unmap(Intercepted& call);
int on_torch_block(Intercepted& call);

// tools.cpp
int on_cupti_subscribe(Intercepted& call);
int on_sanitizer_subscribe(Intercepted& call);

}  // namespace warpsight::agent
