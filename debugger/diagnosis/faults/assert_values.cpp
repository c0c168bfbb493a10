#include "debugger/diagnosis/faults/assert_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/text.hpp"
#include "debugger/dataflow/access_tracer.hpp"
#include "debugger/diagnosis/faults/address_terms.hpp"
#include "debugger/diagnosis/faults/bit_patterns.hpp"
#include "debugger/diagnosis/faults/rerun.hpp"
#include "debugger/diagnosis/wording/wording.hpp"
#include "debugger/sass/parameters.hpp"

namespace warpsight::faults {
namespace {

using dataflow::Change;
using dataflow::Input;
using dataflow::Op;
using dataflow::Term;

// The condition under which the thread came to the call, with what it was computed from.
class FailedCondition {
 public:
  FailedCondition(dataflow::WarpFacts& warp, dataflow::Derivation derivation)
      : warp_(warp), derivation_(std::move(derivation)), root_(derivation_.roots[0]) {
    read_lost_values();
    for (const auto term : derivation_.terms_behind(root_, true)) {
      const auto& node = derivation_.nodes[term];
      if (node.op == Op::load) all_zero_.push_back({term, 0});
      compares_floats_ |= dataflow::is_float_comparison(node);
    }
    // An upper word of 1 is out of range, where a second index of 1 would not be.
    inputs_ = derivation_.inputs_of(root_, true, [&](Term, Term high) {
      return derivation_.nodes[high].op == Op::load && !compares_floats_ && fails_with({}) == false &&
             fails_with({{high, 1}}) == true;
    });
  }

  // The first loaded value that fails a bounds check by itself, or the only one if its value is lost.
  std::optional<BadIndex> bad_index() const {
    const auto loads = std::ranges::count_if(inputs_, is_loaded);
    for (const auto& input : inputs_) {
      if (!is_loaded(input) || compares_floats_) continue;
      const auto value = input.value.exact();
      if (value ? fails_with(changes_for(input, *value)) != true : loads > 1) continue;
      const auto limit = limit_of(input);
      if (!limit) continue;
      return BadIndex{value ? std::optional(signed_value(input)) : std::nullopt, limit, global_address(warp_, input),
                      describe_element(warp_, derivation_, input)};
    }
    return std::nullopt;
  }

  // "In the condition, parameter 1 is 64."
  void add_input_values(Report& report) const {
    constexpr std::size_t most_shown = 4;
    std::vector<std::string> found;
    std::vector<Address> addresses;
    for (const auto& input : compared_inputs()) {
      const auto text = is_loaded(input) ? loaded_value(input) : parameter_value(input);
      if (text.empty() || std::ranges::count(found, text) != 0) continue;
      found.push_back(text);
      if (const auto address = global_address(warp_, input)) addresses.push_back(*address);
    }
    if (found.empty() || found.size() > most_shown) return;
    report.evidence.push_back(fmt::format("In the condition, {}.", join(found, " and ")));
    report.compared_addresses = std::move(addresses);
  }

  // "519 with 512", where the condition is one comparison and an operand was computed.
  std::optional<std::string> comparison() const {
    auto term = root_;
    while (derivation_.nodes[term].op == Op::bit_xor && derivation_.values[derivation_.nodes[term].operands[1]].is(1))
      term = derivation_.nodes[term].operands[0];
    const auto& node = derivation_.nodes[term];
    if (node.op != Op::less && node.op != Op::equal) return std::nullopt;
    // A signed comparison flips the sign bit of both operands.
    constexpr std::uint64_t sign = 0x80000000;
    const auto is_flipped = [&](Term it) {
      return derivation_.nodes[it].op == Op::bit_xor && derivation_.values[derivation_.nodes[it].operands[1]].is(sign);
    };
    const auto [a, b, unused] = node.operands;
    const auto flip = is_flipped(a) || is_flipped(b) ? sign : 0;
    const auto is_computed = [&](Term it) {
      const auto op = derivation_.nodes[is_flipped(it) ? derivation_.nodes[it].operands[0] : it].op;
      return op >= Op::add || op == Op::special;
    };
    // An operand that is itself the outcome of tests is no number of the source's.
    const auto is_an_outcome = [&](Term it) {
      const auto behind = derivation_.terms_behind(it, true);
      return derivation_.values[it].most() <= 0xff && std::ranges::any_of(behind, [&](Term each) {
               return derivation_.nodes[each].op == Op::less || derivation_.nodes[each].op == Op::equal;
             });
    };
    if (is_an_outcome(a) || is_an_outcome(b)) return std::nullopt;
    const auto left = derivation_.values[a].exact();
    const auto right = derivation_.values[b].exact();
    if (!left || !right || (*left | *right) >> 32 != 0 || !(is_computed(a) || is_computed(b))) return std::nullopt;
    const auto text = [&](std::uint64_t bits) { return signed_number(sign_extended(bits ^ flip, 32)); };
    return is_computed(a) ? text(*left) + " with " + text(*right) : text(*right) + " with " + text(*left);
  }

