#pragma once

// Can this machine debug this program, and if not, what is to be done?

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "debugger/machine/machine.hpp"

namespace warpsight::doctor {

// Only a failure fails the whole.
enum class Status { pass, warn, fail, skip };
std::string_view name_of(Status status);

struct Finding {
  std::string check;  // As the JSON has it: "cuda_gdb".
  Status status = Status::pass;
  std::string message;
  std::string cure;  // Every warning and failure has one.
};

// Something that warpsight does, and whether the findings allow it.
struct Feature {
  std::string name;  // As the JSON has it.
  std::string description;
  std::vector<std::string> blocked_by;  // Checks.
};

struct Checkup {
  std::vector<Finding> findings;
  std::vector<Feature> features;

  bool ok() const;
};

// `on_finding` hears of each as it is made. Fails if the program can't be read.
Checkup examine(const std::shared_ptr<Machine>& machine, const std::optional<std::string>& program,
                const std::function<void(const Finding&)>& on_finding);

}  // namespace warpsight::doctor
