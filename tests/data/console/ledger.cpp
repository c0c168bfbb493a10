// A host program for the console's tests. 中文注释
#include <cstdio>

struct Entry {
  int amount;
  char note[16];
  Entry* next;
};

int total(const Entry* entry) {
  int sum = 0;
  for (; entry != nullptr; entry = entry->next) {
    sum += entry->amount;
  }
  return sum;
}

int main(int argc, char**) {
  Entry second{32, "rent, due", nullptr};
  Entry first{10, "food", &second};
  int squares[300];
  for (int i = 0; i < 300; ++i) squares[i] = i * i;
  int sum = total(&first);
  std::printf("sum %d \x1b[2J\xff of %d\n", sum, squares[2]);
  char name[32] = "";
  if (argc > 1 && std::scanf("%31s", name) == 1) std::printf("hello %s\n", name);
  for (volatile bool spins = argc > 2; spins;) {
  }
  return 3;
}
