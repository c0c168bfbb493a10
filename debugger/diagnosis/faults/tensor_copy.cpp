#include "debugger/diagnosis/faults/tensor_copy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "debugger/dataflow/access_tracer.hpp"
#include "debugger/diagnosis/faults/address_terms.hpp"
#include "debugger/diagnosis/faults/bit_patterns.hpp"
#include "debugger/diagnosis/faults/causes.hpp"
#include "debugger/diagnosis/faults/tensor_causes.hpp"
#include "debugger/diagnosis/wording/wording.hpp"

namespace warpsight::faults {
namespace {

using dataflow::Derivation;
using sass::Kind;

// The registers of a copy, in the order in which they are derived.
enum Slot : std::uint8_t { map_low, map_high, shared_buffer, extra, first_coordinate };

std::size_t dimensions_of(const sass::Instruction& copy) {
  for (const auto& modifier : copy.modifiers) {
    if (modifier.size() == 2 && modifier[1] == 'D' && modifier[0] >= '1' && modifier[0] <= '5')
      return modifier[0] - '0';
  }
  return 0;
}

// The first operand starts a group: the shared buffer, for a load its mbarrier, and the coordinates. A prefetch is laid
// out as a load. The second is the map's address, and a third has the multicast mask in its upper half.
std::vector<sass::Register> registers_of(const sass::Instruction& copy) {
  const auto& operands = copy.operands;
  const auto is_address = [](const sass::Operand& it) { return it.kind == sass::Operand::Kind::memory; };
  if (operands.size() < 2 || !is_address(operands[0]) || !is_address(operands[1])) return {};
  const auto group = operands[0].uniform;
  const bool has_extra = operands.size() > 2 && operands[2].is(sass::RegisterFile::uniform);
  std::vector registers{operands[1].uniform, operands[1].uniform.plus(1), group, has_extra ? operands[2].reg : group};
  const int skipped = copy.is(Kind::tensor_load, Kind::tensor_prefetch) ? 2 : 1;
  for (std::size_t at = 0; at < dimensions_of(copy); ++at)
    registers.push_back(group.plus(skipped + static_cast<int>(at)));
  return std::ranges::any_of(registers, &sass::Register::is_fixed) ? std::vector<sass::Register>() : registers;
}

// One for each lane that can have come to the copy, those that are active first.
std::vector<Derivation> derive_operands(const StoppedWarp& stopped,
                                        const std::shared_ptr<const sass::Function>& function,
                                        const sass::Instruction& copy) {
  dataflow::DerivationRequest request{.roots =
                                          [&](dataflow::SymbolicExecution& execution, dataflow::StepId) {
                                            if (const auto guard = dataflow::variable_of(copy.guard.predicate)) {
                                              const auto holds = execution.value_of(*guard);
                                              copy.guard.negated ? execution.require_not(holds)
                                                                 : execution.require(holds);
                                            }
                                            std::vector<dataflow::Term> roots;
                                            for (const auto reg : registers_of(copy))
                                              roots.push_back(execution.value_of(*dataflow::variable_of(reg)));
                                            return roots;
                                          },
                                      .use_registers = true};
  dataflow::AccessTracer tracer(stopped.facts, stopped.disassembler, function, copy.address);
  // Lanes that are at one place share the work of following the code from the copy to there.
  std::vector<Derivation> found;
  for (auto left = stopped.facts.launched_lanes(); !left.empty();) {
    const auto first = (left & stopped.warp().active).empty() ? left.first() : (left & stopped.warp().active).first();
    const auto place = [&](LaneId lane) { return stopped.warp().valid.has(lane) ? stopped.facts.pc(lane) : 0; };
    request.lanes.clear();
    for (const auto lane : left.lanes()) {
      if (place(lane) != place(first)) continue;
      request.lanes.emplace_back(lane, dataflow::Bits{});
      left = left & ~LaneMask::only(lane);
    }
    if (place(first) != 0) request.return_addresses = stopped.facts.return_addresses(first);
    std::ranges::move(tracer.derive(request), std::back_inserter(found));
  }
  return found;
}

Culprit issuer_of(const StoppedWarp& stopped, const sass::Function& function, const sass::Instruction& copy,
                  LaneMask able) {
  if (able.empty()) able = stopped.facts.launched_lanes();
  if (able.count() == 1)
    return stopped.culprit(able, Certainty::inferred, "no other lane of the warp can have come to the copy.");
  LaneMask just_past;
  for (const auto lane : (able & stopped.warp().valid).lanes()) {
    if (stopped.facts.pc(lane) == copy.address + sass::instruction_size) just_past.add(lane);
  }
  if (just_past.count() == 1) return stopped.culprit(just_past, Certainty::inferred, "it alone is just past the copy.");
  const auto elects = [&](const sass::Instruction& it) {
    return it.is(Kind::elect) && it.guard.always() && it.address < copy.address;
  };
  if (std::ranges::any_of(function.instructions, elects)) {
    return stopped.culprit(LaneMask::only(able.first()), Certainty::inferred,
                           "the warp elects one lane to issue the copy, and that is its lowest.");
  }
  return stopped.one_of(able, "any of these lanes may have issued the copy.");
}

// The driver puts a map among the parameters at an address of its own, and the bytes tell which one it is.
std::optional<std::uint32_t> offset_among_parameters(dataflow::WarpFacts& warp, Address address,
                                                     const std::vector<std::uint8_t>& bytes) {
  constexpr std::uint32_t bank_alignment = 256;
  const auto& layout = warp.layout();
  if (!layout.parameter_base || layout.parameters.empty()) return std::nullopt;
  const auto end = layout.parameters.back().offset + layout.parameters.back().size;
  for (std::uint32_t offset = (address - *layout.parameter_base) % bank_alignment; offset + bytes.size() <= end;
       offset += bank_alignment) {
    const auto read =
        warp.snapshot().read(warp.warp(), warp.warp().active.first(), {MemorySpace::parameter, offset}, bytes.size());
    const auto* const found = std::get_if<std::vector<std::uint8_t>>(&read);
    if (found != nullptr && *found == bytes) return offset;
  }
  return std::nullopt;
}

CopyOperands operands_of(const StoppedWarp& stopped, const sass::Instruction& instruction,
                         const Derivation* derivation) {
  CopyOperands operands{.dimensions = dimensions_of(instruction),
                        .is_store = instruction.is(Kind::tensor_store, Kind::tensor_reduce),
                        .is_im2col = instruction.has("IM2COL")};
  if (derivation == nullptr) return operands;
  const auto word = [&](std::size_t slot) { return derivation->values[derivation->roots[slot]].exact(); };
  if (!instruction.is(Kind::tensor_prefetch)) operands.shared_buffer = word(shared_buffer);
  if (instruction.has("MULTICAST") && !operands.is_im2col && word(extra)) operands.multicast_mask = *word(extra) >> 16;
  auto& copy = operands.copy;
  std::vector<std::int32_t> coordinates;
  for (std::size_t slot = first_coordinate; slot < derivation->roots.size() && word(slot); ++slot)
    coordinates.push_back(static_cast<std::int32_t>(*word(slot)));
  if (!coordinates.empty()) operands.innermost = coordinates[0];
  if (coordinates.size() == operands.dimensions && !coordinates.empty()) copy.coordinates = coordinates;
  if (!word(map_low) || !word(map_high)) return operands;

  copy.map_address = *word(map_low) | *word(map_high) << 32;
  const auto read = stopped.facts.snapshot().read(stopped.warp(), stopped.warp().active.first(),
                                                  {MemorySpace::global, *copy.map_address}, tensor_map_bytes);
  operands.map_is_unmapped = is_unmapped(stopped, *copy.map_address);
  if (const auto* const bytes = std::get_if<std::vector<std::uint8_t>>(&read)) {
    operands.map_was_read = true;
    copy.map = decode_tensor_map(*bytes);
    copy.parameter_offset = offset_among_parameters(stopped.facts, *copy.map_address, *bytes);
  }
  operands.map_name = copy.parameter_offset
                          ? describe_parameter(stopped.facts, *copy.parameter_offset, "the tensor map")
                          : fmt::format("the tensor map at {:#x}", *copy.map_address);
  if (!operands.map_name.starts_with("the")) operands.map_name = "the tensor map in " + operands.map_name;
  return operands;
}

std::string describe_copy(const sass::Instruction& instruction, const TensorCopy& copy) {
  const auto box = copy.coordinates
                       ? fmt::format("box [{}]", fmt::join(copy.coordinates->rbegin(), copy.coordinates->rend(), ", "))
                       : "a box";
  const auto tensor = copy.map ? fmt::format("{} at {:#x}", describe_shape(*copy.map), copy.map->base) : "a tensor";
  const auto* const action = instruction.is(Kind::tensor_store)      ? "copy to"
                             : instruction.is(Kind::tensor_reduce)   ? "reduction into"
                             : instruction.is(Kind::tensor_prefetch) ? "prefetch of"
                                                                     : "copy from";
  return fmt::format("issued a tensor {} {} of {}", action, box, tensor);
}

// "tensor 2 of 3". A GEMM has a map for each of A, B, C and D, in that order and with no names.
std::string place_among_maps(dataflow::WarpFacts& warp, std::uint32_t own_offset) {
  const auto& last = warp.layout().parameters.back();
  const auto read = warp.snapshot().read(warp.warp(), warp.warp().active.first(), {MemorySpace::parameter, 0},
                                         last.offset + last.size);
  const auto* const bytes = std::get_if<std::vector<std::uint8_t>>(&read);
  std::size_t count = 0;
  std::size_t own = 0;
  for (auto at = own_offset % tensor_map_alignment; bytes != nullptr && at + tensor_map_bytes <= bytes->size();
       at += tensor_map_alignment) {
    const auto map = decode_tensor_map(std::span(*bytes).subspan(at));
    if (!map || !is_in_user_space(map->base)) continue;
    ++count;
    if (at == own_offset) own = count;
    at += tensor_map_bytes - tensor_map_alignment;
  }
  return count > 1 && own != 0 ? fmt::format(", number {} of the kernel's {},", own, count) : "";
}

std::string describe_map(dataflow::WarpFacts& warp, const CopyOperands& operands) {
  const auto& map = *operands.copy.map;
  const auto box = map.is_im2col ? fmt::format("im2col boxes of {} by {}", counted(map.box[1], "pixel"),
                                               counted(map.box[0], "channel"))
                                 : fmt::format("boxes of [{}]", fmt::join(map.box.rbegin(), map.box.rend(), ", "));
  const auto strides = map.strides.empty()
                           ? ""
                           : fmt::format(" and strides of [{}, {}] bytes",
                                         fmt::join(map.strides.rbegin(), map.strides.rend(), ", "), map.element_bytes);
  return capitalised(
      fmt::format("{}{} has {}{}{}.", operands.map_name,
                  operands.copy.parameter_offset ? place_among_maps(warp, *operands.copy.parameter_offset) : "", box,
                  strides, map.sizes.size() > 1 ? ", outermost first" : ""));
}

}  // namespace

void report_tensor_copy(Report& report, const StoppedWarp& stopped, const Fault& fault) {
  const auto function = stopped.function_at(*fault.pc);
  const auto& instruction = *function->at(*fault.pc);
  const auto derived = derive_operands(stopped, function, instruction);
  LaneMask able;
  for (const auto& each : derived) able.add(each.lane);
  report.culprit = issuer_of(stopped, *function, instruction, able);
  const auto lane = (report.culprit->guilty | report.culprit->candidates).first();
  const bool is_still_there = stopped.warp().valid.has(lane) && function->symbol.contains(stopped.facts.pc(lane));
  stopped.locate(report, *fault.pc, is_still_there ? stopped.facts.return_addresses(lane) : std::vector<Address>());

  const auto own = std::ranges::find(derived, lane, &Derivation::lane);
  const bool is_named = own != derived.end() && !report.culprit->threads.empty();
  auto operands = operands_of(stopped, instruction, own != derived.end() ? &*own : nullptr);
  // Lanes may each issue a copy of their own.
  const auto agrees = [&](const Derivation& other) {
    return operands_of(stopped, instruction, &other).copy.coordinates == operands.copy.coordinates;
  };
  if (!is_named && !std::ranges::all_of(derived, agrees)) {
    operands.copy.coordinates.reset();
    operands.innermost.reset();
  }
  // The compiler puts a loop of one block round a copy that several lanes may issue in turn.
  const auto* const loop = function->flow.loop_of(*function->index_of(*fault.pc));
  operands.is_in_loop = loop != nullptr && (loop->blocks.size() > 1 || loop->parent);
  report.access = {MemorySpace::global, instruction.is(Kind::tensor_prefetch) ? "prefetch" : "copy", std::nullopt};
  report.tensor_copy = operands.copy;
  report.verdict = describe_copy(instruction, operands.copy);
  if (operands.copy.map) report.evidence.push_back(describe_map(stopped.facts, operands));
  explain_tensor_copy(report, stopped, fault, operands);
}

}  // namespace warpsight::faults
