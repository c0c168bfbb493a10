// Prints its arguments and repeats a line of its input. With the argument "spin" it then never ends.

#include <sys/prctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

volatile long turns = 0;

void spin() {
  while (true) {
    usleep(1000);
    turns = turns + 1;
    if (turns % 50 == 1) std::printf("turn %ld\n", turns);
  }
}

int main(int count, char** arguments) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (int index = 1; index < count; ++index) std::printf("[%s]\n", arguments[index]);
  if (count > 1 && std::strcmp(arguments[1], "spin") == 0) spin();
  char line[100];
  if (count > 1 && std::strcmp(arguments[1], "listen") == 0 && std::fgets(line, sizeof line, stdin)) {
    std::printf("heard %s", line);
  }
  return 3;
}
