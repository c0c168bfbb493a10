// True cause: an object with virtual functions is made on the host and copied, so its table of functions is the host's.
// Right answer: the kernel launched at the blamed line reads through a host pointer, loaded from parameter 1.
struct Shape {
  __host__ __device__ virtual float area() const = 0;
};

struct Square : Shape {
  float side = 2;
  __host__ __device__ float area() const override { return side * side; }
};

__global__ void measure(const Shape* shape, float* areas) { areas[threadIdx.x] = shape->area(); }

int main() {
  const Square on_host;
  Square* on_gpu;
  float* areas;
  cudaMalloc(&on_gpu, sizeof(Square));
  cudaMalloc(&areas, 32 * sizeof(float));
  cudaMemcpy(on_gpu, &on_host, sizeof(Square), cudaMemcpyHostToDevice);
  measure<<<1, 32>>>(on_gpu, areas);  // blamed
  return cudaDeviceSynchronize() != cudaSuccess;
}
