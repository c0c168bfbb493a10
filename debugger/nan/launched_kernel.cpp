#include "debugger/nan/launched_kernel.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight::nan {
namespace {

// The program's __constant__ variables, which the host may have changed.
constexpr std::uint32_t program_bank = 3;

const sass::Symbol& kernel_named(const ModuleCode& code, const std::string& mangled) {
  const auto* symbol = code.cubin().function_named(mangled);
  if (symbol == nullptr) fail("the code of {} is hidden", sass::demangle(mangled));
  return *symbol;
}

}  // namespace

ModuleCode& Modules::named(const std::string& name, const HeldStore& held) {
  if (!modules_.contains(name)) modules_.emplace(name, std::make_unique<ModuleCode>(held.cubin(name), disassembler_));
  return *modules_.at(name);
}

LaunchedKernel::LaunchedKernel(HeldStore& its_process, Modules& modules, KernelLaunch its_launch)
    : held(its_process),
      launch(std::move(its_launch)),
      code(modules.named(launch.cubin, held)),
      symbol(kernel_named(code, launch.symbol)),
      layout_(code.cubin().layout(symbol)) {}

CodePlace LaunchedKernel::place_at(std::uint32_t pc) {
  if (const auto place = code.place(symbol, pc - static_cast<std::uint32_t>(launch.entry))) return *place;
  // A device function that has a section of its own is loaded apart from its callers.
  for (const auto& function : code.cubin().functions()) {
    const auto start = function.is_kernel || function.address != 0
                           ? std::nullopt
                           : held.function_address(launch.serial, function.mangled);
    if (const auto place = start ? code.place(function, pc - static_cast<std::uint32_t>(*start)) : std::nullopt)
      return *place;
  }
  fail("a store of {} is in code that its module doesn't have", symbol.name());
}

std::string LaunchedKernel::parameters() {
  const auto size = layout_.parameters.empty() ? 0 : layout_.parameters.back().offset + layout_.parameters.back().size;
  return held.read(MemorySpace::parameter, 0, (size + 3) / 4 * 4);
}

std::optional<std::uint32_t> LaunchedKernel::parameter_offset(Address offset_in_bank) const {
  const auto base = layout_.parameter_base;
  return base && offset_in_bank >= *base ? std::optional<std::uint32_t>(offset_in_bank - *base) : std::nullopt;
}

// The compiler's own constants, and the addresses of the module's variables.
std::string LaunchedKernel::bank_in_cubin(std::uint32_t bank) {
  const auto& cubin = code.cubin();
  const auto* section = cubin.section(fmt::format(".nv.constant{}.{}", bank, symbol.mangled));
  if (section == nullptr) section = cubin.section(fmt::format(".nv.constant{}", bank));
  if (section == nullptr) return {};
  std::string bytes(section->bytes);
  for (const auto& relocation : cubin.relocations(section - cubin.sections().data())) {
    if (relocation.offset + sizeof(Address) > bytes.size()) continue;
    // What a replay then reads at a null pointer is unknown.
    const Address address =
        held.variable_address(launch.serial, relocation.symbol.mangled).value_or(0) + relocation.addend.value_or(0);
    std::memcpy(&bytes[relocation.offset], &address, sizeof address);
  }
  return bytes;
}

std::string LaunchedKernel::read_bank(std::uint32_t bank) {
  if (bank == program_bank) return held.read(MemorySpace::constant, 0, bank_in_cubin(bank).size());
  if (bank != 0) return bank_in_cubin(bank);
  const auto* section = code.cubin().section(".nv.constant0." + symbol.mangled);
  const auto base = layout_.parameter_base.value_or(section != nullptr ? section->size : 0);
  auto bytes = held.read(MemorySpace::parameter, static_cast<std::uint32_t>(-base), base);
  return bytes.size() == base ? bytes + parameters() : "";
}

std::string LaunchedKernel::read(MemoryLocation location, std::uint32_t size) {
  if (location.space == MemorySpace::global) return held.read(location.space, location.address, size);
  if (!banks_.contains(location.bank)) banks_.emplace(location.bank, read_bank(location.bank));
  const auto& bytes = banks_.at(location.bank);
  return bytes.substr(std::min<std::size_t>(location.address, bytes.size()), size);
}

}  // namespace warpsight::nan