  bool depends_on_parameters_alone() const {
    return std::ranges::all_of(derivation_.terms_behind(root_, true), [&](Term term) {
      const auto op = derivation_.nodes[term].op;
      return op == Op::constant || op == Op::bank || op >= Op::add;
    });
  }

  bool lacks_loaded_values() const {
    return std::ranges::any_of(inputs_, [](const Input& it) { return is_loaded(it) && !it.value.is_exact(); });
  }

 private:
  // The solver takes nothing from memory that the kernel might have overwritten. Here there is a check: what memory
  // holds now must fail the assertion.
  void read_lost_values() {
    std::vector<Change> found;
    for (const auto& input : derivation_.inputs_of(root_, true, [](Term, Term) { return false; })) {
      if (!is_loaded(input) || input.value.is_exact() || !input.address) continue;
      const auto now = warp_.memory(derivation_.lane, warp_.resolve(input.space, *input.address), input.bytes);
      if (now && !input.value.conflicts_with(dataflow::Bits::exactly(*now))) found.push_back({input.low, *now});
    }
    if (found.empty() || !derivation_.would_be(root_, found).is(1)) return;
    derivation_.values = derivation_.values_with(found);
  }

  // An input that only decided whether a value was loaded, as a length does, is no part of the source's condition. But
  // a -G build computes the condition itself by choosing between constants.
  std::vector<Input> compared_inputs() const {
    const auto chosen = derivation_.terms_behind(root_);
    auto compared = inputs_;
    std::erase_if(compared, [&](const Input& input) { return !std::ranges::binary_search(chosen, input.low); });
    return compared.empty() ? inputs_ : compared;
  }

  static bool is_loaded(const Input& input) { return input.space != MemorySpace::constant; }
  static std::int64_t signed_value(const Input& input) {
    return input.bytes < 4 ? static_cast<std::int64_t>(input.value.value)
                           : sign_extended(input.value.value, static_cast<int>(8 * input.bytes));
  }

  // With every other loaded value 0. Empty if that doesn't decide it.
  std::optional<bool> fails_with(const std::vector<Change>& changes) const {
    auto all = all_zero_;
    all.insert(all.end(), changes.begin(), changes.end());
    const auto outcome = derivation_.would_be(root_, all).exact();
    return outcome ? std::optional(*outcome == 1) : std::nullopt;
  }

  // The least value that fails, if those below it pass and those above it fail.
  std::optional<std::int64_t> limit_of(const Input& input) const {
    const auto fails = [&](std::int64_t value) { return fails_with(changes_for(input, value)); };
    std::int64_t passing = 0;
    std::int64_t failing = input.high        ? std::int64_t{1} << 48
                           : input.bytes < 4 ? (1 << (8 * input.bytes - 1)) - 1
                                             : 1 << 30;
    if (fails(passing) != false || fails(failing) != true) return std::nullopt;
    while (failing - passing > 1) {
      const auto middle = passing + (failing - passing) / 2;
      (fails(middle) == false ? passing : failing) = middle;
    }
    for (std::int64_t step = 0; step < 8; ++step) {
      if (fails(failing + step) != true || fails(std::max<std::int64_t>(passing - step, 0)) != false)
        return std::nullopt;
    }
    return failing > 1 ? std::optional(failing) : std::nullopt;
  }

  // A word that has a neighbour may be half of a wider number, so only those that stand alone are shown.
  std::string loaded_value(const Input& input) const {
    if (!input.value.is_exact() || !input.address) return "";
    const auto is_neighbour = [&](const Input& it) {
      return is_loaded(it) && it.address && magnitude(*it.address - *input.address) == 4;
    };
    if (!input.high && std::ranges::any_of(inputs_, is_neighbour)) return "";
    const auto text = compares_floats_ && input.bytes == 4
                          ? fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(input.value.value)))
                          : signed_number(signed_value(input));
    if (compares_floats_ && (input.bytes != 4 || std::ranges::count_if(inputs_, is_loaded) > 1)) return "";
    return fmt::format(
        "{} is {}", describe_source(describe_element(warp_, derivation_, input), global_address(warp_, input)), text);
  }

