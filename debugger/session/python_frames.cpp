#include "debugger/session/python_frames.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.hpp"
#include "base/unicode.hpp"
#include "debugger/session/machine_state.hpp"
#include "debugger/session/values.hpp"

namespace warpsight {
namespace {

// Offsets in CPython's structures on 64-bit Linux, by offsetof() on each version's headers.
struct PythonLayout {
  std::uint64_t minor_version;
  Address first_thread;  // In an interpreter. 0: _PyRuntime starts with a table that says.
  Address native_id;     // In a thread state.
  Address current_frame;
  std::optional<Address> through_c_frame;
  Address code;  // In a frame.
  Address caller;
  Address owner;
  Address first_line;  // In a code object.
  Address bytecode;
  Address ascii_text;  // In a string.
};

constexpr auto python_layouts = std::to_array<PythonLayout>({
    {11, 16, 160, 56, 8, 32, 48, 69, 72, 184, 48},
    {12, 72, 144, 56, 0, 0, 8, 70, 68, 192, 40},
    {13, 0, 160, 72, std::nullopt, 0, 8, 70, 68, 200, 40},
    {14, 0, 160, 72, std::nullopt, 0, 8, 74, 68, 208, 40},
});

// The same in all of them.
constexpr Address runtime_interpreters = 40;
constexpr Address table_free_threaded = 16;
constexpr Address table_first_thread = 72;
constexpr Address next_thread = 8;
constexpr Address frame_instruction = 56;
constexpr Address code_file = 112;
constexpr Address code_name = 120;
constexpr Address code_line_table = 136;
constexpr Address object_length = 16;
constexpr Address bytes_content = 32;
constexpr Address string_flags = 32;
constexpr std::uint64_t first_foreign_owner = 3;  // Frames from there on mark a call from C.
constexpr std::size_t max_python_items = 1000;

// The line of the `unit`th 2-byte instruction. Each entry covers 1 to 8 of them, and says how the line changes.
std::optional<int> python_line(const std::vector<std::uint8_t>& table, std::int64_t line, std::uint64_t unit) {
  constexpr int one_line_form = 10;
  constexpr int counted_form = 13;
  constexpr int no_location = 15;
  for (std::size_t at = 0; at < table.size(); ++at) {
    if ((table[at] & 0x80) == 0) continue;
    const int form = table[at] >> 3 & 15;
    if (form >= one_line_form && form < counted_form) line += form - one_line_form;
    if (form >= counted_form && form != no_location) {
      std::uint64_t zigzag = 0;
      for (std::size_t part = 0; part < 5 && at + 1 + part < table.size(); ++part) {
        zigzag |= std::uint64_t{table[at + 1 + part] & 63U} << 6 * part;
        if ((table[at + 1 + part] & 64) == 0) break;
      }
      line += static_cast<std::int64_t>(zigzag >> 1) * ((zigzag & 1) != 0 ? -1 : 1);
    }
    const std::uint64_t covered = (table[at] & 7) + 1;
    if (unit < covered) return form == no_location ? std::nullopt : std::optional<int>(line);
    unit -= covered;
  }
  return std::nullopt;
}

class PythonReader {
 public:
  explicit PythonReader(const ProcessMemory& memory) : memory_(memory) {}

  std::vector<PythonThread> threads(std::optional<std::uint64_t> only) {
    const auto version = word(memory_.symbol("Py_Version"), 4);
    layout_ = std::ranges::find(python_layouts, version >> 16 & 0xff, &PythonLayout::minor_version);
    std::vector<PythonThread> threads;
    auto state = layout_ != python_layouts.end() ? first_thread_state() : 0;
    for (std::size_t count = 0; state != 0 && count < max_python_items; ++count, state = word(state + next_thread)) {
      const auto id = word(state + layout_->native_id);
      if (id == only.value_or(id)) threads.push_back({id, frames(state), holds_gil(state)});
    }
    return threads;
  }

