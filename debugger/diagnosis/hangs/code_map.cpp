#include "debugger/diagnosis/hangs/code_map.hpp"

namespace warpsight::hangs {

const sass::Function* CodeMap::function_at(Address pc) {
  if (auto known = functions_.upper_bound(pc); known != functions_.begin()) {
    --known;
    if (known->second ? known->second->symbol.contains(pc) : known->first == pc) return known->second.get();
  }
  auto function = disassembler_.function_at(snapshot_, device_, pc);
  const Address start = function ? function->symbol.address : pc;
  return functions_.try_emplace(start, std::move(function)).first->second.get();
}

std::optional<CodePoint> CodeMap::point_at(Address pc) {
  const auto* const function = function_at(pc);
  if (function == nullptr || function->at(pc) == nullptr) return std::nullopt;
  return CodePoint{function, *function->index_of(pc)};
}

const sass::Function* CodeMap::callee(const sass::Instruction& call) {
  const auto* const target = call.is_call() ? call.target() : nullptr;
  const auto entry = target != nullptr && target->value != 0 ? point_at(target->value) : std::nullopt;
  return entry && entry->index == 0 ? entry->function : nullptr;
}

}  // namespace warpsight::hangs
