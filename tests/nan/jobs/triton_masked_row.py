# Every score of one row is masked, so its greatest is -inf.
import torch
import triton
import triton.language as tl


@triton.jit
def softmax(scores, lengths, out, WIDTH: tl.constexpr):  # type: ignore[no-untyped-def]
    row = tl.program_id(0)
    columns = tl.arange(0, WIDTH)
    x = tl.load(scores + row * WIDTH + columns).to(tl.float32)
    x = tl.where(columns < tl.load(lengths + row), x, float("-inf"))  # INFINITY
    shifted = x - tl.max(x, 0)  # ORIGIN inf
    e = tl.exp(shifted)
    tl.store(out + row * WIDTH + columns, e / tl.sum(e, 0))  # STORE block 5


scores = torch.randn(8, 256).half().cuda()
lengths = torch.tensor([9, 200, 31, 7, 256, 0, 12, 99], dtype=torch.int32).cuda()
out = torch.empty_like(scores)
softmax[(8,)](scores, lengths, out, 256)  # LAUNCH
print(out.isnan().sum())
