#include "debugger/session/launch_gate.hpp"

#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/targets/execution.hpp"
#include "debugger/targets/expressions.hpp"
#include "debugger/targets/memory.hpp"

namespace warpsight {
namespace {

template <class T>
T object_from(std::string_view bytes) {
  T object{};
  bytes.copy(reinterpret_cast<char*>(&object), sizeof object);
  return object;
}

template <class T>
std::string_view bytes_of_object(const T& object) {
  return {reinterpret_cast<const char*>(&object), sizeof object};
}

}  // namespace

void GateLink::prepare_to_run(bool announce) {
  auto& link = session_.link();
  orders = sent_ = {};
  address_.reset();
  symbols_.clear();
  exists_ = session_.preloads_library();
  if (exists_ && announce != (gdb::program_variable(link, agent::gate_variable) == "1"))
    gdb::set_program_variable(link, agent::gate_variable, announce ? "1" : "0");
}

std::optional<Address> GateLink::address() {
  if (!exists_ || !session_.has_process()) return std::nullopt;
  if (!address_) address_ = gdb::host_symbol_address(session_.link(), agent::gate_symbol);
  return address_;
}

std::string GateLink::read(Address at, std::size_t size) { return gdb::read_host_memory(session_.link(), at, size); }

std::optional<agent::GateEvent> GateLink::event_at(const Stop& stop) {
  if (stop.kind != StopKind::signal || !stop.detail.starts_with("SIGTRAP")) return std::nullopt;
  const auto gate = address();
  if (!gate) return std::nullopt;
  const auto event =
      object_from<agent::GateEvent>(read(*gate + offsetof(agent::LaunchGate, event), sizeof(agent::GateEvent)));
  return event.reason != agent::GateReason::none ? std::optional(event) : std::nullopt;
}

void GateLink::send(bool rematch) {
  using agent::GateKernel;
  using agent::LaunchGate;
  if (orders == sent_ && !rematch) return;
  const auto gate = address();
  if (!gate) return;  // The library is not loaded yet, and will ask.
  auto& link = session_.link();
  if (rematch || orders.counters != sent_.counters) {
    const auto count =
        object_from<std::uint64_t>(read(*gate + offsetof(LaunchGate, kernel_count), sizeof(std::uint64_t)));
    if (count > std::tuple_size_v<decltype(LaunchGate::kernels)>)
      fail("The program has overwritten warpsight's library.");
    const auto first = *gate + offsetof(LaunchGate, kernels);
    const auto table = read(first, count * sizeof(GateKernel));
    for (std::size_t at = 0; at < count; ++at) {
      const auto kernel = object_from<GateKernel>(std::string_view(table).substr(at * sizeof(GateKernel)));
      if (at == symbols_.size()) symbols_.push_back(read(kernel.symbol, kernel.symbol_bytes));
      const std::array<std::uint16_t, 2> verdict{1, matches(symbols_[at])};
      if (kernel.is_matched == 0 || kernel.matches != verdict[1])
        gdb::write_host_memory(link, first + at * sizeof kernel + offsetof(GateKernel, is_matched),
                               bytes_of_object(verdict));
    }
  }
  ++orders.generation;
  gdb::write_host_memory(link, *gate + offsetof(LaunchGate, orders), bytes_of_object(orders));
  sent_ = orders;
}

}  // namespace warpsight
