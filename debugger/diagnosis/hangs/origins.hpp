#pragma once

// Where the values in a loop, or in a whole function, come from.

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "debugger/diagnosis/hangs/instruction_roles.hpp"
#include "debugger/sass/function.hpp"

namespace warpsight::hangs {

struct Origins {
  std::set<std::size_t> definitions;        // The instructions that had a hand in the values.
  std::map<sass::Register, bool> at_entry;  // And the registers; true unless they were only copied.
};

class Region {
 public:
  using TransferOf = std::function<Transfer(const sass::Instruction&)>;

  // A null loop stands for the whole function.
  Region(const sass::Function& function, const sass::Loop* loop, TransferOf transfer_of);

  const std::vector<std::size_t>& instructions() const { return instructions_; }
  bool holds(std::size_t index) const { return holds_[index] != 0; }
  const Transfer& transfer(std::size_t index);

  // Of the registers just before an instruction, back to the region's entry.
  Origins origins(std::size_t index, const Registers& registers);
  // The same, on through all earlier turns of the loop.
  Origins all_origins(std::size_t index, const Registers& registers);
  // Whether each turn computes the register from its own earlier value, as it does a counter.
  bool is_carried(sass::Register reg);

 private:
  Origins trace(std::size_t index, const Registers& registers, bool cross_entry);
  const Origins& last_iteration(sass::Register reg);

  const sass::Function& function_;
  TransferOf transfer_of_;
  std::size_t entry_ = 0;
  std::vector<std::size_t> instructions_;
  std::vector<char> holds_;
  std::map<std::size_t, Transfer> transfers_;
  std::map<sass::Register, Origins> last_iterations_;
  std::map<sass::Register, bool> carried_;
};

}  // namespace warpsight::hangs
