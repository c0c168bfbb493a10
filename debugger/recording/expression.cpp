#include "debugger/recording/expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <vector>

#include "base/text.hpp"
#include "debugger/recording/arithmetic.hpp"
#include "debugger/session/variables.hpp"

namespace warpsight::recording {
namespace {

// Each level of brackets takes a few stack frames, and a task's stack is small.
constexpr std::size_t most_tokens = 200;

// From the loosest to the tightest.
constexpr auto binary_operators =
    std::to_array<std::string_view>({"||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"});

bool is_word_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter == '$'; }

bool starts_number(std::string_view text) {
  const auto first = text.substr(text.starts_with('.') ? 1 : 0);
  return !first.empty() && std::isdigit(static_cast<unsigned char>(first[0])) != 0;
}

std::size_t token_size(std::string_view text) {
  const bool is_number = starts_number(text);
  const auto continues = [&](std::size_t at) {
    const bool is_exponent_sign = at > 0 && !text.starts_with("0x") && contains("e- e+ E- E+", text.substr(at - 1, 2));
    return is_word_letter(text[at]) || (is_number && text[at] != ' ' && (text[at] == '.' || is_exponent_sign));
  };
  std::size_t size = 0;
  while (size < text.size() && continues(size)) ++size;
  if (size > 0) return size;
  return std::ranges::count(split("|| && == != <= >= << >> -> ++ --", ' '), text.substr(0, 2)) != 0 ? 2 : 1;
}

// Of "@shared float [16][8]", that is "@shared float [8]".
std::string element_type(std::string type) {
  const auto open = type.find('[');
  const auto close = type.find(']');
  if (open == std::string::npos || close == std::string::npos || contains(type, "(") || contains(type, "<")) return {};
  return std::string(trim(type.erase(open, close - open + 1)));
}

// A child of a tree is named "[3]", or "[4..63]" if its value repeats.
bool covers(const Variable& child, std::uint64_t index) {
  if (!child.name.starts_with('[') || child.kind == Variable::Kind::rest_of_array) return false;
  const auto bounds = split(std::string_view(child.name).substr(1, child.name.size() - 2), '.');
  return parse_unsigned(bounds.front()) <= index && index <= parse_unsigned(bounds.back());
}

const Variable* member_named(const Variable& whole, std::string_view name) {
  const auto own = std::ranges::find(whole.children, name, &Variable::name);
  if (own != whole.children.end()) return &*own;
  for (const auto& child : whole.children) {
    const auto* const inherited = child.name.starts_with('<') ? member_named(child, name) : nullptr;
    if (inherited != nullptr) return inherited;
  }
  return nullptr;
}

class Evaluator {
 public:
  Evaluator(std::string_view text, const FindValue& find) : find_(find) {
    for (text = trim(text); !text.empty() && tokens_.size() <= most_tokens; text = trim(text)) {
      tokens_.push_back(text.substr(0, token_size(text)));
      text.remove_prefix(tokens_.back().size());
    }
  }

  std::optional<TypedValue> evaluate() {
    if (tokens_.size() > most_tokens) return std::nullopt;
    const auto result = conditional();
    if (is_malformed_ || next_ != tokens_.size()) return std::nullopt;
    if (result.value) return result.value;
    const auto text = text_of(result.numbers);
    return text ? std::optional(TypedValue{*text, type_of(result.numbers)}) : std::nullopt;
  }

 private:
  struct Operand {
    std::string spelling;  // Of an object of the program. Empty for a result of arithmetic.
    std::optional<TypedValue> value;
    Candidates numbers;
  };

  static Operand computed(Candidates numbers) { return {.numbers = std::move(numbers)}; }

  std::string_view peek() const { return next_ < tokens_.size() ? tokens_[next_] : ""; }
  std::string_view take() {
    is_malformed_ |= next_ == tokens_.size();
    return is_malformed_ ? "" : tokens_[next_++];
  }
  bool accept(std::string_view token) { return peek() == token && !take().empty(); }
  void require(std::string_view token) { is_malformed_ |= !accept(token); }

  // What was recorded of the object itself goes before what follows from its parent, which gdb may have cut short.
  Operand object(std::string spelling, std::optional<TypedValue> from_parent = {}) const {
    auto value = find_(spelling);
    if (!value) value = std::move(from_parent);
    if (!value) return {std::move(spelling)};
    // A reference is printed as "@0x7ffc: 5".
    const auto text = parse_variable({}, {}, {}, value->text).value;
    return {std::move(spelling), value, numbers_printed_as(text, value->type)};
  }

