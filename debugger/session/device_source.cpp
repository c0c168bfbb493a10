#include "debugger/session/device_source.hpp"

#include <algorithm>
#include <cctype>
#include <optional>
#include <set>

#include "base/text.hpp"

namespace warpsight {
namespace {

// A macro such as CUTLASS_DEVICE is followed by a type, where a constant such as COPY_TO_DEVICE is followed by an
// operator.
bool has_device_macro(std::string_view text) {
  while (!text.empty()) {
    const bool is_candidate =
        take_word(text).ends_with("_DEVICE") && !text.starts_with("and ") && !text.starts_with("or ");
    if (is_candidate && !text.empty() && (std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '_'))
      return true;
  }
  return false;
}

std::optional<CodeSide> side_declared_in(std::string_view text) {
  const auto has = [&](std::string_view word) { return contains(text, word); };
  if (!has("__global__") && !has("__device__") && !has_device_macro(text)) return std::nullopt;
  return has("__host__") || has("HOST_") ? CodeSide::both : CodeSide::device;
}

// The line without its comments and literals. A comment may go on into the next line.
std::string code_of_line(std::string_view line, bool& in_comment) {
  std::string code;
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const auto pair = line.substr(at, 2);
    if (quote != 0) {
      if (line[at] == quote) quote = 0;
      if (line[at] == '\\') ++at;
    } else if (pair == (in_comment ? "*/" : "/*")) {
      in_comment = !in_comment;
      ++at;
    } else if (in_comment) {
      continue;
    } else if (pair == "//") {
      break;
    } else if (line[at] == '"' ||
               (line[at] == '\'' && (line.substr(at + 1, 1) == "\\" || line.find('\'', at + 1) == at + 2))) {
      quote = line[at];
    } else {
      code += line[at];
    }
  }
  return trim(code).starts_with('#') ? "" : code + ' ';
}

}  // namespace

CodeSide side_of_line(const std::vector<std::string>& source, int line) {
  if (line < 1 || line > std::ssize(source)) return CodeSide::host;
  std::vector<CodeSide> braces{CodeSide::host};
  std::string declaration;  // Since the last brace or semicolon.
  bool in_comment = false;
  for (int at = 0; at + 1 < line; ++at) {
    for (const char letter : code_of_line(source[at], in_comment)) {
      if (letter == '{') braces.push_back(side_declared_in(declaration).value_or(braces.back()));
      if (letter == '}' && braces.size() > 1) braces.pop_back();
      declaration = contains("{};", {&letter, 1}) ? "" : std::move(declaration) + letter;
    }
  }
  if (braces.back() != CodeSide::host) return braces.back();
  declaration += code_of_line(source[line - 1], in_comment);
  const auto side = side_declared_in(declaration).value_or(CodeSide::host);
  std::erase(declaration, ' ');
  // The host's code on this line makes a lambda for the GPU.
  return contains(declaration, "]__device__") ? CodeSide::both : side;
}

CodeSide side_of_location(Sources& sources, const std::string& location, const Frame& place) {
  const auto source = place.line ? sources.find(place.file) : nullptr;
  if (!source) return CodeSide::host;
  const auto colon = location.rfind(':');
  const auto line = colon == std::string::npos ? std::nullopt : parse_unsigned(location.substr(colon + 1));
  return side_of_line(source->lines, static_cast<int>(line.value_or(*place.line)));
}

bool is_in_executable(Address address) {
  const auto region = address >> 40;
  return address >> 32 == 0 || region == 0x55 || region == 0x56 || region == 0xaaaa;
}

bool remove_host_stand_ins(Sources& sources, const std::string& location, std::vector<Frame>& places) {
  if (location.starts_with('*')) return false;
  // By function, since a launch stub that is inlined may have any line.
  std::set<std::string> functions;
  for (const auto& place : places) {
    if (is_in_executable(place.pc.value_or(0)) && side_of_location(sources, location, place) == CodeSide::device)
      functions.insert(place.function);
  }
  return std::erase_if(places, [&](const Frame& place) {
           return is_in_executable(place.pc.value_or(0)) && functions.contains(place.function);
         }) > 0;
}

}  // namespace warpsight
