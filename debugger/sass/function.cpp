#include "debugger/sass/function.hpp"

namespace warpsight::sass {

std::optional<std::size_t> Function::index_of(Address pc) const {
  const auto index = (pc - symbol.address) / instruction_size;
  return index < instructions.size() ? std::optional(index) : std::nullopt;
}

const Instruction* Function::at(Address pc) const {
  const auto index = index_of(pc);
  return index ? &instructions[*index] : nullptr;
}

std::vector<Frame> Function::frames_at(Address pc) const {
  const auto index = (pc - symbol.address) / instruction_size;
  auto frames =
      index < chain_of.size() ? chains[chain_of[index]] : std::vector{Frame{.function = short_name(symbol.name())}};
  for (auto& frame : frames) frame.pc = pc;
  return frames;
}

}  // namespace warpsight::sass
