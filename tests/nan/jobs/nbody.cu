// Two bodies are at the same place, and the force between them has no softening.
#include "arrays.cuh"
__global__ void forces(const float4* bodies, float4* out, int count) {
  __shared__ float4 tile[64];
  const int me = blockIdx.x * 64 + threadIdx.x;
  const float4 own = bodies[me];
  float3 sum = {0, 0, 0};
  for (int start = 0; start < count; start += 64) {
    __syncthreads();
    tile[threadIdx.x] = bodies[start + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 64; ++j) {
      if (start + j <= me) continue;
      const float dx = tile[j].x - own.x, dy = tile[j].y - own.y, dz = tile[j].z - own.z;
      const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz);  // INFINITY
      const float pull = tile[j].w * inverse * inverse * inverse;
      sum.x += dx * pull, sum.y += dy * pull, sum.z += dz * pull;  // ORIGIN inf
    }
  }
  out[me] = make_float4(sum.x, sum.y, sum.z, 0);  // STORE block 1 thread 6
}
int main() {
  std::vector<float4> bodies(256);
  for (int i = 0; i < 256; ++i) bodies[i] = {float(i), float(i % 7), float(i % 13), 1};
  bodies[200] = bodies[70];
  forces<<<4, 64>>>(upload(bodies), upload(bodies), 256);  // LAUNCH
  return finish();
}
