// Reads the operands and modifiers of floating-point instructions.

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "base/text.hpp"
#include "debugger/dataflow/floating.hpp"

namespace warpsight::dataflow {
namespace {

constexpr NumberFormat predicate_format{NumberFormat::Kind::unsigned_integer, 4};

// "F16", "BF16_V2", "U32", "E4M3". TF32 is kept in a float.
std::optional<NumberFormat> format_named(std::string_view name) {
  static const std::map<std::string_view, NumberFormat> reals{{"F16", f16},
                                                              {"F16_V2", f16},
                                                              {"BF16", bf16},
                                                              {"BF16_V2", bf16},
                                                              {"F32", f32},
                                                              {"TF32", f32},
                                                              {"F64", f64},
                                                              {"E4M3", {NumberFormat::Kind::e4m3, 1}},
                                                              {"E5M2", {NumberFormat::Kind::e5m2, 1}}};
  if (const auto real = reals.find(name); real != reals.end()) return real->second;
  const auto bits = name.starts_with('U') || name.starts_with('S') ? parse_unsigned(name.substr(1)).value_or(0) : 0;
  if (bits != 8 && bits != 16 && bits != 32 && bits != 64) return std::nullopt;
  return NumberFormat{name[0] == 'U' ? NumberFormat::Kind::unsigned_integer : NumberFormat::Kind::signed_integer,
                      static_cast<std::uint32_t>(bits / 8)};
}

std::vector<NumberFormat> formats_named(const sass::Instruction& instruction) {
  std::vector<NumberFormat> formats;
  for (const auto& modifier : instruction.modifiers) {
    if (const auto format = format_named(modifier)) formats.push_back(*format);
  }
  return formats;
}

// Each method clears `understood` at an operand or a modifier that it doesn't expect.
class FormReader {
 public:
  FormReader(const sass::Instruction& instruction, NumberFormat format)
      : instruction_(instruction),
        named_(formats_named(instruction)),
        format_(format == f16 && !named_.empty() && named_[0] == bf16 ? bf16 : format) {
    for (const auto& modifier : instruction.modifiers) read_modifier(modifier);
  }

  std::optional<FloatInstruction> finish() { return understood_ ? std::optional(std::move(it_)) : std::nullopt; }

  void arithmetic(FloatOp op) {
    // "HFMA2 R0, -RZ, RZ, 1.875, 0" is how the compiler loads any constant on a unit that is otherwise idle.
    understood_ &= op != FloatOp::fused || operand(1).text != "-RZ" || operand(2).text != "RZ" || format_.size != 2;
    it_.op = op;
    it_.format = named_ == std::vector{f32} ? f32 : format_;
    add_results(op == FloatOp::fused ? 3 : 2);
    if (op == FloatOp::least_or_most) it_.predicate = predicate_at(position_);
    understood_ &= position_ + (op == FloatOp::least_or_most ? 1 : 0) == instruction_.operands.size();
  }

  void set_register() {
    it_.op = FloatOp::compare;
    it_.format = instruction_.has("BF") ? format_ : NumberFormat{NumberFormat::Kind::signed_integer, format_.size};
    add_results(2);
    it_.predicate = predicate_at(position_);
    understood_ &= !it_.relation.empty();
  }

  void set_predicates() {
    it_.op = FloatOp::compare;
    it_.format = predicate_format;
    const bool one_for_each_half = format_.size == 2 && !instruction_.has("H_AND");
    for (std::uint32_t which = 0; which < 2; ++which) {
      auto compared = sources(2, 2, one_for_each_half ? which : 0);
      if (instruction_.has("H_AND")) std::ranges::move(sources(2, 2, 1), std::back_inserter(compared));
      it_.results.push_back({predicate_at(which).predicate, 0, std::move(compared), which == 1 && !one_for_each_half});
    }
    it_.predicate = predicate_at(position_);
    understood_ &= !it_.relation.empty();
  }

  void check_division() {
    it_.op = FloatOp::check_division;
    it_.format = predicate_format;
    it_.results.push_back({predicate_at(0).predicate, 0, sources(1, 2, 0)});
  }

  void special_function() {
    understood_ &= it_.op > FloatOp::convert;
    it_.format = it_.upper_word_only ? f64 : named_.empty() ? f32 : named_[0];
    it_.flushes = true;
    add_result(0, source(1, it_.format, 0));
    it_.results[0].sources[0].is_upper_word = it_.upper_word_only;
  }

  // Between a float and an integer, the formats may be named in either order, and 32 bits go without saying.
  void convert(bool to_real, bool from_real) {
    const auto side = [&](bool real) {
      const auto found = std::ranges::find(named_, real, &NumberFormat::is_real);
      return found != named_.end() ? *found : real ? f32 : NumberFormat{NumberFormat::Kind::signed_integer, 4};
    };
    it_.op = FloatOp::convert;
    it_.format = side(to_real);
    it_.to_whole = !to_real;
    add_result(0, source(1, to_real && from_real && named_.size() == 2 ? named_[1] : side(from_real), 0));
  }

