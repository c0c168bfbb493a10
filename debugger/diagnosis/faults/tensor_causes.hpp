#pragma once

// What the hardware demands of a tensor copy, and which demand a failed one broke.

#include <optional>
#include <string>

#include "debugger/diagnosis/faults/stopped_warp.hpp"

namespace warpsight::faults {

// What can't be recovered is empty.
struct CopyOperands {
  TensorCopy copy;
  std::size_t dimensions = 0;  // As the instruction has them.
  bool is_store = false;       // A reduction is one too.
  bool is_im2col = false;
  bool is_in_loop = false;
  std::optional<std::int32_t> innermost;  // This coordinate may be known where the others are not.
  std::optional<Address> shared_buffer;
  std::optional<std::uint32_t> multicast_mask;
  std::string map_name;  // "the tensor map in parameter 1"
  bool map_was_read = false;
  bool map_is_unmapped = false;
};

// Adds the cause or the evidence, what is missing, and the next step.
void explain_tensor_copy(Report& report, const StoppedWarp& stopped, const Fault& fault, const CopyOperands& operands);

}  // namespace warpsight::faults
