#pragma once

// Offsets in CPython's structures on x86-64, by offsetof() on each version's headers. The library reads them inside
// the job, and a session reads them through cuda-gdb.

#include <array>
#include <cstdint>

namespace warpsight::agent {

struct PythonLayout {
  int minor_version;
  // In a thread state.
  int current_frame;
  int through_c_frame;  // Where that leads to a C frame first, the offset in it. Otherwise -1.
  // In a frame.
  int code;
  int caller;
  int owner;  // -1 where no frame stands for a call from C.
  int instruction;
  int globals;
  int locals;
  // In a code object.
  int names;
  int local_names;
  int file;
  int function;
  int first_line;
  int bytecode;  // Zero where a frame holds the instruction's index, not its address.
  // In a string.
  int ascii_text;
  int other_text;
  // In a tuple.
  int items;
};

constexpr auto python_layouts = std::to_array<PythonLayout>({
    {9, 24, -1, 32, 24, -1, 104, 48, 360, 64, 72, 104, 112, 40, 0, 48, 72, 24},
    {10, 24, -1, 32, 24, -1, 96, 48, 352, 64, 72, 104, 112, 40, 0, 48, 72, 24},
    {11, 56, 8, 32, 48, -1, 56, 8, 72, 32, 96, 112, 120, 72, 184, 48, 72, 24},
    {12, 56, 0, 0, 8, 70, 56, 24, 72, 32, 96, 112, 120, 68, 192, 40, 56, 24},
    {13, 72, -1, 0, 8, 70, 56, 24, 72, 32, 96, 112, 120, 68, 200, 40, 56, 24},
    {14, 72, -1, 0, 8, 74, 56, 24, 80, 32, 96, 112, 120, 68, 208, 40, 56, 32},
});

// The same in all of them.
constexpr int object_type = 8;
constexpr int object_length = 16;
constexpr int string_hash = 24;
constexpr int string_flags = 32;
constexpr int first_foreign_owner = 3;           // Frames with an owner from there on stand for a call from C.
constexpr std::uint64_t reference_tag_bits = 3;  // From 3.14, a frame's references have these set or clear.

// Calls `put` with each byte of the letter's UTF-8 form.
template <class Put>
void encode_utf8(char32_t letter, Put put) {
  const int more = letter < 0x80 ? 0 : letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
  put(static_cast<char>(more == 0 ? letter : 0xff80U >> more | letter >> 6 * more));
  for (int part = more - 1; part >= 0; --part) put(static_cast<char>(0x80 | (letter >> 6 * part & 63)));
}

}  // namespace warpsight::agent
