#include "ui_tty/console/screen/syntax.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace warpsight::console {
namespace {

constexpr std::string_view cuda_keywords =
    " alignas asm break case catch class concept const const_cast consteval constexpr continue decltype default delete"
    " do dynamic_cast else enum explicit extern false for friend goto if inline mutable namespace new noexcept nullptr"
    " operator override private protected public reinterpret_cast requires return sizeof static static_assert"
    " static_cast struct switch template this throw true try typedef typename union using virtual volatile while"
    " __global__ __device__ __host__ __shared__ __constant__ __managed__ __restrict__ __forceinline__ __noinline__"
    " __launch_bounds__ __cluster_dims__ __grid_constant__ __align__ ";
constexpr std::string_view cuda_types =
    " auto bool char double float int long short signed unsigned void size_t half half2 __half __half2 __nv_bfloat16"
    " __nv_bfloat162 dim3 float2 float3 float4 double2 int2 int3 int4 uint2 uint3 uint4 int8_t int16_t int32_t int64_t"
    " uint8_t uint16_t uint32_t uint64_t ";
constexpr std::string_view cuda_builtins =
    " threadIdx blockIdx blockDim gridDim warpSize __syncthreads __syncwarp __threadfence __trap __brkpt ";
constexpr std::string_view python_keywords =
    " and as assert async await break class continue def del elif else except False finally for from global if import"
    " in is lambda None nonlocal not or pass raise return True try while with yield ";

bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

CellStyle look_of_word(std::string_view word, Language language) {
  const auto spaced = " " + std::string(word) + " ";
  if (contains(language == Language::python ? python_keywords : cuda_keywords, spaced)) return {Color::keyword};
  if (language == Language::python) return plain;
  if (contains(cuda_types, spaced)) return {Color::accent};
  return contains(cuda_builtins, spaced) ? CellStyle{Color::warning} : plain;
}

std::size_t quoted_length(std::string_view text) {
  for (std::size_t at = 1; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == text[0]) return at + 1;
  }
  return text.size();
}

// Calls visit(token, look, is_word) for every piece of the line.
template <class Visit>
void each_token(std::string_view line, Language language, bool& open, Visit visit) {
  const bool python = language == Language::python;
  const std::string_view opener = python ? R"(""")" : "/*";
  const std::string_view closer = python ? R"(""")" : "*/";
  while (!line.empty()) {
    std::size_t length = 1;
    CellStyle style;
    bool is_word = false;
    const char first = line[0];
    if (open || line.starts_with(opener)) {
      const auto end = line.find(closer, open ? 0 : opener.size());
      open = end == std::string_view::npos;
      length = open ? line.size() : end + closer.size();
      style = python ? CellStyle{Color::string} : muted;
    } else if (line.starts_with(python ? "#" : "//")) {
      length = line.size();
      style = muted;
    } else if (first == '"' || first == '\'') {
      length = quoted_length(line);
      style = {Color::string};
    } else if (first >= '0' && first <= '9') {
      while (length < line.size() && (is_word_letter(line[length]) || line[length] == '.' || line[length] == '\'')) {
        ++length;
      }
      style = {Color::number};
    } else if (is_word_letter(first) || first == (python ? '@' : '#')) {
      while (length < line.size() && is_word_letter(line[length])) ++length;
      is_word = is_word_letter(first);
      if (!is_word) style = {Color::keyword};
    }
    visit(line.substr(0, length), style, is_word);
    line.remove_prefix(length);
  }
}

}  // namespace

Language language_of(std::string_view file) { return file.ends_with(".py") ? Language::python : Language::cuda; }

Text highlight(std::string_view line, Language language, bool& open) {
  Text text;
  each_token(line, language, open, [&](std::string_view token, CellStyle style, bool is_word) {
    if (is_word) style = look_of_word(token, language);
    if (text.empty() || text.back().style != style) text.push_back({"", style});
    text.back().text += token;
  });
  return text;
}

std::vector<bool> open_comments(const std::vector<std::string>& lines, Language language) {
  std::vector<bool> starts;
  bool open = false;
  for (const auto& line : lines) {
    starts.push_back(open);
    if (contains(line, language == Language::python ? "\"" : "*")) each_token(line, language, open, [](auto...) {});
  }
  return starts;
}

Text highlight_instruction(std::string_view instruction) {
  instruction = trim(instruction);
  if (instruction.starts_with("//")) return {{std::string(instruction), muted}};
  if (instruction.ends_with(':')) return {{std::string(instruction), strong()}};
  Text text;
  if (instruction.starts_with('@')) text.push_back({std::string(take_word(instruction)) + " ", {Color::warning}});
  text.push_back({std::string(take_word(instruction)) + " ", {Color::keyword}});
  text.push_back({std::string(instruction)});
  return text;
}

}  // namespace warpsight::console
