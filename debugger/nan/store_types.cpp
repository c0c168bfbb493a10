#include "debugger/nan/store_types.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "debugger/dataflow/effect.hpp"
#include "debugger/dataflow/floating.hpp"
#include "debugger/nan/tool/shared_state.hpp"

namespace warpsight::nan {
namespace {

// Follows a register backwards to each instruction that may have set it, whatever the path.
class TypeSearch {
 public:
  explicit TypeSearch(ModuleCode& code) : code_(code) {}

  StoredType find(CodePlace place, sass::Register reg) {
    look_before(place, reg);
    while (!pending_.empty()) {
      const auto [next, wanted] = pending_.back();
      pending_.pop_back();
      look_at(next, wanted);
    }
    found_.is_mixed |= is_staged_ && (has_untyped_ || found_.is_altered);
    return found_;
  }

 private:
  void visit(CodePlace place, sass::Register reg) {
    if (seen_.emplace(place, reg).second) pending_.emplace_back(place, reg);
  }

  void look_before(CodePlace place, sass::Register reg) {
    if (reg.is_fixed()) return;
    for (const auto index : place.function->flow.previous(place.index)) visit({place.function, index}, reg);
    if (place.index != 0 || place.function->symbol.is_kernel) return;
    if (!callers_.contains(place.function)) give_up();
    entries_.emplace(place.function, reg);
    for (const auto& call : callers_[place.function]) look_before(call, reg);
  }

  void give_up() {
    found_.types = tool::any_word;
    found_.is_mixed = true;
  }

  void look_at(CodePlace place, sass::Register reg) {
    const auto& instruction = place.instruction();
    if (instruction.is_call() && !dataflow::calls_the_driver(instruction)) return look_into(place, reg);
    const auto written = written_registers(instruction).value_or(std::vector<sass::Register>());
    const bool sets_it = std::ranges::count(written, reg) != 0;
    if (sets_it) classify(place, reg);
    if (!sets_it || !instruction.guard.always()) look_before(place, reg);
  }

  void look_into(CodePlace call, sass::Register reg) {
    const auto* callee = code_.callee(call);
    if (callee == nullptr) return give_up();
    callers_[callee].insert(call);
    for (const auto& [function, wanted] : std::set(entries_)) {
      if (function == callee) look_before(call, wanted);
    }
    if (!call.instruction().guard.always()) look_before(call, reg);
    for (std::size_t index = 0; index < callee->instructions.size(); ++index) {
      if (callee->instructions[index].is(sass::Kind::return_from_call)) look_before({callee, index}, reg);
    }
  }

  void add(NumberFormat format, bool is_upper_word) {
    if (format == dataflow::f32) found_.types |= tool::float_word;
    if (format == dataflow::f16) found_.types |= tool::half_word;
    if (format == dataflow::bf16) found_.types |= tool::bfloat_word;
    if (format == dataflow::f64 && is_upper_word) found_.types |= tool::double_word;
    found_.is_altered |= !format.is_real() || (format == dataflow::f64 && !is_upper_word);
  }

  void classify(CodePlace place, sass::Register reg) {
    using enum sass::Kind;
    const auto& instruction = place.instruction();
    const bool is_odd = reg.index % 2 == 1;
    if (const auto it = dataflow::float_instruction(instruction)) return add(it->format, is_odd || it->upper_word_only);
    if (const auto it = dataflow::matrix_instruction(instruction)) {
      // With a result in halves, the table of opcodes names twice the registers that are written.
      if (it->result.size == 2) look_before(place, reg);
      return add(it->result, is_odd);
    }
    if (instruction.is(load, matrix_load)) return look_through_memory(place);
    const auto target = std::ranges::find_if_not(instruction.operands, &sass::Operand::is_predicate);
    if (target == instruction.operands.end()) return;
    // Arithmetic of which we don't know the form, such as Blackwell's, may have any type.
    if (instruction.traits.is_work || instruction.traits.results == sass::Results::tensor_memory) return give_up();
    const auto sources = sources_kept(instruction, std::span(target + 1, instruction.operands.end()));
    has_untyped_ |= std::ranges::any_of(
        sources, [](const auto& it) { return it.kind != sass::Operand::Kind::reg && !it.is_predicate(); });
    for (const auto& source : sources) {
      if (source.kind == sass::Operand::Kind::reg && !source.is_predicate())
        look_before(place, source.reg.plus(instruction.has("64") ? reg.index - target->reg.index : 0));
    }
  }

