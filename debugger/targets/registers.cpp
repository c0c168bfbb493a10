#include "debugger/targets/registers.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.hpp"
#include "debugger/targets/dialect.hpp"

namespace warpsight {
namespace {

constexpr auto register_prefixes = std::to_array<std::string_view>({"R", "P", "UR", "UP"});

}  // namespace

std::string to_string(RegisterName name) {
  return fmt::format("{}{}", register_prefixes.at(static_cast<std::size_t>(name.kind)), name.index);
}

std::optional<RegisterName> parse_register(std::string_view text) {
  if (text.starts_with('$')) text.remove_prefix(1);
  const auto digits = std::min(text.find_first_of("0123456789"), text.size());
  std::string prefix(text.substr(0, digits));
  for (auto& letter : prefix) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  const auto* const kind = std::ranges::find(register_prefixes, prefix);
  const auto index = parse_unsigned(text.substr(digits));
  if (kind == register_prefixes.end() || !index || *index > 255) return std::nullopt;
  return RegisterName{static_cast<RegisterClass>(kind - register_prefixes.begin()), static_cast<std::uint32_t>(*index)};
}

namespace gdb {
namespace {

std::map<RegisterName, int> register_numbers(Link& link, const GpuFocus& thread) {
  const auto reply = link.ask({thread}, mi::Command("-data-list-register-names")).get();
  std::vector<std::string_view> names;
  for (const auto name : dialect::checked(reply)["register-names"]) names.push_back(name.text());
  return numbers_of_registers(names);
}

}  // namespace

// In -G code the list ends with a pseudo-register that takes the name of whichever one last held a variable:
// register-names=["pc","errorpc","R0",…,"CC","R8",…] (13.0 and 13.2). Reading that one can fail, so the first counts.
std::map<RegisterName, int> numbers_of_registers(const std::vector<std::string_view>& names) {
  std::map<RegisterName, int> numbers;
  for (int number = 0; const auto name : names) {
    if (const auto parsed = parse_register(name)) numbers.emplace(*parsed, number);
    ++number;
  }
  return numbers;
}

std::vector<RegisterName> allocated_registers(Link& link, const GpuFocus& thread) {
  const auto general = link.ask({thread}, dialect::evaluation("$cuda_num_registers_allocated"));
  const auto uniform = link.ask({thread}, dialect::evaluation("$cuda_num_uregisters"));
  std::vector<RegisterName> names;
  for (const auto& [name, number] : register_numbers(link, thread)) {
    constexpr std::uint64_t predicates = 7;  // The eighth is always true.
    constexpr std::uint64_t uniform_before_blackwell = 63;
    const auto limit = name.kind == RegisterClass::general ? general.get()["value"].number().value_or(255)
                       : name.kind == RegisterClass::uniform
                           ? uniform.get()["value"].number().value_or(uniform_before_blackwell)
                           : predicates;
    if (name.index < limit) names.push_back(name);
  }
  return names;
}

std::vector<RegisterValues> read_registers(Link& link, const std::vector<GpuFocus>& threads,
                                           const std::vector<RegisterName>& names, const GpuFocus& listed_in) {
  std::vector<RegisterValues> rows(threads.size(), RegisterValues(names.size()));
  if (threads.empty() || names.empty()) return rows;
  const auto numbers = register_numbers(link, listed_in);
  std::string command = "-data-list-register-values --skip-unavailable x";
  std::multimap<int, std::size_t> columns;
  for (std::size_t column = 0; column < names.size(); ++column) {
    const auto number = numbers.find(names[column]);
    if (number == numbers.end()) fail("This GPU has no register {}.", to_string(names[column]));
    command += fmt::format(" {}", number->second);
    columns.emplace(number->second, column);
  }
  std::vector<Future<mi::Reply>> replies;
  replies.reserve(threads.size());
  for (const auto& thread : threads) replies.push_back(link.ask({thread}, mi::Command(command)));
  for (std::size_t row = 0; row < threads.size(); ++row) {
    for (const auto value : dialect::checked(replies[row].get())["register-values"]) {
      const auto [first, last] = columns.equal_range(dialect::id_of<int>(value["number"]));
      for (auto column = first; column != last; ++column) rows[row][column->second] = value["value"].number();
    }
  }
  return rows;
}

std::vector<HostRegister> host_registers(Link& link, const Context& context) {
  const auto reply = link.ask(context, mi::Command::console("info registers")).get();
  std::vector<HostRegister> registers;
  for (auto line : split_lines(dialect::checked(reply).output)) {
    const auto name = take_word(line);
    const auto bits = take_word(line);
    registers.push_back({std::string(name), std::string(bits), std::string(line)});
  }
  return registers;
}

}  // namespace gdb
}  // namespace warpsight
