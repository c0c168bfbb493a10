// `save-dump`. The dump is written in a private folder beside its destination and then renamed, so it is never seen
// half written or by others, and a failure leaves an earlier file whole.

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/dump/dump.hpp"
#include "debugger/session/session.hpp"
#include "debugger/targets/programs.hpp"

namespace warpsight {
namespace {

// Its scripts get the destination as $1, and as $2 a link to the folder. cuda-gdb is given the link, since the driver
// reads a % in a path as the start of a code.
class DumpDraft {
 public:
  DumpDraft(Machine& machine, std::string destination)
      : machine_(machine), destination_(std::move(destination)), scratch_(machine.make_scratch()) {
    step(R"sh(if [ -e "$1" ] && [ ! -f "$1" ]; then echo "It is not a regular file" >&2; exit 1; fi
              folder=$(mktemp -d -- "$(dirname -- "$1")/.warpsight-XXXXXX") &&
              ln -s -- "$(readlink -f -- "$folder")" "$2")sh");
  }

  std::string path() const { return link() + "/gpu.core"; }

  // cuda-gdb says nothing of a full disk, and leaves a short file.
  void require_room() { step(R"sh(head -c 65536 /dev/zero >"$2/room")sh"); }
  void publish() { step(R"sh(chmod 600 "$2/gpu.core" && mv -T -- "$2/gpu.core" "$1")sh"); }
  void remove() { run(R"sh(rm -f -- "$2/gpu.core" "$2/room"; rmdir -- "$(readlink "$2")")sh"); }

 private:
  std::string link() const { return scratch_->path() + "/draft"; }

  ProcessResult run(const std::string& script) {
    return machine_.run({{"sh", "-c", script, "sh", destination_, link()}});
  }

  void step(const std::string& script) {
    const auto result = run(script);
    if (result.status.success()) return;
    const auto errors = trim(result.errors);
    const auto cause = errors.rfind(": ");
    fail("Can't write {}: {}", destination_, cause == std::string_view::npos ? errors : errors.substr(cause + 2));
  }

  Machine& machine_;
  std::string destination_;
  std::unique_ptr<Scratch> scratch_;
};

}  // namespace

void Session::save_dump(const std::string& path, bool whole) {
  require_stopped();
  if (const auto* dump = std::get_if<DumpTarget>(&target())) fail("This is a dump already: {}", dump->path);
  if (snapshot()->warps().empty()) fail("No kernel is running on the GPU, so there is nothing to dump.");
  DumpDraft draft(*machine(), path);
  try {
    try {
      gdb::write_dump(link(), draft.path(), whole);
    } catch (const Refusal&) {
      draft.require_room();  // A full disk is the better explanation.
      throw;
    }
    draft.require_room();
    if (machine()->is_local()) warpsight::open_dump(draft.path());
    draft.publish();
  } catch (const Error&) {
    draft.remove();
    throw;
  }
  draft.remove();
}

}  // namespace warpsight
