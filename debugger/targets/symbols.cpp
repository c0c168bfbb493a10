#include "debugger/targets/symbols.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "debugger/targets/dialect.hpp"

namespace warpsight::gdb {
namespace {

std::string full_source_name(Link& link, std::string_view name) {
  for (auto& file : source_files(link)) {
    if (file == name || file.ends_with(fmt::format("/{}", name))) return std::move(file);
  }
  return std::string(name);
}

// `info line FUNCTION` names a wrong line for a device function whose cubin is not loaded (13.2).
std::optional<Frame> declaration_of(Link& link, std::string_view file, std::string_view function) {
  std::string pattern = R"(\(^\|::\))";
  for (const char letter : function)
    pattern += contains(R"(.*[]\^$)", {&letter, 1}) ? std::string{'\\', letter} : std::string{letter};
  const auto reply = link.ask({}, mi::Command("-symbol-info-functions --name").add(pattern + R"(\($\|[(<]\))")).get();
  for (const auto source : reply["symbols"]["debug"]) {
    const auto path = dialect::source_file(source);
    const auto line = source["symbols"].first()["line"].number();
    if (line && path.ends_with(file)) return Frame{.function = std::string(function), .file = path, .line = *line};
  }
  return std::nullopt;
}

}  // namespace

Frame resolve_location(Link& link, const Context& context, std::string_view wanted) {
  const auto colon = wanted.find(':');
  const bool has_file = colon != std::string_view::npos && wanted.substr(colon, 2) != "::";
  const auto file = has_file ? wanted.substr(0, colon) : "";
  const auto rest = has_file ? wanted.substr(colon + 1) : wanted;
  if (const auto line = parse_unsigned(rest); line && has_file)
    return {.file = full_source_name(link, file), .line = *line};
  if (!wanted.starts_with('*')) {
    if (auto declared = declaration_of(link, file, rest)) return *declared;
  }
  // Line 87 of "faults.cu" starts at address…
  const auto reply = link.ask(context, mi::Command::console(fmt::format("info line {}", wanted))).get();
  const auto parts = split(dialect::checked(reply).output, '"');
  auto words = parts[0];
  const auto line = take_word(words) == "Line" ? parse_unsigned(take_word(words)) : std::nullopt;
  if (!line || parts.size() < 2) fail("'{}' has no line information. Build with -g -G, or with -lineinfo.", wanted);
  return {.file = full_source_name(link, parts[1]), .line = *line};
}

std::optional<Frame> loaded_line(Link& link, const Context& context, const std::string& location) {
  constexpr std::string_view has_code = " starts at address ";
  const auto reply = link.ask(context, mi::Command::console("info line " + location)).get();
  const auto parts = split(reply.output, '"');
  auto words = parts[0];
  const auto line = take_word(words) == "Line" ? parse_unsigned(take_word(words)) : std::nullopt;
  if (!line || parts.size() < 3) return std::nullopt;
  return Frame{
      .file = std::string(parts[1]),
      .line = *line,
      .pc = parts[2].starts_with(has_code) ? dialect::address_in(parts[2].substr(has_code.size())) : std::nullopt};
}

std::vector<std::string> source_files(Link& link) {
  std::vector<std::string> files;
  const auto reply = link.ask({}, mi::Command("-file-list-exec-source-files")).get();
  for (const auto file : reply["files"]) files.push_back(dialect::source_file(file));
  std::ranges::sort(files);
  files.erase(std::unique(files.begin(), files.end()), files.end());
  return files;
}

std::vector<std::string> completions(Link& link, const Context& context, const std::string& start) {
  const auto reply = link.ask(context, mi::Command("-complete").add(start)).get();
  std::vector<std::string> lines;
  for (const auto match : reply["matches"]) lines.push_back(match.string());
  return lines;
}

}  // namespace warpsight::gdb
