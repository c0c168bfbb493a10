#include "agent/streams.hpp"

#include <algorithm>
#include <cstdlib>

#include "agent/graphs.hpp"
#include "agent/handlers.hpp"
#include "agent/hash_map.hpp"
#include "agent/store.hpp"

namespace warpsight::agent {
namespace {

constexpr Handle legacy_stream = 1;
constexpr Handle per_thread_stream = 2;

struct Context {
  std::uint32_t number;
  std::uint64_t least_grids;
  std::uint64_t most_grids;
};

struct KnownStream {
  std::uint32_t number;
  bool has_number;
  bool waits_for_default_stream;
};

struct RecordedEvent {
  std::uint64_t time;  // Zero if it was last recorded in a capture.
  std::uint32_t stream;
};

HashMap<Context, 256> contexts;
HashMap<KnownStream, 8192> streams;
HashMap<RecordedEvent, 16384> events;

Context& context_of(Handle handle) {
  static std::uint32_t count;
  auto& context = contexts[handle | 1];
  if (context.number == 0) context.number = ++count;
  return context;
}

void mark_finished(std::uint32_t number, std::uint64_t time) {
  auto& all = history().streams;
  auto& stream = all[number % all.size()];
  if (stream.number == number) stream.finished_until = std::max(stream.finished_until, time);
}

// The driver does memsets and other copies with kernels of its own, but leaves these to a copy engine.
bool has_end_on_host(const Intercepted& call) {
  constexpr int memory_type = 2;
  constexpr unsigned device_memory = 2;
  const auto name = call.name();
  if (name.starts_with("cuMemcpyHtoD") || name.starts_with("cuMemcpyDtoH")) return true;
  const auto is_on_host = [](Word address) {
    int attribute = memory_type;
    unsigned type = device_memory;
    void* answer = &type;
    return driver().pointer_attributes(1, &attribute, &answer, address) == success && type < device_memory;
  };
  return (name == "cuMemcpy" || name == "cuMemcpyAsync") && driver().pointer_attributes != nullptr &&
         (is_on_host(call[0]) || is_on_host(call[1]));
}

// `complete` fills in what is particular to the kind.
template <class Complete>
int queue(Intercepted& call, OperationKind kind, Complete complete) {
  const auto destination = destination_of(call);
  const bool may_use_grid = destination.capture == 0 &&
                            (kind == OperationKind::memset || (kind == OperationKind::copy && !has_end_on_host(call)));
  CallRecord record(call);
  Operation* entry = nullptr;
  std::uint64_t time = 0;
  {
    const Lock lock;
    const auto operation = begin_operation(kind, record, destination, call.stacks(Purpose::other));
    if (destination.capture == 0) entry = &log_queued(operation, destination);
    if (may_use_grid) allow_for_driver_grids(destination.context, 1);
    complete(entry);
    time = history().header.time;
  }
  const int result = call.pass_on();
  const Lock lock;
  if (entry != nullptr) set_result(*entry, time, result);
  if (entry != nullptr && call.hook.handle == on_copy_to_host && result == success) {
    mark_finished(stream_number(destination), time);
  }
  return record.end(result);
}

int queue(Intercepted& call, OperationKind kind) {
  return queue(call, kind, [](Operation*) {});
}

// A call that returns once the work that it names is done. `adjust` may narrow that work down.
template <class Adjust>
int wait(Intercepted& call, Adjust adjust) {
  const auto destination = destination_of(call);
  CallRecord record(call);
  Call awaited{};
  {
    const Lock lock;
    auto& entry =
        record.begin(call.stacks(Purpose::other), stream_number(destination), context_number(destination.context));
    adjust(entry);
    awaited = entry;
  }
  const int result = call.pass_on();
  const Lock lock;
  if (result == success && call.hook.handle != on_blocking_call) {
    if (awaited.stream != no_stream) {
      mark_finished(awaited.stream, awaited.until);
    } else {
      for (const auto& stream : history().streams) {
        if (stream.context == awaited.context) mark_finished(stream.number, awaited.until);
      }
    }
  }
  return record.end(result);
}

}  // namespace

Destination destination_of(const Intercepted& call) {
  const int position = call.hook.stream_argument;
  if (position != takes_no_stream) return destination_of(call, position == uses_default_stream ? 0 : call[position]);
  Destination destination;
  if (driver().current_context != nullptr) driver().current_context(&destination.context);
  return destination;
}

Destination destination_of(const Intercepted& call, Handle stream) {
  constexpr int capture_is_active = 1;
  const auto& ask = driver();
  Destination destination{.stream = stream != 0 ? stream : call.is_per_thread() ? per_thread_stream : legacy_stream};
  if (ask.current_context != nullptr) ask.current_context(&destination.context);
  if (!is_any_capture_open() || destination.stream == legacy_stream || ask.capture_of == nullptr) return destination;
  int status = 0;
  std::uint64_t id = 0;
  if (ask.capture_of(destination.stream, &status, &id) == success && status == capture_is_active) {
    destination.capture = id + 1;
  }
  return destination;
}

std::uint32_t context_number(Handle context) { return context_of(context).number; }

std::uint32_t stream_number(const Destination& destination) {
  static std::uint32_t count;
  static bool has_default;
  if (destination.stream == 0) return no_stream;
  const bool is_legacy = destination.stream == legacy_stream;
  const bool is_implicit = is_legacy || destination.stream == per_thread_stream;
  const auto key = is_implicit ? mix(destination.context, is_legacy ? 0 : this_thread()) | 1 : destination.stream;
  auto& known = streams[key];
  if (!known.has_number) {
    known.number = is_legacy && !has_default ? 0 : ++count;
    known.has_number = true;
    has_default = has_default || is_legacy;
  }
  auto& all = history().streams;
  auto& stream = all[known.number % all.size()];
  if (stream.context == 0 || stream.number != known.number) {
    stream = {known.number, context_number(destination.context), is_legacy,
              !is_implicit && !known.waits_for_default_stream};
  }
  return known.number;
}

Operation begin_operation(OperationKind kind, CallRecord& record, const Destination& destination, Stacks stacks,
                          ItemId symbol) {
  const auto stream = stream_number(destination);
  record.begin(stacks, stream, context_number(destination.context)).symbol = symbol;
  return {.kind = kind, .result = not_returned, .stream = stream, .thread = this_thread(), .stacks = stacks};
}

Operation& log_queued(Operation operation, const Destination& destination) {
  auto& context = context_of(destination.context);
  if (operation.kind == OperationKind::kernel) {
    ++context.least_grids;
    ++context.most_grids;
  }
  operation.least_grid_id = context.least_grids;
  operation.greatest_grid_id = context.most_grids;
  operation.time = next_time();
  return append(history().queued.operations, operation);
}

void allow_for_driver_grids(Handle context, std::uint64_t count) { context_of(context).most_grids += count; }

void set_result(Operation& entry, std::uint64_t time, int result) {
  if (entry.time == time) entry.result = static_cast<std::uint16_t>(result);
}

int on_create_context(Intercepted& call) {
  const int result = on_blocking_call(call);
  const Lock lock;
  if (result == success) history().header.has_context = 1;
  return result;
}

int on_create_stream(Intercepted& call) {
  constexpr Word non_blocking = 1;
  const int result = call.pass_on();
  const Lock lock;
  if (result == success) streams[load<Handle>(call[0])] = {.waits_for_default_stream = (call[1] & non_blocking) == 0};
  return result;
}

int on_copy(Intercepted& call) { return queue(call, OperationKind::copy); }
int on_copy_to_host(Intercepted& call) { return queue(call, OperationKind::copy); }
int on_memset(Intercepted& call) { return queue(call, OperationKind::memset); }
int on_host_function(Intercepted& call) { return queue(call, OperationKind::host_function); }
int on_value_wait(Intercepted& call) { return queue(call, OperationKind::value_wait); }

int on_event_record(Intercepted& call) {
  return queue(call, OperationKind::event_record, [&](const Operation* entry) {
    events[call[0] | 1] = entry != nullptr ? RecordedEvent{entry->time, entry->stream} : RecordedEvent{};
  });
}

int on_event_wait(Intercepted& call) {
  return queue(call, OperationKind::event_wait, [&](Operation* entry) {
    const auto* const event = events.find(call[1] | 1);
    if (entry == nullptr) return;
    entry->awaited_stream = event != nullptr && event->time != 0 ? event->stream : no_stream;
    entry->ordinal = event != nullptr ? event->time : 0;
  });
}

int on_synchronize(Intercepted& call) {
  // The second version of cuCtxSynchronize names a context, which the first one's register may only seem to hold.
  return wait(call, [&](Call& entry) {
    const auto* const named = entry.stream == no_stream && call[0] != 0 ? contexts.find(call[0] | 1) : nullptr;
    if (named != nullptr && named->number != entry.context) entry.until = 0;
  });
}

int on_event_synchronize(Intercepted& call) {
  return wait(call, [&](Call& entry) {
    const auto* const event = events.find(call[0] | 1);
    entry.until = event != nullptr ? event->time : 0;
    if (entry.until != 0) entry.stream = event->stream;
  });
}

int on_blocking_call(Intercepted& call) {
  return wait(call, [](Call&) {});
}

int on_stream_query(Intercepted& call) {
  const auto destination = destination_of(call);
  const auto time = std::atomic_ref(history().header.time).load(std::memory_order_relaxed);
  const int result = call.pass_on();
  const Lock lock;
  if (result == success) mark_finished(stream_number(destination), time);
  note_error(call, result);
  return result;
}

int on_event_query(Intercepted& call) {
  const auto time = std::atomic_ref(history().header.time).load(std::memory_order_relaxed);
  const int result = call.pass_on();
  const Lock lock;
  const auto* const event = result == success ? events.find(call[0] | 1) : nullptr;
  if (event != nullptr && event->time != 0 && event->time <= time) mark_finished(event->stream, event->time);
  note_error(call, result);
  return result;
}

}  // namespace warpsight::agent
