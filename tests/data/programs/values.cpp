// Values of many types, for comparing a replay's arithmetic with gdb's.
struct Base {
  int inherited;
};

struct Shape : Base {
  int rows;
  unsigned mask;
  float scale;
  long sizes[3];
};

int main() {
  const int count = -7;
  const unsigned lane = 13;
  const long offset = 5000000000;
  const float ratio = 0.1F;
  const double wide = 1.0 / 3;
  const char letter = 'a';
  const bool inside = true;
  const float sums[16] = {1.5F, -0.0F, 3};
  const int tile[2][3] = {{1, 2, 3}, {4, 5, 6}};
  const Shape shape{{4}, 77, 0xffffffffU, 0.125F, {8, 9, 10}};
  const auto total = wide + count + lane + offset + ratio + letter + sums[0] + tile[0][0] + shape.rows;  // line 24
  return inside && total > 0 ? 0 : 1;
}
