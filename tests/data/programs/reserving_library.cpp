// A library whose global points into a reservation with no access, as a pointer to GPU memory does.
#include <sys/mman.h>

const float* weights = static_cast<float*>(mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
