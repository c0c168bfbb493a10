#include "tests/support/debugging.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "ui_tty/views/output_view.hpp"

namespace warpsight::testing {

Debugging::Debugging(const Path& program_or_dump, SessionOptions options)
    : session(std::move(options)), subscription_(session.subscribe([this](const SessionEvent& event) {
        if (const auto* printed = std::get_if<ProgramOutput>(&event)) output += printed->bytes;
        if (const auto* notice = std::get_if<Notice>(&event)) notices += notice->text + '\n';
        if (awaited_.empty() || !contains(output, awaited_)) return;
        awaited_.clear();
        interruption_.start(delay_, [this] { session.interrupt(); });
      })) {
  session.open(program_or_dump);
}

Debugging::~Debugging() { session.close(); }

std::string Debugging::run(std::string_view command) {
  std::string text;
  for (const auto& shown : interpreter.execute(command)) text += render(output_text(shown), false);
  return text;
}

std::string Debugging::refusal(std::string_view command) {
  try {
    run(command);
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

void Debugging::interrupt_after(std::string text, Duration delay) {
  awaited_ = std::move(text);
  delay_ = delay;
}

Path counter_program() { return host_program("tests/data/programs/counter.cpp", {"-g", "-O0", "-std=c++17"}); }

Path faults_program(Build build) { return cuda_program("examples/faults.cu", build); }

bool is_alive(int pid) {
  const auto status = local_machine()->read_file(fmt::format("/proc/{}/stat", pid));
  return status && !contains(*status, ") Z ");
}

}  // namespace warpsight::testing
