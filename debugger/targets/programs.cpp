#include "debugger/targets/programs.hpp"

#include <chrono>

#include "base/error.hpp"
#include "base/text.hpp"
#include "debugger/targets/dialect.hpp"

namespace warpsight::gdb {
namespace {

// "CUDA Exception: Warp Illegal Address", "Assertion failed.", "Program terminated with signal SIGTRAP"
StopCause cause_in_dump(std::string_view greeting) {
  constexpr std::string_view exception_label = "CUDA Exception: ";
  constexpr std::uint32_t stack_overflow = 2;
  constexpr std::uint32_t unknown_exception = ~0U;
  StopCause cause{.broken = contains(greeting, "signal SIGTRAP")};
  if (contains(greeting, "Assertion failed")) cause.exception = dialect::exception_code("Warp Assert");
  if (const auto start = greeting.find(exception_label); start != std::string_view::npos) {
    const auto name = split(greeting.substr(start + exception_label.size()), '\n').front();
    cause.exception = dialect::exception_code(name).value_or(contains(greeting, "exceeds stack") ? stack_overflow
                                                                                                 : unknown_exception);
  }
  return cause;
}

}  // namespace

ProgramFile load_program(Link& link, const std::string& path) {
  const auto command = mi::Command::console("file -- " + dialect::quote_argument(path));
  const auto reply = link.act({}, command, Effect::changes).get();
  if (contains(reply.error(), "not in executable format")) return ProgramFile::not_a_program;
  link.advance_epoch();
  return contains(dialect::checked(reply).output, "No debugging symbols found") ? ProgramFile::without_debug_information
                                                                                : ProgramFile::with_debug_information;
}

bool program_has_kernels(Link& link) {
  return contains(link.ask({}, mi::Command::console("info files")).get().output, ".nv_fatbin");
}

StopCause load_dump(Link& link, const std::string& path) {
  const auto reply = link.act({}, mi::Command::console("target cudacore " + path), Effect::changes).get();
  dialect::checked(reply);
  link.assume_dump();
  return cause_in_dump(reply.output);
}

// skip_global_memory without skip_constbank_memory silently gives a truncated dump (driver 580).
void write_dump(Link& link, const std::string& path, bool whole) {
  // Before 12.7 it has no options. It would take ours for a file's name, and write all of the host's memory there.
  if (!contains(link.ask({}, mi::Command::console("help generate-core-file")).get().output, "--cuda-core-file"))
    fail("This cuda-gdb can't save a GPU core dump. That takes 12.7 or later.");
  const auto command =
      fmt::format("generate-core-file --no-cpu {}--cuda-core-file {}",
                  whole ? "" : "--cuda-flags skip_global_memory,skip_constbank_memory ", dialect::quote_argument(path));
  dialect::checked(link.act({}, mi::Command::console(command), Effect::changes).get());
}

std::string apply_setting(Link& link, const Context& context, const std::string& lines) {
  const auto result = link.forward(context, lines, Effect::settings, [](const Forwarded&) {});
  if (result.refusal) throw result.refusal->after(result.printed);
  return result.printed;
}

// -target-attach and `attach` crash cuda-gdb 13.0 under MI, so the process is named on the command line. Once there is
// a process, mi-async can no longer be turned on. cuda-gdb reads the symbols of the few libraries that it needs itself.
bool attach(Link& link, int pid) {
  link.start({"-iex", "set mi-async on", "-iex", "set auto-solib-add off", "-p", std::to_string(pid)});
  link.defer_symbols();
  const auto threads = link.ask_afresh({}, mi::Command("-thread-list-ids")).get();
  const bool attached = static_cast<bool>(threads["thread-ids"].first());
  link.assume_process(attached);
  return attached;
}

void connect(Link& link, const std::string& address) {
  constexpr std::chrono::seconds time_for_greeting(10);
  // A refused connection would be retried for 15 s.
  dialect::checked(link.act({}, mi::Command("-gdb-set tcp connect-timeout 3"), Effect::settings).get());
  const auto connected = link.act({}, mi::Command("-target-select remote " + address), Effect::changes);
  // Once the server has named its process, what takes time is reading libraries through it.
  const bool silent = !connected.wait_for(time_for_greeting) && !link.has_process();
  if (!silent && connected.get().ok()) return link.assume_process(true);
  const auto said =
      silent ? fmt::format("It has not answered in {} s.", time_for_greeting.count()) : connected.get().error();
  const bool mismatch = contains(said, "not compatible") || contains(said, "support CUDA");
  link.close();
  fail("Can't use the cuda-gdbserver at {}. {}\n{}", address, said,
       mismatch ? "Name the matching cuda-gdb with --cuda-gdb PATH, or use --ssh HOST, which needs no server."
                : "It must be listening there, serve no other debugger, and have the same version as cuda-gdb. "
                  "--ssh HOST needs no server.");
}

}  // namespace warpsight::gdb
