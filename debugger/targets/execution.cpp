#include "debugger/targets/execution.hpp"

#include <array>

#include "base/text.hpp"
#include "debugger/targets/dialect.hpp"

namespace warpsight::gdb {
namespace {

mi::Command motion_command(Motion motion, const std::string& argument) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"run", "continue", "next", "step", "next-instruction", "step-instruction", "finish", "until"});
  if (motion == Motion::advance || (motion == Motion::until && !argument.empty())) {
    return mi::Command::console(fmt::format("{} {}", motion == Motion::until ? "until" : "advance", argument));
  }
  const auto name = names.at(static_cast<std::size_t>(motion));
  if (argument.empty()) return mi::Command(fmt::format("-exec-{}", name));
  if (motion == Motion::run || motion == Motion::finish) fail("'{}' takes no argument here.", name);
  const auto count = parse_unsigned(argument);
  if (!count || *count == 0) fail("'{}' is not a count.", argument);
  return motion == Motion::resume ? mi::Command::console(fmt::format("continue {}", *count))
                                  : mi::Command(fmt::format("-exec-{} {}", name, *count));
}

}  // namespace

void check_argument(Motion motion, const std::string& argument) { motion_command(motion, argument); }

void resume(Link& link, const Context& context, Motion motion, const std::string& argument) {
  dialect::checked(link.act(context, motion_command(motion, argument), Effect::runs).get());
}

void kill(Link& link) {
  dialect::checked(link.act({}, mi::Command::console("kill"), Effect::changes).get());
  link.advance_epoch();
}

void detach(Link& link) {
  dialect::checked(link.act({}, mi::Command("-target-detach"), Effect::changes).get());
  link.advance_epoch();
}

std::string program_variable(Link& link, const std::string& name) {
  const auto reply = link.ask({}, mi::Command::console("show environment " + name)).get();
  const auto label = name + " = ";
  return reply.output.starts_with(label) ? std::string(trim(std::string_view(reply.output).substr(label.size()))) : "";
}

void set_program_variable(Link& link, const std::string& name, const std::string& value) {
  dialect::checked(
      link.act({}, mi::Command::console(fmt::format("set environment {}={}", name, value)), Effect::settings).get());
  link.advance_epoch();
}

bool launches_will_block(Link& link) { return program_variable(link, "CUDA_LAUNCH_BLOCKING") == "1"; }

}  // namespace warpsight::gdb