  static std::string bracketed(const Operand& operand) {
    return operand.spelling.starts_with('*') ? "(" + operand.spelling + ")" : operand.spelling;
  }

  static Variable tree_of(const Operand& operand) {
    return operand.value ? parse_variable({}, {}, {}, operand.value->text) : Variable{};
  }

  Operand member(const Operand& whole, std::string_view name) const {
    if (whole.spelling.empty()) return {};
    const auto tree = tree_of(whole);
    const auto* const found = member_named(tree, name);
    const bool is_coordinate =
        whole.value && (contains(whole.value->type, "uint3") || contains(whole.value->type, "dim3"));
    return object(
        fmt::format("{}.{}", bracketed(whole), name),
        found != nullptr ? std::optional(TypedValue{found->value, is_coordinate ? "unsigned int" : ""}) : std::nullopt);
  }

  Operand element(const Operand& array, const Operand& position) const {
    const auto index = parse_unsigned(text_of(position.numbers).value_or(""));
    if (array.spelling.empty() || !index) return {};
    const auto tree = tree_of(array);
    const auto found =
        std::ranges::find_if(tree.children, [&](const Variable& child) { return covers(child, *index); });
    return object(fmt::format("{}[{}]", bracketed(array), *index),
                  found != tree.children.end()
                      ? std::optional(TypedValue{found->value, element_type(array.value->type)})
                      : std::nullopt);
  }

  Operand pointee(const Operand& pointer) const {
    return pointer.spelling.empty() ? Operand{} : object("*" + pointer.spelling);
  }

  Operand conditional() {
    auto condition = binary(0);
    if (!accept("?")) return condition;
    const auto if_true = conditional();
    require(":");
    const auto if_false = conditional();
    const auto truth = truth_of(condition.numbers);
    return !truth ? Operand{} : (*truth ? if_true : if_false);
  }

  Operand binary(std::size_t loosest_level) {
    auto left = unary();
    while (!is_malformed_) {
      const auto* const level = std::find_if(
          binary_operators.data() + loosest_level, binary_operators.data() + binary_operators.size(),
          [&](std::string_view operators) { return std::ranges::count(split(operators, ' '), peek()) != 0; });
      const std::size_t at = level - binary_operators.data();
      if (at == binary_operators.size()) break;
      const auto operation = take();
      left = computed(operate(operation, left.numbers, binary(at + 1).numbers));
    }
    return left;
  }

  // Takes "(unsigned long)", if that is next.
  std::optional<Number> cast() {
    if (peek() != "(") return std::nullopt;
    std::string type;
    auto at = next_ + 1;
    for (; at < tokens_.size() && tokens_[at] != ")"; ++at) type.append(tokens_[at]).append(" ");
    const auto zero = at < tokens_.size() ? zero_of_type(trim(type)) : std::nullopt;
    if (zero) next_ = at + 1;
    return zero;
  }

  Operand unary() {
    for (const std::string_view operation : {"-", "+", "!", "~"}) {
      if (accept(operation)) return computed(operate(operation, unary().numbers));
    }
    if (accept("*")) return pointee(unary());
    if (const auto zero = cast()) return computed(convert(unary().numbers, *zero));
    auto operand = primary();
    while (!is_malformed_) {
      if (accept(".")) {
        operand = member(operand, take());
      } else if (accept("->")) {
        const auto name = take();
        auto asked = object(fmt::format("{}->{}", bracketed(operand), name));
        operand = asked.value ? std::move(asked) : member(pointee(operand), name);
      } else if (accept("[")) {
        operand = element(operand, conditional());
        require("]");
      } else {
        break;
      }
    }
    return operand;
  }

  Operand primary() {
    if (accept("(")) {
      auto inner = conditional();
      require(")");
      return inner;
    }
    const auto token = take();
    if (starts_number(token) || token == "true" || token == "false") return computed(literal(token));
    is_malformed_ |= token.empty() || !is_word_letter(token[0]);
    return is_malformed_ ? Operand{} : object(std::string(token));
  }

  const FindValue& find_;
  std::vector<std::string_view> tokens_;
  std::size_t next_ = 0;
  bool is_malformed_ = false;
};

}  // namespace

std::optional<TypedValue> evaluate_recorded(std::string_view expression, const FindValue& find) {
  return Evaluator(expression, find).evaluate();
}

}  // namespace warpsight::recording