  void round() {
    convert(true, true);
    it_.to_whole = true;
  }

  void convert_and_pack() {
    it_.op = FloatOp::convert;
    it_.format = named_.empty() || named_ == std::vector{f32} ? f16 : named_[0];
    if (instruction_.has("TF32")) {
      it_.format = f32;
      add_result(0, source(instruction_.operands.size() - 1, f32, 0));
    } else if (instruction_.has("UNPACK_B") && named_.size() == 2) {
      for (std::uint32_t half = 0; half < 2; ++half) {
        auto byte = source(1, named_[1], 0);
        byte.shift += 8 * half;
        add_result(16 * half, std::move(byte));
      }
    } else {
      understood_ &= instruction_.has("PACK_AB") && it_.format.size == 2;
      add_result(0, source(2, f32, 0));
      add_result(16, source(1, f32, 0));
    }
  }

 private:
  void read_modifier(const std::string& modifier) {
    using enum FloatOp;
    static const std::map<std::string_view, Rounding> roundings{
        {"RN", Rounding::nearest}, {"RZ", Rounding::to_zero}, {"TRUNC", Rounding::to_zero}, {"RM", Rounding::down},
        {"FLOOR", Rounding::down}, {"RP", Rounding::up},      {"CEIL", Rounding::up}};
    static const std::map<std::string_view, FloatOp> functions{{"RCP", reciprocal},
                                                               {"RCP64H", reciprocal},
                                                               {"RSQ", reciprocal_root},
                                                               {"RSQ64H", reciprocal_root},
                                                               {"SQRT", root},
                                                               {"EX2", exp2},
                                                               {"LG2", log2},
                                                               {"SIN", sine},
                                                               {"COS", cosine},
                                                               {"TANH", tanh}};
    static const std::map<std::string_view, double> scales{{"D2", 0.5}, {"D4", 0.25}, {"D8", 0.125},
                                                           {"M2", 2},   {"M4", 4},    {"M8", 8}};
    static const std::map<std::string_view, bool FloatInstruction::*> flags{
        {"FTZ", &FloatInstruction::flushes},
        {"SAT", &FloatInstruction::saturates},
        {"SATFINITE", &FloatInstruction::stays_finite},
        {"RELU", &FloatInstruction::rectifies},
        {"NAN", &FloatInstruction::passes_nans}};
    const auto among = [&](std::string_view names) { return std::ranges::count(split(names, ' '), modifier) != 0; };
    if (among("EQ NE LT LE GT GE EQU NEU LTU LEU GTU GEU NAN NUM MIN MAX")) it_.relation = modifier;
    if (among("AND OR XOR")) it_.combination = modifier;
    if (roundings.contains(modifier)) {
      it_.rounding = roundings.at(modifier);
    } else if (functions.contains(modifier)) {
      it_.op = functions.at(modifier);
      it_.upper_word_only = modifier.ends_with("64H");
    } else if (scales.contains(modifier)) {
      it_.scale = scales.at(modifier);
    } else if (flags.contains(modifier)) {
      it_.*flags.at(modifier) = true;
    } else {
      understood_ &= format_named(modifier) || modifier == it_.relation ||
                     among("AND OR XOR MMA NTZ BF BM H_AND PACK_AB PACK_B UNPACK_B");
    }
  }

  const sass::Operand& operand(std::size_t position) {
    static const sass::Operand none;
    understood_ &= position < instruction_.operands.size();
    return understood_ ? instruction_.operands[position] : none;
  }

  sass::Guard predicate_at(std::size_t position) {
    understood_ &= operand(position).is_predicate();
    return {operand(position).reg, operand(position).negated};
  }

  // `half` chooses in a packed operand, unless its suffix does: .H1, .H0_H0, or .B2 for a byte.
  FloatSource source(std::size_t position, NumberFormat format, std::uint32_t half) {
    const auto& it = operand(position);
    const std::string_view suffix = it.suffix;
    understood_ &= !it.is_predicate() && it.kind != sass::Operand::Kind::other && !contains(suffix, "NH");
    if (suffix == "F32") return {it, f32};
    if (suffix.size() < 2 || (suffix[0] != 'H' && suffix[0] != 'B'))
      return {it, format, format.size == 2 ? 16 * half : 0};
    const std::uint32_t part = (suffix.size() == 5 && half == 1 ? suffix[4] : suffix[1]) - '0';
    return {it, format, part * (suffix[0] == 'H' ? 16 : 8) % 32};
  }

