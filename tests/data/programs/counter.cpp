// A host program for the session's tests. They name its lines.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

int twice(int value) {
  const int doubled = value * 2;
  return doubled;
}

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  for (int at = 1; at < argc; ++at) printf("[%s]\n", argv[at]);
  fflush(stdout);
  if (mode == "spin") printf("spinning %d\n", getpid());
  while (mode == "spin") usleep(1000);
  for (int letter = 0; mode == "echo" && (letter = getchar()) != EOF;) putchar(letter == 'a' ? 'A' : letter);
  if (mode == "mi") puts("*stopped,reason=\"exited-normally\"\n7^done");
  if (mode == "crash") abort();
  int total = 0;
  for (int step = 0; step < 3; ++step) total += twice(step);
  printf("total %d\n", total);
  return mode == "ten" ? 10 : 0;
}
