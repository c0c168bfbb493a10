#include "debugger/diagnosis/parameter_names.hpp"

#include <charconv>

#include "debugger/sass/parameters.hpp"

namespace warpsight {
namespace {

// One launch's parameters, which are read only if a sentence mentions one.
class ParameterNamer {
 public:
  ParameterNamer(const Grid& grid, const std::vector<Frame>& frames, Snapshot& snapshot,
                 sass::Disassembler& disassembler, Sources& sources)
      : device_(grid.device),
        in_kernel_(grid.entry || frames.empty() ? grid.entry : frames.back().pc),
        snapshot_(snapshot),
        disassembler_(disassembler),
        sources_(sources) {}

  void name_in(std::string& sentence) {
    constexpr std::string_view word = "arameter ";
    for (auto at = sentence.find(word); at != std::string::npos; at = sentence.find(word, at + 1)) {
      std::size_t number = 0;
      const auto* const end =
          std::from_chars(&sentence[at + word.size()], sentence.data() + sentence.size(), number).ptr;
      if (number == 0 || number > parameters().size() || parameters()[number - 1].name.empty()) continue;
      sentence.insert(end - sentence.data(), " `" + parameters()[number - 1].name + "`");
    }
  }

 private:
  const std::vector<sass::KernelParameter>& parameters() {
    if (parameters_) return *parameters_;
    parameters_.emplace();
    const auto image = in_kernel_ ? snapshot_.code_at(device_, *in_kernel_) : std::nullopt;
    const auto kernel = image ? disassembler_.function_at(*image, *in_kernel_) : nullptr;
    if (kernel && kernel->symbol.is_kernel)
      parameters_ = sass::kernel_parameters(sass::Cubin(image->relocated), *kernel, sources_);
    return *parameters_;
  }

  DeviceId device_;
  std::optional<Address> in_kernel_;  // A live process does not give the entry.
  Snapshot& snapshot_;
  sass::Disassembler& disassembler_;
  Sources& sources_;
  std::optional<std::vector<sass::KernelParameter>> parameters_;
};

}  // namespace

void name_parameters(Report& report, Snapshot& snapshot, sass::Disassembler& disassembler, Sources& sources) {
  if (report.hang) {
    for (auto& group : report.hang->groups) {
      ParameterNamer namer(group.grid, group.frames, snapshot, disassembler, sources);
      for (auto& note : group.notes) namer.name_in(note);
    }
  } else if (report.grid) {
    ParameterNamer namer(*report.grid, report.frames, snapshot, disassembler, sources);
    for (auto& cause : report.causes) namer.name_in(cause.text);
    for (auto& sentence : report.evidence) namer.name_in(sentence);
    if (report.index) namer.name_in(report.index->element);
  }
}

}  // namespace warpsight
