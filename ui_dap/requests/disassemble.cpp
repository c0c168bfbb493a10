// An editor asks for an exact number of instructions around an address. They come from the function that holds it, and
// the rest are marked invalid.

#include <algorithm>

#include "debugger/sass/instruction.hpp"
#include "debugger/session/function_code.hpp"
#include "ui_dap/requests/handlers.hpp"

namespace warpsight::dap {
namespace {

Json instruction_json(Exchange& exchange, const FunctionCode& code, std::int64_t index) {
  const auto count = std::ssize(code.instructions);
  if (index < 0 || index >= count) {
    // The editor sorts by address, so these need addresses of their own.
    const auto nearest = std::clamp<std::int64_t>(index, 0, count - 1);
    const Address address = code.instructions[nearest].address + (index - nearest) * sass::instruction_size;
    return {{"address", fmt::format("{:#x}", address)}, {"instruction", ""}, {"presentationHint", "invalid"}};
  }
  const auto& instruction = code.instructions[index];
  Json json{{"address", fmt::format("{:#x}", instruction.address)}, {"instruction", instruction.text}};
  if (index == 0 && !code.name.empty()) json["symbol"] = code.name;
  if (instruction.source.line && !instruction.source.file.empty()) {
    json["location"] = exchange.debuggee().sources.describe(instruction.source.file);
    json["line"] = *instruction.source.line - 1 + exchange.connection.editor.first_line;
  }
  return json;
}

}  // namespace

Json on_disassemble(Exchange& exchange) {
  constexpr std::int64_t max_instruction_count = 20'000;
  const auto& arguments = exchange.arguments();
  const Address address = arguments.required_address("memoryReference") + arguments.offset("offset");
  const auto count = arguments.required_integer("instructionCount", 0, max_instruction_count);
  const auto skipped = arguments.integer("instructionOffset", INT32_MIN).value_or(0);
  const auto code = function_code(exchange.debuggee().session, address);
  const auto after = std::ranges::upper_bound(code.instructions, address, {}, &ListedInstruction::address);
  const auto first = after - code.instructions.begin() - 1 + skipped;
  auto instructions = Json::array();
  for (auto index = first; index < first + count; ++index)
    instructions.push_back(instruction_json(exchange, code, index));
  return {{"instructions", instructions}};
}

}  // namespace warpsight::dap
