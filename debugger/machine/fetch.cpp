#include "debugger/machine/fetch.hpp"

#include <fcntl.h>

#include <cstdlib>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace warpsight {

void fetch_file(Machine& machine, const std::string& from, const Path& to, Transfer transfer) {
  // A device or a pipe is written to, never replaced.
  std::error_code ignored;
  const bool special = exists(to, ignored) && !is_regular_file(to, ignored);
  std::string unfinished = to.string() + ".XXXXXX";
  const Descriptor file(special ? open(to.c_str(), O_WRONLY | O_CLOEXEC) : mkostemp(unfinished.data(), O_CLOEXEC));
  if (!file) fail_with_errno("Can't write " + to.string());
  std::string problem;
  const auto write_piece = [&](std::string_view bytes) {
    try {
      if (problem.empty()) write_all(file.get(), bytes, to.string());
    } catch (const Error& error) {
      problem = error.what();
    }
  };
  try {
    std::string errors;
    constexpr auto pack =
        R"(for tool in zstd gzip; do command -v $tool >/dev/null && exec $tool -1 -c <"$1"; done; cat <"$1")";
    const auto sender =
        transfer == Transfer::packed ? Invocation{{"sh", "-c", pack, "sh", from}} : Invocation{{"cat", "--", from}};
    const auto reader = machine.start(sender, {write_piece, [&](auto bytes) { errors += bytes; }});
    if (!reader->exited().get().success()) fail("Can't fetch {}. {}", from, trim(errors));
    if (!problem.empty()) throw Error(problem);
    if (!special && rename(unfinished.c_str(), to.c_str()) != 0) fail_with_errno("Can't write " + to.string());
  } catch (...) {
    if (!special) unlink(unfinished.c_str());
    throw;
  }
}

}  // namespace warpsight
