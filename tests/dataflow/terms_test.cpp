#include "debugger/dataflow/terms.hpp"

#include <catch2/catch_test_macros.hpp>
#include <random>

#include "debugger/dataflow/effect.hpp"

namespace warpsight::dataflow {
namespace {

// Whatever is hidden, what is concluded forwards or backwards must be true of the hidden values.
TEST_CASE("reasoning about known bits is sound", "[dataflow]") {
  std::mt19937_64 random(1);
  const auto pick = [&](std::initializer_list<std::uint64_t> values) {
    return values.begin()[random() % values.size()];
  };
  const auto hide = [&](std::uint64_t value) {
    return Bits::part(value, pick({all_bits, 0, word_bits, ~word_bits, all_bits - 1, random(), random() | ~random()}));
  };
  std::size_t recovered = 0;
  for (int round = 0; round < 100'000; ++round) {
    const auto op = static_cast<Op>(static_cast<int>(Op::add) +
                                    random() % (static_cast<int>(Op::native) - static_cast<int>(Op::add)));
    const Node node{op, {}, pick({8, 16, 32})};
    std::array<std::uint64_t, 3> real{};
    for (auto& value : real) value = pick({0, 1, 4, 12, all_bits, random() % 70, random() & word_bits, random()});
    if (op == Op::select) real[0] &= 1;
    const auto result = evaluate(node, {Bits::exactly(real[0]), Bits::exactly(real[1]), Bits::exactly(real[2])});
    const Operands seen{hide(real[0]), hide(real[1]), hide(real[2])};
    const auto told = invert(node, hide(result.value), seen);
    bool sound = result.is_exact() && !evaluate(node, seen).conflicts_with(result);
    for (std::size_t at = 0; at < 3; ++at) {
      sound &= !told[at].conflicts_with(Bits::exactly(real[at]));
      recovered += (told[at].known & ~seen[at].known) != 0 ? 1 : 0;
    }
    if (!sound) FAIL("op " << static_cast<int>(op) << " of " << real[0] << ", " << real[1] << ", " << real[2]);
  }
  CHECK(recovered > 10'000);
}

std::vector<Variable> unknown_after(std::string_view text) {
  const auto effect = effect_of(sass::parse_instruction(text));
  std::vector<Variable> variables;
  for (const auto& [variable, term] : effect.writes) {
    if (effect.terms[term].op == Op::unknown) variables.push_back(variable);
  }
  return variables;
}

TEST_CASE("what isn't understood makes registers unknown", "[dataflow]") {
  using Variables = std::vector<Variable>;
  CHECK(unknown_after("IADD3 R2, R3, R4, RZ").empty());
  CHECK(unknown_after("IADD3.NEW R2, P1, R3, R4, RZ") == Variables{2, first_predicate + 1});
  CHECK(unknown_after("HMMA.16816.F32 R4, R8, R12, R4") == Variables{4, 5, 6, 7});
  CHECK(unknown_after("HGMMA.64x128x16.F32 R24, gdesc[UR4], RZ, !UPT").size() == 64);
  CHECK(unknown_after("DADD.NEW R2, R4, R6") == Variables{2, 3});
  CHECK(unknown_after("ATOMG.E.CAS.64.STRONG.GPU PT, R2, [R2], R4, R6") == Variables{2, 3});
  CHECK(unknown_after("SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [UR4], R0") == Variables{first_predicate});
  CHECK(unknown_after("NEWOP R1, R2").size() == access_mark);
}

}  // namespace
}  // namespace warpsight::dataflow
