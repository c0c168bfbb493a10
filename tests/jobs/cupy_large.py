# True cause: row * width is computed in 32 bits, and the image has over 2**31 pixels.
# Right answer: the blamed line launched brighten, whose offset into image wrapped at 32 bits.
# After https://github.com/cupy/cupy/issues/7539
import cupy as cp

brighten = cp.RawKernel(
    r"""
extern "C" __global__ void brighten(unsigned char* image, int height, int width) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= height) return;
  for (int column = 0; column < width; column += 1000) image[row * width + column] += 1;
}""",
    "brighten",
)
image = cp.zeros((450_000, 5000), dtype=cp.uint8)
brighten((1758,), (256,), (image, cp.int32(450_000), cp.int32(5000)))  # blamed
print(image[0, 0])
