#include "debugger/machine/processor.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight {

std::optional<std::string> foreign_processor(Machine& machine) {
  if (machine.is_local()) return std::nullopt;
  const std::string name(trim(machine.run({{"uname", "-m"}}).output));
  return name == own_processor ? std::nullopt : std::optional(name);
}

void require_own_processor(Machine& machine, std::string_view feature) {
  if (const auto processor = foreign_processor(machine)) {
    fail("{} needs a library inside the job, which is built for {} only, and {} is {}.", feature, own_processor,
         machine.name(), *processor);
  }
}

}  // namespace warpsight
