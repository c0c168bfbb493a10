#include <cstdint>
#include <cstdlib>

#include "base/text.hpp"
#include "debugger/session/dialect.hpp"
#include "mi_client/record.hpp"

using namespace warpsight;

namespace {

void read_all(mi::Value value) {
  dialect::frame(value);
  dialect::gpu_focus(value);
  dialect::address_in(value.text());
  for (const auto member : value) read_all(member);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view line(reinterpret_cast<const char*>(data), size);
  const auto record = mi::Record::parse(line);
  read_all(record.results());
  dialect::gpu_focus(record.text());
  dialect::is_announcement(record.text());
  if (line.find('\0') == std::string_view::npos && mi::Record::parse('~' + mi::quote(line)).text() != line)
    std::abort();
  return 0;
}
