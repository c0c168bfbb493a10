#pragma once

// Numbers contexts and streams, and logs what is put on a stream.

#include <cstdint>
#include <span>

#include "agent/call.hpp"
#include "agent/driver.hpp"

namespace warpsight::agent {

// Where a call puts its work. Finding that out asks the driver, so it is done before taking the lock.
struct Destination {
  Handle context = 0;
  Handle stream = 0;          // Never null, but for a call that has no stream.
  std::uint64_t capture = 0;  // The driver's id of the capture that the stream is in, or zero.
};

Destination destination_of(const Intercepted& call);
Destination destination_of(const Intercepted& call, Handle stream);

// The rest needs the lock.
std::uint32_t context_number(Handle context);
// `no_stream` for a call that has none.
std::uint32_t stream_number(const Destination& destination);
// Begins the record of a call, and returns the operation that it is about to queue.
Operation begin_operation(OperationKind kind, CallRecord& record, const Destination& destination, Stacks stacks,
                          ItemId symbol = 0);

// Sets the operation's time, and bounds the id that the driver gives its grid.
Operation& log_queued(Operation operation, const Destination& destination);
// The driver may have used up to that many ids for grids of its own.
void allow_for_driver_grids(Handle context, std::uint64_t count);
// Notes the call's result, unless the entry has been overwritten since.
void set_result(Operation& entry, std::uint64_t time, int result);

}  // namespace warpsight::agent
