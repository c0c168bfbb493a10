#pragma once

// What the fuzzers and the suite's short mutation test feed with SASS and cubins.

#include <string_view>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/dataflow/symbolic_execution.hpp"
#include "debugger/sass/line_table.hpp"
#include "debugger/sass/listing.hpp"

namespace warpsight::fuzz {

// One instruction a line. Gives the number of nodes on the way from the first to an exit.
inline std::size_t read_sass(std::string_view text) {
  const auto function = std::make_shared<sass::Function>();
  for (const auto line : split_lines(text)) {
    function->instructions.push_back(sass::parse_instruction(line, function->symbol.size));
    function->symbol.size += sass::instruction_size;
  }
  if (function->instructions.empty()) return 0;
  function->flow = sass::ControlFlow(function->instructions);
  sass::cut_listing(text, 0, function->symbol.size);
  const dataflow::Program program(function, [](const sass::Instruction&) { return nullptr; });
  try {
    const auto route = find_route(program, {.until = dataflow::Program::exit});
    if (!route.empty()) dataflow::SymbolicExecution(program).follow(route);
    return route.size();
  } catch (const dataflow::TooComplex&) {
    return 0;
  }
}

// Gives the number of functions.
inline std::size_t read_cubin(std::string_view bytes) {
  constexpr std::size_t most_examined = 16;
  try {
    const sass::Cubin cubin(bytes);
    for (std::size_t at = 0; at < std::min(cubin.functions().size(), most_examined); ++at) {
      sass::Function function{.symbol = cubin.functions()[at]};
      cubin.layout(function.symbol);
      read_source_lines(cubin, function);
      function.frames_at(function.symbol.address);
      bare_code(cubin, function.symbol.section);
      instructions_of({0, "MOV R20, 0x0\nCALL.ABS.NOINC 0x0\nBRX R2 -0x30\nBRA 0x10\n"}, cubin, function.symbol);
    }
    return cubin.functions().size();
  } catch (const Error&) {
    return 0;
  }
}

}  // namespace warpsight::fuzz
