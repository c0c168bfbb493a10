#pragma once

// What the diagnosis of a live process used, and a dump lacks. `run` appends it to the dump, where cuda-gdb passes over
// it, so that one file gives the same report on any machine. Where there is no dump it is a file of its own.
// docs/formats.md describes the format.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "debugger/machine/sources.hpp"
#include "debugger/model/report.hpp"

namespace warpsight {

struct MemorySample {
  MemorySpace space = MemorySpace::global;
  std::uint32_t bank = 0;
  Address address = 0;
  std::uint64_t size = 0;
  std::optional<std::string> bytes;  // Empty where nothing was mapped.
};

struct Evidence {
  int pid = 0;  // Of the process that the dump is of.
  std::vector<MemorySample> memory;
  std::vector<SourceLine> source_lines;
  ProgressFinding progress;
  std::string history;                // As History::pack() gives it. Empty without the library.
  std::vector<JobProcess> processes;  // For a hang, all of the job's on that machine.
};

std::string write_evidence(const Evidence& evidence);

// From the end of `bytes`. Empty if they don't end in evidence. Fails if it is damaged, or of a later version.
std::optional<Evidence> read_evidence(std::string_view bytes);
// Of a file that holds evidence alone. Fails if it holds none.
Evidence read_evidence_file(Machine& machine, const std::string& path);
// From the end of a dump. `dump` must be from open_dump().
std::optional<Evidence> evidence_in_dump(Snapshot& dump);

}  // namespace warpsight
