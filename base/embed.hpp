#pragma once

// Puts a file that the build has made into the program, from NAME_start to NAME_end. Use it outside any namespace.
#define EMBED_FILE(name, path)                                                                          \
  __asm__(".pushsection .rodata\n" #name "_start:\n.incbin \"" path "\"\n" #name "_end:\n.popsection"); \
  extern "C" [[gnu::visibility("hidden")]] const char name##_start[], name##_end[]
