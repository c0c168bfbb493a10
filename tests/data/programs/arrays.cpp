// Arrays of many types on the host, for the commands that read them. The floats of 8 and 16 bits are wrapped as
// PyTorch and CUDA wrap theirs.
#include <array>
#include <cmath>
#include <cstdint>
#include <span>

namespace c10 {
struct BFloat16 {
  std::uint16_t x;
};
struct Float8_e4m3fn {
  std::uint8_t x;
};
}  // namespace c10

using Scalar = c10::BFloat16;

struct Point {
  float x, y;
};

float cube[3][4][5];
float large[300][200];

int main() {
  for (int at = 0; at < 60; ++at) cube[at / 20][at / 5 % 4][at % 5] = static_cast<float>(at);
  cube[1][2][3] = NAN;
  cube[2][0][0] = -INFINITY;
  for (int at = 0; at < 60000; ++at) large[at / 200][at % 200] = static_cast<float>(at);
  const float* const pointer = &large[0][0];
  const Scalar halves[3] = {{16576}, {0x7fc0}, {0xbf80}};
  const c10::Float8_e4m3fn bytes[2] = {{0x40}, {'}'}};
  const std::array<std::int64_t, 3> wide{-1, 9007199254740993, 0};
  const std::span<const float> part(pointer + 10, 4);
  const Point point{1, 2};
  __builtin_trap();
  return static_cast<int>(halves[0].x + bytes[0].x + wide[0]) + static_cast<int>(part[0] + point.x);
}