 private:
  Address first_thread_state() {
    const auto runtime = memory_.symbol("_PyRuntime");
    const bool has_table = layout_->first_thread == 0;
    if (has_table && word(runtime + table_free_threaded) != 0) return 0;
    const auto interpreter = word(runtime + (has_table ? word(runtime + runtime_interpreters) : runtime_interpreters));
    return word(interpreter + (has_table ? word(runtime + table_first_thread) : layout_->first_thread));
  }

  // From 3.12 a thread state has a bit `_status.active`, which is set while its thread has the GIL.
  bool holds_gil(Address state) {
    constexpr std::uint64_t active = 1 << 4;
    return layout_->minor_version >= 12 && (word(state + (layout_->minor_version == 12 ? 24 : 32), 1) & active) != 0;
  }

  std::vector<Frame> frames(Address state) {
    auto frame = word(state + layout_->current_frame);
    if (layout_->through_c_frame) frame = word(frame + *layout_->through_c_frame);
    std::vector<Frame> frames;
    for (std::size_t count = 0; frame != 0 && count < max_python_items;
         ++count, frame = word(frame + layout_->caller)) {
      const bool is_foreign = layout_->minor_version > 11 && word(frame + layout_->owner, 1) >= first_foreign_owner;
      if (!is_foreign) frames.push_back(describe(frame));
    }
    return frames;
  }

  Frame describe(Address frame) {
    constexpr Address tag_bits = 3;
    const auto code = word(frame + layout_->code) & ~tag_bits;
    const auto table = word(code + code_line_table);
    const auto unit = (word(frame + frame_instruction) - code - layout_->bytecode) / 2;
    return {.function = text(word(code + code_name)),
            .file = text(word(code + code_file)),
            .line = python_line(bytes(table + bytes_content, word(table + object_length)),
                                static_cast<std::int64_t>(word(code + layout_->first_line, 4)), unit)};
  }

  // Letters are 1, 2 or 4 bytes each, and those of a string that isn't ASCII start 16 or 24 bytes later.
  std::string text(Address string) {
    const auto flags = word(string + string_flags, 1);
    const auto width = flags >> 2 & 7;
    const auto later = (flags & 0x40) != 0 ? 0 : layout_->minor_version == 11 ? 24 : 16;
    const auto raw = bytes(string + layout_->ascii_text + later, word(string + object_length) * width);
    std::string decoded;
    for (std::size_t at = 0; width <= 4 && at < raw.size(); at += width) {
      char32_t letter = 0;
      std::memcpy(&letter, &raw[at], width);
      decoded += utf8(letter);
    }
    return decoded;
  }

  std::vector<std::uint8_t> bytes(Address address, std::size_t size) { return memory_.read(address, size); }

  std::uint64_t word(Address address, std::size_t size = 8) {
    std::uint64_t value = 0;
    std::memcpy(&value, bytes(address, size).data(), size);
    return value;
  }

  const ProcessMemory& memory_;
  const PythonLayout* layout_ = nullptr;
};

}  // namespace

std::vector<PythonThread> python_threads(const ProcessMemory& memory) {
  try {
    return PythonReader(memory).threads(std::nullopt);
  } catch (const std::exception&) {
    return {};
  }
}

std::vector<Frame> python_frames(Session& session, const HostThread& thread) {
  const ProcessMemory memory{
      [&](std::string_view name) {
        return std::stoull(evaluate(session, {thread.focus}, fmt::format("(unsigned long)&{}", name)), nullptr, 0);
      },
      [&](Address address, std::size_t size) {
        return read_memory(session, thread.focus, {.address = address}, size);
      }};
  try {
    auto threads = PythonReader(memory).threads(thread.system_id.value_or(0));
    return threads.empty() ? std::vector<Frame>() : std::move(threads.front().frames);
  } catch (const std::exception&) {
    return {};
  }
}

}  // namespace warpsight
