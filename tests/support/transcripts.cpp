#include "tests/support/transcripts.hpp"

#include "base/process.hpp"
#include "base/text.hpp"

namespace warpsight::testing {

// A line is "SECONDS > sent", "SECONDS < received" or "SECONDS = program output".
std::vector<std::string> received_lines(const Path& transcript) {
  const auto text = run_process({.arguments = {"xz", "-dc", transcript}}).output;
  std::vector<std::string> lines;
  for (const auto line : split_lines(text)) {
    const auto rest = line.substr(std::min(line.find(' '), line.size()));
    if (rest.starts_with(" < ")) lines.emplace_back(rest.substr(3));
  }
  return lines;
}

}  // namespace warpsight::testing
