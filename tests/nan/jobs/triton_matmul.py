# An infinity in A meets a 0 in B, and the tile leaves through a tensor descriptor.
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def matmul(a, b, c, K: tl.constexpr):  # type: ignore[no-untyped-def]
    row, column = tl.program_id(0) * 64, tl.program_id(1) * 64
    total = tl.zeros((64, 64), tl.float32)
    for k in range(0, K, 64):
        total = tl.dot(a.load([row, k]), b.load([k, column]), total)  # ORIGIN inf * 0, HOST
    c.store([row, column], total.to(tl.float16))  # STORE block 1


a, b = torch.rand(128, 256).half() + 1, torch.rand(256, 128).half() + 1
a[70, 130], b[130, 9] = float("inf"), 0
a, b, c = a.cuda(), b.cuda(), torch.empty(128, 128, dtype=torch.half, device="cuda")
matmul[(2, 2)](*(TensorDescriptor.from_tensor(t, [64, 64]) for t in (a, b, c)), 256)  # LAUNCH
print(c.isnan().sum())
