// The emulator against what an H100 computed: see tests/data/vectors.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <map>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "debugger/dataflow/emulator.hpp"
#include "debugger/dataflow/program.hpp"
#include "debugger/sass/disassembler.hpp"
#include "tests/support/fixtures.hpp"

namespace warpsight::dataflow {
namespace {

std::string recorded(const std::string& name) {
  const auto result = run_process({{"xz", "-dc", testing::project_file("tests/data/vectors/" + name + ".xz")}});
  REQUIRE(result.status.success());
  return result.output;
}

std::uint64_t hexadecimal(std::string_view digits) { return parse_unsigned("0x" + std::string(digits)).value(); }

struct RecordedRegisters : Environment {
  // "R3=20 P2=0"
  void set(std::string_view text) {
    for (auto word = take_word(text); !word.empty(); word = take_word(text)) {
      const auto parts = split(word, '=');
      const auto reg = sass::parse_instruction("MOV " + std::string(parts[0])).operands.at(0).reg;
      values[variable_of(reg).value()] = hexadecimal(parts.at(1));
    }
  }
  std::optional<std::uint32_t> initial_value(Variable variable) override {
    return values.contains(variable) ? std::optional(values[variable]) : std::nullopt;
  }

  std::map<Variable, std::uint32_t> values;
};

TEST_CASE("each instruction changes the registers as it did on the GPU", "[dataflow][vectors]") {
  const auto vectors = recorded("instructions.txt");
  std::size_t exact = 0;
  std::set<std::string> inexact;
  for (const auto line : split_lines(vectors)) {
    CAPTURE(line);
    // Bars also stand round an operand, but never between spaces.
    const auto first = line.find(" | ");
    const auto second = line.rfind(" |");
    const auto instruction = sass::parse_instruction(line.substr(0, first));
    const auto effect = effect_of(instruction);
    RecordedRegisters registers;
    registers.set(line.substr(first + 2, second - first - 2));
    Emulator emulator(registers);
    emulator.step(effect);
    registers.set(line.substr(second + 2));

    bool is_exact = true;
    for (const auto [variable, value] : registers.values) {
      const auto& found = emulator.value_of(variable);
      if (found.from_estimate || std::ranges::count(effect.paired_carries, variable) != 0) continue;
      CAPTURE(variable, value, found.bits.value);
      CHECK_FALSE(found.bits.conflicts_with(Bits::exactly(value)));
      is_exact &= found.bits.is_exact();
    }
    if (!is_exact) inexact.insert(instruction.opcode);
    exact += is_exact ? 1 : 0;
  }
  // Packed 16-bit integers, approximations, NaNs and denormals, and registers that weren't recorded.
  CHECK(inexact == std::set<std::string>{"FADD", "FFMA", "FRND", "MUFU", "S2R", "VIADD", "VIMNMX"});
  CHECK(exact > 1950);
}

// Thread 0 of kernel(out, in, a, b, c), where `in` also holds a, b and c.
class OperationsLaunch : public Environment {
 public:
  static constexpr Address out = 0x1000;

  OperationsLaunch(std::uint64_t parameter_base, std::array<std::uint32_t, 3> inputs)
      : parameter_base_(parameter_base), inputs_(inputs) {}

  std::optional<std::uint32_t> special(Special /*which*/) override { return 0; }
  Bits constant(std::uint32_t bank, std::uint64_t offset) override {
    const std::array<std::uint32_t, 7> words{out, 0, 0, 0, inputs_[0], inputs_[1], inputs_[2]};
    const auto at = (offset - parameter_base_) / 4;
    return bank == 0 && at < words.size() ? Bits::exactly(words[at]) : Environment::constant(bank, offset);
  }
  std::optional<std::uint64_t> read(MemoryLocation location, LoadKind /*kind*/) override {
    return inputs_.at(location.address / 4);
  }

 private:
  std::uint64_t parameter_base_;
  std::array<std::uint32_t, 3> inputs_;
};

// The 64-bit values that the kernel stores, up to the first branch that can't be decided.
std::vector<Bits> emulated_results(const Program& program, Environment& launch) {
  std::vector<Bits> results;
  Emulator emulator(launch);
  for (StepId at = Program::entry; at != Program::exit;) {
    const auto& step = program.steps()[at];
    if (step.instruction != nullptr && step.instruction->is(sass::Kind::store)) {
      const auto data = step.instruction->operands.back().reg;
      const auto word = [&](int which) {
        return data.is_fixed() ? Bits::exactly(0) : emulator.value_of(data.index + which).bits;
      };
      results.push_back({word(0).value | word(1).value << 32, (word(0).known & word_bits) | word(1).known << 32});
    }
    const auto taken = emulator.step(*step.effect);
    if (step.edges.size() > 1 && !taken.is_exact()) break;
    at = std::ranges::find_if(step.edges, [&](const Edge& edge) {
           return edge.when != (taken.is(0) ? Edge::When::taken : Edge::When::not_taken);
         })->to;
  }
  return results;
}

// Other architectures use other instructions for the same results, so this also checks those of GPUs that we never ran
// on.
TEST_CASE("whole kernels give the results that they gave on the GPU", "[dataflow][vectors]") {
  const std::string architecture = GENERATE("80", "90", "120");
  const auto bytes = read_file(testing::cuda_program("tests/data/vectors/operations.cu", testing::Build::release,
                                                     {"-cubin", "-w", "-arch=sm_" + architecture}));
  const sass::Cubin cubin(bytes);
  sass::Disassembler disassembler(local_machine());
  std::map<std::string_view, std::unique_ptr<Program>> programs;
  std::size_t exact = 0;
  const auto runs = recorded("results.txt");
  for (const auto line : split_lines(runs)) {
    const auto words = split(line, ' ');
    const auto& kernel = *cubin.function_named(std::string(words[0]));
    auto& program = programs[words[0]];
    if (!program) {
      program = std::make_unique<Program>(disassembler.function(cubin, kernel), [&](const sass::Instruction& call) {
        const auto callee = std::ranges::find_if(cubin.functions(), [&](const sass::Symbol& it) {
          return it.section == kernel.section && std::cmp_equal(it.address, call.target()->value);
        });
        return callee == cubin.functions().end() ? nullptr : disassembler.function(cubin, *callee);
      });
    }
    const auto input = [&](std::size_t at) { return static_cast<std::uint32_t>(hexadecimal(words[at])); };
    OperationsLaunch launch(cubin.layout(kernel).parameter_base.value(), {input(1), input(2), input(3)});
    const auto results = emulated_results(*program, launch);
    for (std::size_t at = 0; at < results.size(); ++at) {
      const auto truth = hexadecimal(words.at(4 + at));
      if (results[at].conflicts_with(Bits::exactly(truth)))
        FAIL_CHECK(fmt::format("sm_{} {}({}, {}, {}): result {} is {:x}, not {:x}", architecture, words[0], words[1],
                               words[2], words[3], at, truth, results[at].value));
      exact += results[at].is_exact() ? 1 : 0;
    }
  }
  CAPTURE(architecture);
  CHECK(exact > 7800);
}

}  // namespace
}  // namespace warpsight::dataflow
