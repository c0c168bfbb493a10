#pragma once

// GPU core dumps that may lie on another machine. We read a copy, which travels packed; cuda-gdb reads the original.
// For a local machine these are the calls of debugger/dump.

#include <memory>
#include <string>

#include "debugger/dump/dump.hpp"
#include "debugger/dump/find_dumps.hpp"
#include "debugger/machine/machine.hpp"

namespace warpsight::remote {

bool is_dump_on(Machine& machine, const std::string& path);
// A folder's dumps, or else the path itself.
FoundDumps find_dumps_on(Machine& machine, const std::string& path);
std::unique_ptr<Snapshot> open_dump_on(Machine& machine, const std::string& path,
                                       IfTruncated truncated = IfTruncated::refuse);

// The far side's counterpart of PlainDump: checked, and unpacked there if need be.
class RemoteDump {
 public:
  RemoteDump(Machine& machine, const std::string& path);

  // On that machine.
  const std::string& path() const { return path_; }
  Snapshot& snapshot() const { return *snapshot_; }

 private:
  std::unique_ptr<Snapshot> snapshot_;
  std::unique_ptr<Scratch> scratch_;
  std::string path_;
};

}  // namespace warpsight::remote
