#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/commands/families.hpp"
#include "debugger/session/values.hpp"

namespace warpsight {
namespace {

// "R4", "R0..R7", "general", "predicate", "uniform" or "all"
std::vector<RegisterName> registers_named(std::string_view word, const std::vector<RegisterName>& allocated) {
  using enum RegisterClass;
  auto names = allocated;
  const auto keep = [&](const auto& wanted) {
    std::erase_if(names, [&](RegisterName name) { return !wanted(name); });
    return names;
  };
  if (word == "all") return names;
  if (word == "general") return keep([](RegisterName name) { return name.kind == general; });
  if (word == "predicate" || word == "predicates")
    return keep([](RegisterName name) { return name.kind == predicate || name.kind == uniform_predicate; });
  if (word == "uniform")
    return keep([](RegisterName name) { return name.kind == uniform || name.kind == uniform_predicate; });
  const auto dots = word.find("..");
  const auto first = parse_register(word.substr(0, dots));
  const auto last = dots == std::string_view::npos ? first : parse_register(word.substr(dots + 2));
  if (!first || !last || first->kind != last->kind) {
    fail("'{}' is not a register. Name them like R4, R0..R7, P0, UR4, general, predicate, uniform or all.", word);
  }
  if (keep([&](RegisterName name) { return *first <= name && name <= *last; }).empty()) {
    const auto highest =
        std::find_if(allocated.rbegin(), allocated.rend(), [&](RegisterName name) { return name.kind == first->kind; });
    fail("This kernel has no {}.{}", word,
         highest == allocated.rend() ? "" : fmt::format(" Its last is {}.", to_string(*highest)));
  }
  return names;
}

Outputs show_registers(const Call& call) {
  auto& session = call.session;
  const auto focus = session.gpu_focus();
  const auto allocated = allocated_registers(session, focus);
  const auto equals = call.arguments.find('=');
  RegisterTable table;
  std::vector<GpuFocus> threads{focus};
  for (auto words = trim(call.arguments.substr(0, equals)); !words.empty();) {
    const auto word = take_word(words);
    if (word == "-lanes") {
      threads.clear();
      table.lanes.clear();
      for (const auto& lane : lanes_of(session, focus)) {
        threads.push_back(lane.focus);
        table.lanes.push_back(lane.focus.lane);
      }
    } else if (word.starts_with('-')) {
      table.format = parse_number_format(word.substr(1));
      if (!table.format || table.format->size > 4)
        fail("'{}' is not one of -lanes, -hex, -int, -uint, -float, -half and -bfloat16.", word);
    } else {
      std::ranges::copy(registers_named(word, allocated), std::back_inserter(table.names));
    }
  }
  if (equals != std::string_view::npos) {
    if (table.names.size() != 1 || !table.lanes.empty()) fail("Write one register of one thread: registers R4 = 1.5");
    const auto old_bits = read_registers(session, threads, table.names)[0][0];
    write_register(session, focus, table.names[0],
                   parse_register(trim(call.arguments.substr(equals + 1)), table.format, old_bits.value_or(0)));
  }
  if (table.names.empty()) {
    std::ranges::copy_if(allocated, std::back_inserter(table.names),
                         [](RegisterName name) { return name.kind <= RegisterClass::predicate; });
  }
  table.values = read_registers(session, threads, table.names);
  return {table};
}

// gdb's own answer, except where it would list hundreds of registers that the kernel doesn't have.
Outputs info_registers(const Call& call) {
  const auto arguments = call.arguments;
  const bool is_ours = arguments.empty() || arguments.starts_with('-') || contains(arguments, "..") ||
                       arguments == "all" || arguments == "general" || arguments == "uniform" ||
                       arguments.starts_with("predicate");
  if (is_ours && std::holds_alternative<GpuFocus>(call.session.focus())) return show_registers(call);
  return said(call.session.query(fmt::format("info registers {}", arguments)));
}

}  // namespace

std::vector<CommandSpec> register_commands() {
  return {
      {.name = "registers",
       .aliases = {"regs"},
       .usage = "[-lanes] [-hex|-int|-uint|-float|-half|-bfloat16] [NAMES] [= VALUE]",
       .summary = "Read or write the kernel's registers",
       .examples = {{"registers", "General and predicate, only those allocated"},
                    {"registers uniform", "Or general, predicate, all"},
                    {"registers -lanes -float R4..R7", "Every lane side by side"},
                    {"registers R0 = 5", ""},
                    {"registers -half R2 = {1, 0.5}", ""}},
       .effect = Effect::changes,
       .run = show_registers,
       .keywords = {"-lanes", "-hex", "-int", "-uint", "-float", "-half", "-bfloat16", "general", "predicate",
                    "uniform", "all"}},
      {.name = "info registers",
       .shortest = 1,
       .usage = "[NAMES]",
       .summary = "Registers, as gdb prints them",
       .examples = {{"info registers $R0 $R1", ""}},
       .run = info_registers},
  };
}

}  // namespace warpsight