  std::string parameter_value(const Input& input) const {
    const auto offset = parameter_offset(warp_, input);
    if (!offset) return "";
    for (const auto& parameter : sass::kernel_parameters(*warp_.cubin(), *warp_.kernel())) {
      if (*offset - parameter.offset >= parameter.size || parameter.size > 8) continue;
      const auto bits = warp_.parameter(parameter.offset, parameter.size);
      if (!bits || (parameter.type.empty() && compares_floats_)) return "";
      const auto text = parameter.type == "float"
                            ? fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(*bits)))
                        : parameter.type == "double"    ? fmt::format("{}", std::bit_cast<double>(*bits))
                        : parameter.type.ends_with('*') ? fmt::format("{:#x}", *bits)
                        : parameter.type.starts_with("unsigned")
                            ? with_commas(*bits)
                            : signed_number(sign_extended(*bits, static_cast<int>(8 * parameter.size)));
      return fmt::format("{} is {}", describe_parameter(warp_, parameter.offset, ""), text);
    }
    return "";
  }

  dataflow::WarpFacts& warp_;
  dataflow::Derivation derivation_;
  Term root_;
  std::vector<Change> all_zero_;
  std::vector<Input> inputs_;
  bool compares_floats_ = false;
};

// No thread comes back from these, though the code goes on after them. vprintf is called in the same way, but has no
// fifth argument, which goes in R12.
std::vector<Address> assertion_calls(const sass::Function& function, Address known) {
  std::vector<Address> calls{known};
  bool has_fifth_argument = false;
  for (const auto& instruction : function.instructions) {
    const auto& operands = instruction.operands;
    has_fifth_argument |=
        !operands.empty() && operands[0].is(sass::RegisterFile::general) && operands[0].reg.index == 12;
    if (instruction.is_call() && has_fifth_argument && instruction.guard.always() && instruction.target() == nullptr &&
        function.at(known)->target() == nullptr)
      calls.push_back(instruction.address);
    if (instruction.is_call() || instruction.is(sass::Kind::branch)) has_fifth_argument = false;
  }
  return calls;
}

// A load in a loop has lost its address with the loop's counter. The lane's first failure is the one that stopped it.
void locate_loads(dataflow::Derivation& derivation, dataflow::WarpFacts& warp,
                  const std::shared_ptr<const sass::Function>& function, Address call) {
  const auto address_of = [&](Term load) -> auto& { return derivation.values[derivation.nodes[load].operands[0]]; };
  auto loads = derivation.terms_behind(derivation.roots[0], true);
  std::erase_if(loads, [&](Term term) { return derivation.nodes[term].op != Op::load || address_of(term).is_exact(); });
  if (loads.empty()) return;
  const auto addresses = loads_on_the_way_to(warp, derivation.lane, function, call);
  for (const auto load : loads) {
    const auto found = addresses.find(derivation.load_pcs.at(load));
    if (found == addresses.end()) continue;
    // The later words of a wide load add to the address of its first, whose own offset is a multiple of its width.
    const auto bytes = accesses_of(*function->at(found->first)).front().bytes.value_or(4);
    const auto& sum = derivation.nodes[derivation.nodes[load].operands[0]];
    const auto& addend = derivation.nodes[sum.operands[1]];
    const bool is_later = bytes > 4 && sum.op == Op::add && addend.op == Op::constant && addend.detail < bytes;
    address_of(load) = dataflow::Bits::exactly(found->second + (is_later ? addend.detail : 0));
  }
}

}  // namespace

void add_assert_values(Report& report, const StoppedWarp& stopped, LaneId lane, Address call) {
  auto function = stopped.function_at(call);
  auto callers = stopped.facts.return_addresses(lane);
  // A -G build makes the call from a function of the toolkit's.
  if (function && function->symbol.mangled.starts_with("__assert") && !callers.empty()) {
    call = callers.front() - sass::instruction_size;
    callers.erase(callers.begin());
    function = stopped.function_at(call);
  }
  if (!function || function->at(call) == nullptr) return;
  // The last condition that every path to the call meets is the assertion's, negated.
  const auto last_condition = [](dataflow::SymbolicExecution& execution, dataflow::StepId) {
    return execution.facts().empty() ? std::vector<Term>() : std::vector{execution.facts().back()};
  };
  auto derived = dataflow::AccessTracer(stopped.facts, stopped.disassembler, function, call)
                     .derive({last_condition, {{lane, {}}}, callers, assertion_calls(*function, call)});
  if (derived.empty()) return;
  locate_loads(derived[0], stopped.facts, function, call);
  const FailedCondition condition(stopped.facts, std::move(derived[0]));
  report.index = condition.bad_index();
  if (report.index) {
    report.next_steps = {"Find what wrote that index, and check it against the size that the kernel was given."};
  } else {
    if (const auto compared = condition.comparison())
      report.evidence.push_back(fmt::format("It compared {}.", *compared));
    condition.add_input_values(report);
    if (condition.depends_on_parameters_alone())
      report.next_steps = {"The condition is the same for every thread: check the launch's arguments."};
  }
  if (condition.lacks_loaded_values() && stopped.facts.snapshot().is_dump() &&
      !stopped.facts.snapshot().allocations(stopped.warp().slot.device))
    report.missing.emplace_back(
        "The value is in global memory: debug the program live, or dump it without skip_global_memory.");
}

}  // namespace warpsight::faults
