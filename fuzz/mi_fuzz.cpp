// cuda-gdb's lines, and the stream that carries them over a link.

#include <cstdint>
#include <cstdlib>

#include "base/text.hpp"
#include "debugger/remote/wire.hpp"
#include "debugger/targets/dialect.hpp"
#include "mi_client/record.hpp"

using namespace warpsight;

namespace {

void read_all(mi::Value value) {
  dialect::frame(value);
  dialect::gpu_focus(value);
  dialect::address_in(value.text());
  for (const auto member : value) read_all(member);
}

// What a link hands over, with its marks in brackets, when the stream arrives in two parts.
std::string scanned(std::string_view stream, std::size_t cut) {
  std::string seen;
  remote::MarkScanner scanner(
      "##m", [&](std::string_view bytes) { seen += bytes; },
      [&](std::string_view words) { seen.append("[").append(words).append("]"); });
  scanner.scan(stream.substr(0, cut));
  scanner.scan(stream.substr(cut));
  return seen;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view line(reinterpret_cast<const char*>(data), size);
  const auto record = mi::Record::parse(line);
  read_all(record.results());
  dialect::gpu_focus(record.text());
  dialect::is_announcement(record.text());
  dialect::exception_code(record.text());
  dialect::plain_error(std::string(record.text()));
  if (scanned(line, size / 2) != scanned(line, 0)) std::abort();
  if (line.find('\0') == std::string_view::npos && mi::Record::parse('~' + mi::quote(line)).text() != line)
    std::abort();
  return 0;
}
