#include "debugger/unattended/python_stack.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "base/text.hpp"

namespace warpsight {
namespace {

constexpr std::string_view python_hook =
    R"python("""Written by `warpsight run`, to learn the Python stack at a GPU fault."""
import os
import sys

_folder = os.path.dirname(os.path.abspath(__file__))


def _watch() -> None:
    try:
        import faulthandler
        import signal

        path = os.path.join(_folder, "stack.%d" % os.getpid())
        stack = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        if os.environ.get("CUDA_LAUNCH_BLOCKING") == "1":
            os.write(stack, b"blocking launches\n")
        if not _user_has_faulthandler:
            faulthandler.enable(stack)
        faulthandler.register(signal.SIGURG, stack)
        # Where only ancestors may trace a process, cuda-gdb needs this permission.
        if "WARPSIGHT_TRACER" in os.environ:
            import ctypes

            PR_SET_PTRACER = 0x59616D61
            ctypes.CDLL(None).prctl(PR_SET_PTRACER, ctypes.c_ulong(int(os.environ["WARPSIGHT_TRACER"])), 0, 0, 0)
    except Exception:
        pass  # The job matters more than its stack.


_user_has_faulthandler = "faulthandler" in sys.modules and sys.modules["faulthandler"].is_enabled()
_watch()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_watch)

# Make way for the sitecustomize that this one hides.
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _folder]
_this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError as error:
    if error.name != "sitecustomize":
        raise
finally:
    sys.modules.setdefault("sitecustomize", _this)
)python";

// File "/demo/train.py", line 20 in step
std::optional<Frame> parse_python_frame(std::string_view line) {
  constexpr std::string_view opening = "  File \"";
  constexpr std::string_view middle = "\", line ";
  const auto close = line.rfind(middle);
  if (!line.starts_with(opening) || close == std::string_view::npos || close < opening.size()) return std::nullopt;
  auto rest = line.substr(close + middle.size());
  const auto number = parse_unsigned(take_word(rest));
  take_word(rest);
  Frame frame{std::string(rest), std::string(line.substr(opening.size(), close - opening.size()))};
  if (number && *number <= INT32_MAX) frame.line = static_cast<int>(*number);
  return frame;
}

// The main thread comes last.
std::vector<std::vector<Frame>> parse_python_stacks(std::string_view text) {
  std::vector<std::vector<Frame>> threads;
  for (const auto line : split_lines(text)) {
    if (line.starts_with("Fatal Python error")) threads.clear();
    if (line.ends_with("(most recent call first):") && !contains(line, "C stack trace")) threads.emplace_back();
    if (auto frame = parse_python_frame(line); frame && !threads.empty()) threads.back().push_back(std::move(*frame));
  }
  return threads;
}

// One with no frames is PyTorch's for autograd, which works for the thread that called backward().
bool is_idle_thread(const std::vector<Frame>& frames) {
  if (frames.empty()) return true;
  const auto file = base_name(frames[0].file);
  return (file == "threading.py" && frames[0].function == "wait") || file == "selectors.py";
}

}  // namespace

void install_python_hook(Scratch& folder) { folder.write("sitecustomize.py", python_hook); }

std::string python_stack_path(const Scratch& folder, int process) {
  return fmt::format("{}/stack.{}", folder.path(), process);
}

std::vector<Frame> request_python_stack(Machine& machine, const Scratch& folder, Job& job, int process) {
  const auto path = python_stack_path(folder, process);
  const auto before = machine.read_file(path);
  if (!before) return {};
  job.signal({process}, SIGURG);
  sleep_for(std::chrono::milliseconds(200));
  const auto after = machine.read_file(path).value_or("");
  auto threads = parse_python_stacks(std::string_view(after).substr(std::min(before->size(), after.size())));
  return threads.empty() ? std::vector<Frame>() : std::move(threads.back());
}

void add_python_stacks(Report& report, std::string_view text) {
  auto threads = parse_python_stacks(text);
  if (threads.empty() || threads.back().empty()) return;
  // The main thread is known to be the launcher only if launches block and no other is at work.
  const bool blocking = text.starts_with("blocking launches");
  const bool launched_here = blocking && std::all_of(threads.begin(), threads.end() - 1, is_idle_thread);
  auto& site = report.launch_site.emplace();
  (launched_here ? site.python_frames : site.python_main_thread) = std::move(threads.back());
  if (!blocking)
    report.next_steps.emplace_back("For the line that launched it, run again with CUDA_LAUNCH_BLOCKING=1.");
  if (blocking && !launched_here)
    report.missing.emplace_back("Other Python threads were at work, and one of those may have launched it.");
}

}  // namespace warpsight
