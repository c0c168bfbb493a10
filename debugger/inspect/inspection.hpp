#pragma once

// What `inspect` answers, as a subcommand and in a session.

#include <memory>
#include <string>
#include <variant>

#include "debugger/inspect/binary.hpp"

namespace warpsight {

struct InspectRequest {
  std::string path;
  std::string kernel;        // Part of a name.
  std::string architecture;  // Empty: the machine's GPUs.
  std::string sass;          // At most one of these two names a kernel to list.
  std::string ptx;
};

struct Inspection {
  struct Row {
    const Routine* kernel = nullptr;
    std::vector<RoutineBuild> builds;  // Those for the architecture asked for.
  };

  std::string path;
  std::shared_ptr<const Binary> binary;
  Routines kernels;       // With the name asked for.
  std::vector<Row> rows;  // Of those, the ones with code for the architecture.
  bool examined = true;   // Or they were too many.
  std::vector<Compatibility> compatibility;

  const Inventory& inventory() const { return binary->inventory(); }
};

std::variant<Inspection, CodeListing> inspect(const std::shared_ptr<Machine>& machine, const InspectRequest& request,
                                              const ListingProgress& progress = {});

}  // namespace warpsight