  // A packed immediate is printed as two operands, the upper half first.
  std::vector<FloatSource> sources(std::size_t first, std::size_t count, std::uint32_t half) {
    std::vector<FloatSource> all;
    for (position_ = first; all.size() < count; ++position_) {
      const bool is_split = format_.size == 2 && operand(position_).kind == sass::Operand::Kind::real;
      all.push_back(source(is_split && half == 0 ? position_ + 1 : position_, format_, half));
      position_ += is_split ? 1 : 0;
    }
    return all;
  }

  void add_results(std::size_t source_count) {
    for (std::uint32_t half = 0; half < (it_.format.size == 2 ? 2 : 1); ++half)
      it_.results.push_back({operand(0).reg, 16 * half, sources(1, source_count, half)});
  }

  void add_result(std::uint32_t shift, FloatSource from) {
    it_.results.push_back({operand(0).reg, shift, {std::move(from)}});
  }

  const sass::Instruction& instruction_;
  const std::vector<NumberFormat> named_;
  const NumberFormat format_;  // Of the sources, where the opcode decides it.
  FloatInstruction it_;
  std::size_t position_ = 0;  // After the sources that were read last.
  bool understood_ = true;
};

struct FloatForm {
  NumberFormat format;
  void (*read)(FormReader&);
};

template <FloatOp op>
void read_arithmetic(FormReader& reader) {
  reader.arithmetic(op);
}

std::map<std::string_view, FloatForm> float_forms() {
  using enum FloatOp;
  const auto set_predicates = [](FormReader& it) { it.set_predicates(); };
  const auto set_register = [](FormReader& it) { it.set_register(); };
  const auto from_integer = [](FormReader& it) { it.convert(true, false); };
  return {{"FADD", {f32, read_arithmetic<add>}},
          {"DADD", {f64, read_arithmetic<add>}},
          {"HADD2", {f16, read_arithmetic<add>}},
          {"FMUL", {f32, read_arithmetic<multiply>}},
          {"DMUL", {f64, read_arithmetic<multiply>}},
          {"HMUL2", {f16, read_arithmetic<multiply>}},
          {"FFMA", {f32, read_arithmetic<fused>}},
          {"DFMA", {f64, read_arithmetic<fused>}},
          {"HFMA2", {f16, read_arithmetic<fused>}},
          {"FMNMX", {f32, read_arithmetic<least_or_most>}},
          {"HMNMX2", {f16, read_arithmetic<least_or_most>}},
          {"FSETP", {f32, set_predicates}},
          {"DSETP", {f64, set_predicates}},
          {"HSETP2", {f16, set_predicates}},
          {"FSET", {f32, set_register}},
          {"HSET2", {f16, set_register}},
          {"FCHK", {f32, [](FormReader& it) { it.check_division(); }}},
          {"MUFU", {f32, [](FormReader& it) { it.special_function(); }}},
          {"FRND", {f32, [](FormReader& it) { it.round(); }}},
          {"F2F", {f32, [](FormReader& it) { it.convert(true, true); }}},
          {"F2FP", {f32, [](FormReader& it) { it.convert_and_pack(); }}},
          {"F2I", {f32, [](FormReader& it) { it.convert(false, true); }}},
          {"I2F", {f32, from_integer}},
          {"I2FP", {f32, from_integer}}};
}

}  // namespace

std::optional<FloatInstruction> float_instruction(const sass::Instruction& instruction) {
  static const auto forms = float_forms();
  // The uniform datapath's opcodes mean the same as those without their U.
  const auto form =
      forms.find(std::string_view(instruction.opcode).substr(instruction.opcode.starts_with('U') ? 1 : 0));
  if (form == forms.end()) return std::nullopt;
  FormReader reader(instruction, form->second.format);
  form->second.read(reader);
  return reader.finish();
}

// "HMMA.16816.F32.BF16" and "HGMMA.64x128x16.F32" name the shape, the result, and an input that isn't half.
std::optional<MatrixInstruction> matrix_instruction(const sass::Instruction& instruction) {
  const auto& opcode = instruction.opcode;
  if (opcode == "DMMA") return MatrixInstruction{f64, f64};
  const auto named = formats_named(instruction);
  if ((opcode != "HMMA" && opcode != "QMMA" && opcode != "HGMMA" && opcode != "QGMMA") || named.empty())
    return std::nullopt;
  MatrixInstruction it{
      .input = named.size() > 1 ? named[1] : f16, .result = named[0], .by_warpgroup = opcode.ends_with("GMMA")};
  const std::string_view shape = instruction.modifiers[0];
  if (it.input.size == 1 || instruction.has("SP")) return it;
  if (const auto sizes = split(shape, 'x'); it.by_warpgroup && sizes.size() == 3) {
    it.columns = std::min<std::uint64_t>(parse_unsigned(sizes[1]).value_or(0), 256);
    it.depth = 32 / it.input.size;
  } else if (shape.starts_with("168")) {
    it.depth = std::min<std::uint64_t>(parse_unsigned(shape.substr(3)).value_or(0), 16);
  }
  return it;
}

}  // namespace warpsight::dataflow
