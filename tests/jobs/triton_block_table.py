# True cause: the block table is padded with the greatest int32, and the kernel reads one entry too many.
# Right answer: the load from cache, launched at the blamed line; the index is 2147483647, from table[5, 3].
import torch
import triton
import triton.language as tl


@triton.jit
def read_pages(cache, table, lengths, out, PAGE: tl.constexpr):  # type: ignore[no-untyped-def]
    sequence = tl.program_id(0)
    total = tl.zeros([PAGE], tl.float32)
    for entry in range(tl.load(lengths + sequence) // PAGE + 1):
        page = tl.load(table + sequence * 8 + entry).to(tl.int64)
        total += tl.load(cache + page * PAGE + tl.arange(0, PAGE))
    tl.store(out + sequence * PAGE + tl.arange(0, PAGE), total)


cache = torch.randn(1024, 128, device="cuda")
table = torch.full((8, 8), 2**31 - 1, dtype=torch.int32, device="cuda")
table[:, :3] = torch.arange(24, device="cuda").view(8, 3)
lengths = torch.full((8,), 300, dtype=torch.int32, device="cuda")
lengths[5] = 384
out = torch.empty(8, 128, device="cuda")
read_pages[(8,)](cache, table, lengths, out, PAGE=128)  # blamed
print(out.sum().item())
