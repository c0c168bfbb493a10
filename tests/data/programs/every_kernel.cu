// All of the corpus and the GEMMs as one unit, so that each architecture costs one run of nvcc.
#include "../../corpus/control.cu"
#include "../../corpus/indexes.cu"
#include "../../corpus/misleading.cu"
#include "../../corpus/spaces.cu"
#include "../../corpus/stops.cu"
#include "../../corpus/workloads.cu"
#include "tensor_cores.cu"
