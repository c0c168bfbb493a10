// A host program for scenarios and recordings: story [spin | garbage | environment | crash].
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

struct Point {
  int x;
  float y;
};

int square(int value) {
  const Point point{value, 0.1F};
  return point.x * value;  // line 15
}

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  const char* const greeting = std::getenv("GREETING");
  std::printf("%s\n", greeting != nullptr ? greeting : "hello");
  if (mode == "garbage")
    std::printf("]]> <a href=\"x\">&amp; %c\x01\x1b[31m \xff\xfe \xef\xbf\xbf \xed\xa0\x80 \u00e9\n", 0);
  for (char** variable = environ; mode == "environment" && *variable != nullptr; ++variable) std::puts(*variable);
  while (mode == "spin") usleep(1000);
  if (mode == "crash") std::abort();
  int total = 0;
  for (int number = 1; number <= 3; ++number) total += square(number);
  std::printf("total %d\n", total);
  return total == 14 ? 0 : 3;
}
