#include "agent/call.hpp"

#include <algorithm>

#include "agent/native_stack.hpp"
#include "agent/store.hpp"
#include "agent/variables.hpp"

namespace warpsight::agent {
namespace {

CallName call_name(std::string_view name) {
  CallName text{};
  std::memcpy(text.data(), name.data(), std::min(name.size(), text.size() - 1));
  return text;
}

}  // namespace

int Intercepted::pass_on() const {
  const auto& [a, b, c, d, e, f] = frame.registers;
  const auto& [g, h, i, j, k] = frame.stack;
  using Function = int (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
  return reinterpret_cast<Function>(original)(a, b, c, d, e, f, g, h, i, j, k);
}

std::string_view Intercepted::name() const {
  const std::string_view symbol = hook.symbol;
  return {hook.symbol, std::min(symbol.find('_'), symbol.size())};
}

bool Intercepted::is_per_thread() const {
  const std::string_view symbol = hook.symbol;
  return symbol.ends_with("_ptsz") || symbol.ends_with("_ptds");
}

ItemId Intercepted::native_frames() const {
  return native_stack({frame.return_address, reinterpret_cast<Word>(frame.stack.data()), frame.frame_pointer});
}

Stacks Intercepted::stacks(Purpose purpose) const {
  const auto python = python_stack(purpose);
  if (purpose != Purpose::free) search_variables(python);
  return {native_frames(), python.id};
}

Call& CallRecord::begin(Stacks stacks, std::uint32_t stream, std::uint32_t context) {
  static std::uint64_t serial;
  static Call unseen;
  auto& header = history().header;
  auto* const free = std::ranges::find(header.calls, 0, &Call::thread);
  entry_ = free != header.calls.end() ? free : &unseen;
  *entry_ = {0, stream, ++serial, header.time, stacks, 0, context, call_name(call_.name())};
  publish(entry_->thread, this_thread());
  return *entry_;
}

int CallRecord::end(int result) {
  publish(entry_->thread, 0);
  ++history().header.progress;
  note_error(call_, result);
  return result;
}

void note_error(const Intercepted& call, int result) {
  auto& header = history().header;
  if (!is_sticky_error(result) || header.sticky_error != 0) return;
  header.sticky_call = call_name(call.name());
  publish(header.sticky_error, result);
}

}  // namespace warpsight::agent