  // The operands whose bits may be in the result.
  std::span<const sass::Operand> sources_kept(const sass::Instruction& instruction,
                                              std::span<const sass::Operand> sources) {
    using enum sass::Kind;
    if (instruction.is(move, sass::Kind::select) || instruction.has("MOV")) return sources;
    if (instruction.is(collective, matrix_move)) return sources.first(std::min<std::size_t>(sources.size(), 1));
    // One that moves whole halves keeps their type.
    if (instruction.is(permute) && sources.size() == 3 && sources[1].kind == sass::Operand::Kind::immediate &&
        (sources[1].value & 0x1111) == 0x1010 && (sources[1].value >> 4 & 0xe0e) == (sources[1].value & 0xe0e)) {
      return sources;
    }
    const auto is_number = [](const sass::Operand& it) {
      return it.kind != sass::Operand::Kind::reg || it.reg.is_fixed();
    };
    found_.is_altered |= !std::ranges::all_of(sources, is_number);
    // Floats are rounded, packed and scaled with masks, shifts and sums, but never multiplied as integers.
    const bool multiplies =
        instruction.is(multiply_add) && sources.size() > 1 && !is_number(sources[0]) && !is_number(sources[1]);
    return multiplies || instruction.is(atomic) ? sources.first(0) : sources;
  }

  // Anything that the function stores in the same space may be what it loads.
  void look_through_memory(CodePlace load) {
    const auto space = load.instruction().traits.space;
    if (space == MemorySpace::generic) return give_up();
    has_untyped_ |= space == MemorySpace::global || space == MemorySpace::constant;
    if ((space != MemorySpace::shared && space != MemorySpace::local) || !spaces_.emplace(load.function, space).second)
      return;
    is_staged_ = true;
    const auto& instructions = load.function->instructions;
    for (std::size_t index = 0; index < instructions.size(); ++index) {
      const auto& store = instructions[index];
      if (store.is_call() && !is_helper_call({load.function, index})) give_up();
      if (store.traits.space != space || !store.is(sass::Kind::store, sass::Kind::matrix_store, sass::Kind::atomic))
        continue;
      const auto bytes = accesses_of(store).empty() ? 0 : accesses_of(store)[0].bytes.value_or(4);
      const auto words = store.is(sass::Kind::matrix_store) ? accesses_of(store)[0].lanes.count() / 8
                                                            : static_cast<int>(bytes + 3) / 4;
      for (int word = 0; word < words; ++word)
        look_before({load.function, index}, store.operands.back().reg.plus(word));
    }
  }

  bool is_helper_call(CodePlace call) {
    const auto* callee = code_.callee(call);
    return callee == nullptr ? dataflow::calls_the_driver(call.instruction()) : is_compiler_helper(*callee);
  }

  ModuleCode& code_;
  StoredType found_;
  bool is_staged_ = false;    // It came through shared or local memory.
  bool has_untyped_ = false;  // It may be a constant, or a copy from global memory.
  std::vector<std::pair<CodePlace, sass::Register>> pending_;
  std::set<std::pair<CodePlace, sass::Register>> seen_;
  std::set<std::pair<const sass::Function*, MemorySpace>> spaces_;
  std::set<std::pair<const sass::Function*, sass::Register>>
      entries_;  // The registers that callers must be searched for.
  std::map<const sass::Function*, std::set<CodePlace>> callers_;
};

}  // namespace

bool StoredType::is_certain() const { return std::has_single_bit(types) && !is_altered && !is_mixed; }

StoredType stored_type(ModuleCode& code, CodePlace store, std::uint32_t word) {
  const auto& instruction = store.instruction();
  const auto accesses = accesses_of(instruction);
  if (accesses.empty() || instruction.operands.back().kind != sass::Operand::Kind::reg) return {};
  auto found = TypeSearch(code).find(store, instruction.operands.back().reg.plus(static_cast<int>(word)));
  if (accesses[0].bytes == 2U && (found.types & tool::float_word) != 0) {
    // The upper half of a float is a bfloat16.
    found.types = (found.types & tool::half_word) | tool::bfloat_word;
    found.is_altered = true;
  }
  return found;
}

}  // namespace warpsight::nan
