// The program that the scripts debug. They name its lines, so add only at the end.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct Point {
  int x, y;
};
int total = 0;
int table[6] = {1, 2, 3, 4, 4, 4};
const char* greeting = "hello";

int add(int a, int b) {
  int sum = a + b;
  return sum;
}
int bump() { return ++total; }
int (*indirect)() = bump;
int factorial(int n) {
  if (n <= 1) return 1;
  return n * factorial(n - 1);
}
void on_signal(int) { puts("signalled"); }

int main(int argc, char** argv) {
  setvbuf(stdout, nullptr, _IONBF, 0);
  const char mode = argc > 1 ? argv[1][0] : 'l';
  Point point = {3, 4};
  for (int i = 0; mode == 'l' && i < 5; ++i) {
    total = add(total, i);
    printf("i=%d total=%d\n", i, total);
  }
  if (mode == 'r') total = factorial(4);
  if (mode == 'x') return static_cast<int>(strtol(argv[2], nullptr, 10));
  if (mode == 'a')
    for (int i = 2; i < argc; ++i) printf("[%s]\n", argv[i]);
  if (mode == 'v') printf("COLOUR=%s\n", getenv("COLOUR"));
  if (mode == 's') signal(SIGUSR1, on_signal), raise(SIGUSR1);
  if (mode == 'c') *static_cast<volatile int*>(nullptr) = point.x;
  if (mode == 'e') execl(argv[0], argv[0], "loop", nullptr);
  if (mode == 'f') {
    if (fork() == 0) return add(1, 2);
    wait(nullptr);
    add(10, 20);
  }
  if (mode == 'i') {
    unsigned hash = 0, count = 0;
    for (unsigned char byte = 0; read(0, &byte, 1) == 1; ++count) hash = hash * 31 + byte;
    printf("%u bytes, hash %u\n", count, hash);
  }
  return 0;
}
