#include "debugger/diagnosis/faults/stops.hpp"

#include <cudadebugger.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/binary/byte_reader.hpp"
#include "debugger/dataflow/access_tracer.hpp"
#include "debugger/diagnosis/faults/assert_values.hpp"

namespace warpsight::faults {
namespace {

using sass::instruction_size;

constexpr std::size_t longest_assertion = 4096;

// With no nvdisasm, this is the one instruction that must still be recognised. Its opcode is the same from sm_70 on.
bool is_encoded_trap(const StoppedWarp& stopped, const sass::Function& function, Address pc) {
  constexpr std::uint16_t trap_opcode = 0x95c;
  const auto image = stopped.facts.snapshot().code_at(stopped.warp().slot.device, pc);
  if (!image) return false;
  const sass::Cubin cubin(image->relocated);
  const auto& section = cubin.sections().at(function.symbol.section);
  return (sass::ByteReader(section.bytes, pc - section.address).read<std::uint16_t>() & 0xfff) == trap_opcode;
}

// Loading replaces a literal's place in its section with its address. The cubin as it was before has the place. Without
// that, the text is known if no other in the section has its length.
std::optional<std::string> literal_in_cubin(const StoppedWarp& stopped, Address pc, Address address) {
  const auto image = stopped.facts.snapshot().code_at(stopped.warp().slot.device, pc);
  if (!image) return std::nullopt;
  const sass::Cubin cubin(image->relocated);
  const auto variable = std::ranges::find(cubin.variables(), address, &sass::Symbol::address);
  if (variable == cubin.variables().end()) return std::nullopt;
  const auto bytes = cubin.sections()[variable->section].bytes;
  if (!image->original.empty()) {
    const sass::Cubin original(image->original);
    const auto before = std::ranges::find(original.variables(), variable->index, &sass::Symbol::index);
    if (before != original.variables().end()) return std::string(sass::string_at(bytes, before->address));
  }
  std::optional<std::string_view> found;
  for (const auto text : split(bytes, '\0')) {
    if (text.size() + 1 != variable->size) continue;
    if (found && *found != text) return std::nullopt;
    found = text;
  }
  return found ? std::optional<std::string>(*found) : std::nullopt;
}

std::optional<std::string> text_at(const StoppedWarp& stopped, LaneId lane, Address pc, dataflow::Bits low,
                                   dataflow::Bits high) {
  if (!low.is_exact() || !high.is_exact()) return std::nullopt;
  const auto address = low.value | high.value << 32;
  std::string text;
  while (const auto letter = stopped.facts.memory(lane, {MemorySpace::global, address + text.size()}, 1)) {
    if (*letter == 0 || text.size() == longest_assertion) return text;
    text += static_cast<char>(*letter);
  }
  try {
    return literal_in_cubin(stopped, pc, address);
  } catch (const Error&) {
    return std::nullopt;
  }
}

// __assertfail(text, file, line, function, …) has destroyed its arguments, but the code before the call made them.
void add_assertion(Report& report, const StoppedWarp& stopped, LaneId lane, Address call) {
  const auto function = stopped.function_at(call);
  if (!function || function->at(call) == nullptr || !function->at(call)->is_call()) return;
  const auto arguments = dataflow::AccessTracer(stopped.facts, stopped.disassembler, function, call)
                             .registers_before(lane, {4, 5, 6, 7, 8});
  report.message = printable(text_at(stopped, lane, call, arguments[0], arguments[1]).value_or(""));
  const auto file = text_at(stopped, lane, call, arguments[2], arguments[3]);
  const bool has_lines = std::ranges::any_of(report.frames, [](const Frame& frame) { return frame.line.has_value(); });
  if (has_lines || !file || !arguments[4].is_exact() || arguments[4].value - 1 >= INT32_MAX) return;
  report.frames[0].file = *file;
  report.frames[0].line = static_cast<int>(arguments[4].value);
  std::erase_if(report.missing, [](const std::string& sentence) { return contains(sentence, "no line table"); });
}

LaneMask marked_lanes(const StoppedWarp& stopped, const Fault& fault) {
  const auto marked = fault.lanes & stopped.warp().valid;
  return marked.empty() ? stopped.warp().active : marked;
}

// The lanes that are where no code is. The place to show is then the call that took them there.
bool report_wild_jump(Report& report, const StoppedWarp& stopped) {
  LaneMask lost;
  for (const auto lane : stopped.warp().valid.lanes()) {
    if (!stopped.facts.snapshot().code_at(stopped.warp().slot.device, stopped.facts.pc(lane))) lost.add(lane);
  }
  if (lost.empty() || stopped.facts.kernel() == nullptr) return false;
  report.culprit = stopped.culprit(lost, Certainty::proven, "its program counter is in none of the loaded code.");
  report.verdict = "jumped to where there is no code";
  report.evidence.push_back(fmt::format("It stopped at {:#x}.", stopped.facts.pc(lost.first())));
  report.next_steps = {std::string(exception_of(CUDBG_EXCEPTION_WARP_INVALID_PC).next_step)};
  auto callers = stopped.facts.return_addresses(lost.first());
  const auto is_after_a_call = [&](Address pc) {
    const auto function = stopped.function_at(pc - instruction_size);
    return function && function->at(pc - instruction_size) != nullptr && function->at(pc - instruction_size)->is_call();
  };
  // By the ABI the return address is in R20 and R21, where it stays since the callee never ran.
  const Address linked = stopped.facts.value_of(lost.first(), 20).value_or(0) |
                         Address{stopped.facts.value_of(lost.first(), 21).value_or(0)} << 32;
  if (callers.empty() || !is_after_a_call(callers[0])) callers = {linked};
  if (is_after_a_call(callers[0])) {
    stopped.locate(report, callers[0] - instruction_size, {callers.begin() + 1, callers.end()});
  } else {
    stopped.locate(report, stopped.facts.pc(lost.first()), {});
  }
  return true;
}

}  // namespace

LaneMask trapped_lanes(const StoppedWarp& stopped) {
  const auto& warp = stopped.warp();
  const auto pc = warp.pc - instruction_size;
  const auto function = stopped.function_at(pc);
  if (!function || !function->symbol.contains(warp.pc)) return {};
  const auto* const instruction = function->at(pc);
  if (instruction == nullptr) return is_encoded_trap(stopped, *function, pc) ? warp.active : LaneMask();
  if (!instruction->is_trap()) return {};
  const auto guard = dataflow::variable_of(instruction->guard.predicate);
  LaneMask lanes;
  for (const auto lane : warp.active.lanes()) {
    if (!guard || stopped.facts.value_of(lane, *guard) != (instruction->guard.negated ? 1U : 0U)) lanes.add(lane);
  }
  return lanes;
}

void report_trap(Report& report, const StoppedWarp& stopped, LaneMask lanes) {
  report.kind = ReportKind::trap;
  report.title = "Trap";
  stopped.locate(report, stopped.warp().pc - instruction_size, stopped.facts.return_addresses(lanes.first()));
  report.culprit = stopped.culprit(lanes, Certainty::proven, "the hardware stopped it just past the trap.");
  report.verdict = "ran a trap";
  report.evidence.emplace_back(
      "__trap(), __brkpt() and the failed checks of many libraries all compile to this instruction.");
  report.next_steps.emplace_back("Look at the condition that leads to this line.");
}

void report_breakpoint(Report& report, const StoppedWarp& stopped) {
  const auto& warp = stopped.warp();
  report.kind = ReportKind::breakpoint;
  report.title = "Breakpoint";
  stopped.locate(report, warp.pc, stopped.facts.return_addresses(warp.active.first()));
  report.culprit =
      stopped.culprit(warp.active, Certainty::proven, "a debugger stopped it here. Nothing has gone wrong.");
  report.verdict = "stopped at a breakpoint";
}

void report_assert(Report& report, const StoppedWarp& stopped, const Fault& fault) {
  const auto lanes = marked_lanes(stopped, fault);
  const auto call = stopped.facts.pc(lanes.first()) - instruction_size;
  stopped.locate(report, call, stopped.facts.return_addresses(lanes.first()));
  report.culprit = stopped.culprit(lanes, Certainty::proven, "the hardware named the thread.");
  add_assertion(report, stopped, lanes.first(), call);
  add_assert_values(report, stopped, lanes.first(), call);
  report.verdict = report.message.empty() ? "failed an assertion" : fmt::format("failed `{}`", report.message);
  if (report.message.empty())
    report.missing.emplace_back(
        "The assertion's text can't be found here. The program prints it on its standard error.");
}

void report_exception(Report& report, const StoppedWarp& stopped, const Fault& fault) {
  const auto& exception = exception_of(fault.code);
  if (exception.subject == Subject::code && report_wild_jump(report, stopped)) return;
  const auto lanes = marked_lanes(stopped, fault);
  const auto lane = (lanes & stopped.warp().active).empty() ? lanes.first() : (lanes & stopped.warp().active).first();
  // A -G build checks its stack pointer, and traps.
  const bool trapped = exception.subject == Subject::stack && !fault.pc && !trapped_lanes(stopped).empty();
  const auto pc = fault.pc.value_or(stopped.facts.pc(lane) - (trapped ? instruction_size : 0));
  const auto function = stopped.function_at(pc);
  const bool is_still_there = function && function->symbol.contains(stopped.facts.pc(lane));
  stopped.locate(report, pc, is_still_there ? stopped.facts.return_addresses(lane) : std::vector<Address>());
  report.culprit =
      exception.names_lanes || trapped
          ? stopped.culprit(trapped ? trapped_lanes(stopped) : lanes, Certainty::proven,
                            "the hardware named the thread.")
          : stopped.one_of(stopped.facts.launched_lanes(), "the hardware names the warp, but not the lane.");
  report.verdict = exception.action;
  if (!fault.pc && !trapped)
    report.missing.emplace_back(
        "The hardware did not record the faulting instruction. This is where the warp stopped, which may be later.");
  if (exception.subject == Subject::stack) add_stack_evidence(report, stopped);
}

void add_stack_evidence(Report& report, const StoppedWarp& stopped) {
  const auto function = stopped.function_at(report.pc.value_or(0));
  if (!function || stopped.facts.cubin() == nullptr) return;
  const auto name = sass::short_name(function->symbol.name());
  const auto depth = std::ranges::count_if(
      report.frames, [&](const Frame& frame) { return !frame.inlined && frame.function == name; });
  const auto frame = stopped.facts.cubin()->layout(function->symbol).frame_bytes.value_or(0);
  if (depth > 1) report.evidence.push_back(fmt::format("{} is on the stack {} times.", name, with_commas(depth)));
  const auto calls_itself = [&](const sass::Instruction& it) {
    return it.is_call() && it.target() != nullptr &&
           static_cast<Address>(it.target()->value) == function->symbol.address;
  };
  if (depth <= 1 && std::ranges::any_of(function->instructions, calls_itself))
    report.evidence.push_back(name + " calls itself.");
  if (frame > 0) report.evidence.push_back(fmt::format("Each call of {} takes {} of stack.", name, byte_size(frame)));
}

}  // namespace warpsight::faults
