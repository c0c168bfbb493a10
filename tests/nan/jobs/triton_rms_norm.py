# The squares are summed in half precision, and a row is large enough to overflow.
import torch
import triton
import triton.language as tl


@triton.jit
def normalise(x, out, WIDTH: tl.constexpr):  # type: ignore[no-untyped-def]
    at = tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    row = tl.load(x + at)
    squares = row * row  # INFINITY
    share = squares / tl.sum(squares, 0)  # ORIGIN inf / inf
    tl.store(out + at, share)  # STORE block 3


x = torch.rand(6, 1024).half()
x[3, 700] = 300
x = x.cuda()
out = torch.empty_like(x)
normalise[(6,)](x, out, 1024)  # LAUNCH
print(out.sum())
