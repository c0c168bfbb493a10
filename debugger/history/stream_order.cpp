#include "debugger/history/stream_order.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>

namespace warpsight::history {
namespace {

// The legacy default stream takes turns with every stream of its context that was not made non-blocking.
bool take_turns(const agent::Stream& a, const agent::Stream& b) {
  return a.context == b.context && a.is_non_blocking == 0 && b.is_non_blocking == 0 &&
         (a.is_legacy_default != 0 || b.is_legacy_default != 0);
}

std::vector<const agent::Stream*> blocking_streams(const HistoryFile& file) {
  std::vector<const agent::Stream*> streams;
  for (const auto& stream : file->streams) {
    if (stream.context != 0 && stream.is_non_blocking == 0) streams.push_back(&stream);
  }
  return streams;
}

}  // namespace

std::vector<const agent::Operation*> with_predecessors(const HistoryFile& file, StreamTimes times) {
  const auto raise = [&](std::uint32_t stream, std::uint64_t time) { times[stream] = std::max(times[stream], time); };
  const auto blocking = blocking_streams(file);
  std::vector<const agent::Operation*> found;
  for (const auto* const operation : file.queued() | std::views::reverse) {
    if (operation->time > times[operation->stream]) continue;
    found.push_back(operation);
    if (operation->kind == agent::OperationKind::event_wait) raise(operation->awaited_stream, operation->ordinal);
    const auto* const own = file.stream(operation->stream);
    if (own == nullptr || own->is_non_blocking != 0) continue;
    for (const auto* const other : blocking) {
      if (take_turns(*own, *other)) raise(other->number, operation->time);
    }
  }
  std::ranges::reverse(found);
  return found;
}

std::vector<const agent::Operation*> unfinished_operations(const HistoryFile& file) {
  StreamTimes finished;
  for (const auto& stream : file->streams) {
    if (stream.context != 0) finished[stream.number] = stream.finished_until;
  }
  std::vector<const agent::Operation*> rest;
  std::ranges::set_difference(file.queued(), with_predecessors(file, finished), std::back_inserter(rest), {},
                              &agent::Operation::time, &agent::Operation::time);
  return rest;
}

bool must_finish_before(const HistoryFile& file, const agent::Operation& first, const agent::Operation& second) {
  const auto earlier = with_predecessors(file, {{second.stream, second.time}});
  return std::ranges::find(earlier, &first) != earlier.end();
}

}  // namespace warpsight::history
