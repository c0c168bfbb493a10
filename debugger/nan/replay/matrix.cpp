// Tensor cores, with the layouts that the PTX manual gives for mma and wgmma. Each warp computes 16 rows of D = A * B +
// C.

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "debugger/nan/replay/step.hpp"

namespace warpsight::nan {
namespace {

constexpr std::uint32_t warp_rows = 16;

// A row of A or a column of B.
struct Line {
  std::vector<Number> numbers;
  bool known = true;

  void set(std::size_t at, const Number& number) {
    numbers.resize(std::max(numbers.size(), at + 1));
    numbers[at] = number;
    known = known && number.known;
  }
};
using Lines = std::vector<Line>;

Number dot(Step& step, const Line& row, const Line& column, const Number& start) {
  double sum = start.value;
  for (std::size_t at = 0; at < row.numbers.size(); ++at) sum += row.numbers[at].value * column.numbers[at].value;
  Number result{dataflow::rounded_to(start.format, sum), start.format, start.tag,
                row.known && column.known && start.known};
  if (std::isfinite(result.value) || !result.known) return {result.value, result.format, 0, result.known};
  if (std::isnan(start.value)) return result;
  // Follow the sum term by term, to the one at which it became what it is.
  Number partial = start;
  for (std::size_t at = 0; at < row.numbers.size() && !std::isnan(partial.value); ++at) {
    const auto& a = row.numbers[at];
    const auto& b = column.numbers[at];
    const auto before = partial;
    partial.value = dataflow::rounded_to(f32, partial.value + a.value * b.value);
    if (std::isnan(a.value) || std::isnan(b.value)) {
      partial.tag = (std::isnan(a.value) ? a : b).tag;
      if (auto& made = step.event(partial.tag); partial.tag != 0 && !made.used_by_product) {
        made.format = made.format.value_or(a.format);
        made.used_by_product = {step.place, std::isnan(a.value) ? 'A' : 'B'};
      }
    } else if (std::isnan(partial.value) || (std::isinf(partial.value) && std::isfinite(before.value))) {
      const bool by_itself = std::isnan(partial.value) ? std::isnan(a.value * b.value) : std::isinf(a.value * b.value);
      partial.tag = step.record({.kind = Event::Kind::product,
                                 .operation = by_itself ? "{} * {}" : "{} * {} + {}",
                                 .operands = by_itself ? std::vector{a, b} : std::vector{a, b, before},
                                 .format = start.format});
    }
  }
  const Number exact{sum, f64};
  result.tag =
      std::isfinite(partial.value) ? step.made(result.value, start.format, "half({})", {&exact, 1}).tag : partial.tag;
  return result;
}

// A fragment has one register for each tile of 8 lines by 16 bytes. The tiles of A go down its 16 rows first.
Lines from_registers(Step& step, const sass::Operand& source, std::uint32_t line_count, std::uint32_t depth,
                     NumberFormat format) {
  Lines lines(line_count);
  const std::uint32_t per_register = 4 / format.size;
  const std::uint32_t tiles_down = line_count / 8;
  step.for_each_lane([&] {
    for (std::uint32_t tile = 0; tile < tiles_down * depth / (4 * per_register); ++tile) {
      const auto cell = step.read(source, static_cast<int>(tile));
      for (std::uint32_t half = 0; half < per_register; ++half) {
        auto number = Step::number_in(cell, format, half);
        if (source.negated) number.value = -number.value;
        lines[tile % tiles_down * 8 + step.lane_number / 4].set(
            (tile / tiles_down * 4 + step.lane_number % 4) * per_register + half, number);
      }
    }
  });
  return lines;
}

// The descriptor has the start, two strides and the swizzle. Memory is made of tiles of 8 rows, each row as wide as the
// swizzle. A row runs along the depth, or across the lines if the matrix is transposed.
Lines from_shared(Step& step, sass::Register descriptor, std::uint32_t first_line, std::uint32_t line_count,
                  std::uint32_t depth, NumberFormat format, bool transposed) {
  const auto low = step.read(descriptor);
  const auto high = step.read(descriptor.plus(1));
  if (!low.known || !high.known) step.give_up("a matrix's address is unknown");
  const Address leading = (low.bits >> 16 & 0x3fff) << 4;
  const Address stride = (high.bits & 0x3fff) << 4;
  const Address width = std::array{16, 128, 64, 32}[high.bits >> 30];
  const bool swizzled = width > 16;
  Lines lines(line_count);
  for (Address line = first_line; line < first_line + line_count; ++line) {
    for (Address at = 0; at < depth; ++at) {
      const Address along = (transposed ? line : at) * format.size;
      const Address row = transposed ? at : line;
      const bool swapped = transposed && !swizzled;
      Address address = ((low.bits & 0x3fff) << 4) + row % 8 * width + row / 8 * (swapped ? leading : stride) +
                        along % width + along / width * (swapped ? stride : leading);
      address ^= address >> 3 & (width - 16);
      const auto cell = step.load(step.in_shared(address), format.size);
      lines[line - first_line].set(at, Step::number_in(cell, format));
    }
  }
  return lines;
}

std::uint32_t bits_of(const Number& number) {
  return dataflow::FloatInstruction{.format = number.format}.bits(number.value);
}

// Each lane has two neighbouring columns of each tile of 8 by 8.
void accumulate(Step& step, const Lines& rows, const Lines& columns, const sass::Operand* addend, NumberFormat format) {
  const auto target = step.operand(0).reg;
  step.for_each_lane([&] {
    for (std::uint32_t tile = 0; tile < columns.size() / 4; ++tile) {
      std::array<Number, 2> results;
      for (std::uint32_t half = 0; half < 2; ++half) {
        const int word = static_cast<int>(format == f32 ? 2 * tile + half : tile);
        const auto start =
            addend != nullptr ? Step::number_in(step.read(*addend, word), format, half) : Number{0, format};
        results[half] = dot(step, rows[tile % 2 * 8 + step.lane_number / 4],
                            columns[tile / 2 * 8 + step.lane_number % 4 * 2 + half], start);
        if (format == f32)
          step.write(target.plus(word), {bits_of(results[half]), {0, results[half].tag}, results[half].known});
      }
      const auto& [low, high] = results;
      if (format != f32)
        step.write(target.plus(static_cast<int>(tile)),
                   {bits_of(low) | bits_of(high) << 16, {low.tag, high.tag}, low.known && high.known});
    }
  });
}

void warp_product(Step& step, const dataflow::MatrixInstruction& it) {
  const auto rows = from_registers(step, step.operand(1), warp_rows, it.depth, it.input);
  const auto columns = from_registers(step, step.operand(2), it.columns, it.depth, it.input);
  accumulate(step, rows, columns, &step.operand(3), it.result);
}

// "HGMMA.64x128x16.F32 R24, gdesc[UR8].tnspB, R24, !UPT". A's descriptor is first, unless A is in registers before it.
void warpgroup_product(Step& step, const dataflow::MatrixInstruction& it) {
  const std::size_t position = step.operand(1).is(sass::RegisterFile::general) ? 2 : 1;
  const std::string_view text = step.operand(position).text;
  constexpr std::string_view prefix = "gdesc[UR";
  const auto& operands = step.instruction.operands;
  const auto adds = position + 2 < operands.size() && operands[position + 2].is_predicate()
                        ? step.predicate(operands[position + 2])
                        : true;
  if (!text.starts_with(prefix) || contains(text, "neg") || !adds) step.give_up("a product can't be followed");
  const auto number = parse_unsigned(text.substr(prefix.size(), text.find(']') - prefix.size()));
  const sass::Register descriptors{sass::RegisterFile::uniform,
                                   static_cast<std::uint16_t>(number.value_or(sass::Register::fixed))};
  const auto first_row = static_cast<std::uint32_t>(&step.warp - step.block.warps.data()) % 4 * warp_rows;
  const auto rows =
      position == 2 ? from_registers(step, step.operand(1), warp_rows, it.depth, it.input)
                    : from_shared(step, descriptors, first_row, warp_rows, it.depth, it.input, contains(text, "tnspA"));
  const auto columns =
      from_shared(step, descriptors.plus(2), 0, it.columns, it.depth, it.input, contains(text, "tnspB"));
  accumulate(step, rows, columns, *adds ? &step.operand(position + 1) : nullptr, it.result);
}

}  // namespace

void execute_matrix(Step& step) {
  const auto& it = *step.decoded.matrix;
  if (it.depth == 0 || step.active != LaneMask::all().bits())
    return step.for_each_lane([&] { step.write_unknown_results(); });
  // An empty product only ends a group of them.
  if (step.operand(0).reg.is_fixed()) return;
  it.by_warpgroup ? warpgroup_product(step, it) : warp_product(step, it);
}

}  // namespace warpsight::nan
