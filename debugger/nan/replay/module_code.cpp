#include "debugger/nan/replay/module_code.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight::nan {
namespace {

const sass::Symbol* symbol_at(const sass::Cubin& cubin, std::uint32_t section, Address offset) {
  const auto found = std::ranges::find_if(cubin.functions(),
                                          [&](const auto& it) { return it.section == section && it.contains(offset); });
  return found != cubin.functions().end() ? &*found : nullptr;
}

}  // namespace

std::vector<Frame> frames_of(CodePlace place, const std::vector<CodePlace>& callers) {
  auto frames = place.function->frames_at(place.instruction().address);
  for (const auto& call : callers) std::ranges::move(frames_of(call), std::back_inserter(frames));
  return frames;
}

ModuleCode::ModuleCode(std::string bytes, sass::Disassembler& disassembler)
    : bytes_(std::move(bytes)), cubin_(bytes_), disassembler_(disassembler) {}

const sass::Function& ModuleCode::function(const sass::Symbol& symbol) {
  if (!functions_.contains(symbol.index)) functions_.emplace(symbol.index, disassembler_.function(cubin_, symbol));
  const auto& found = *functions_.at(symbol.index);
  if (found.instructions.empty()) throw Error(found.missing);
  return found;
}

std::optional<CodePlace> ModuleCode::place(const sass::Symbol& start, std::uint64_t offset) {
  const auto* symbol = symbol_at(cubin_, start.section, start.address + offset);
  if (symbol == nullptr) return std::nullopt;
  return CodePlace{&function(*symbol), (start.address + offset - symbol->address) / sass::instruction_size};
}

const sass::Function* ModuleCode::callee(CodePlace call) {
  const auto* target = call.instruction().target();
  if (target == nullptr) return nullptr;
  const auto* symbol = call.instruction().has("REL") ? symbol_at(cubin_, call.function->symbol.section, target->value)
                                                     : cubin_.function_named(target->text);
  return symbol != nullptr ? &function(*symbol) : nullptr;
}

bool is_compiler_helper(const sass::Function& function) { return contains(function.symbol.mangled, "__cuda_sm"); }

}  // namespace warpsight::nan
