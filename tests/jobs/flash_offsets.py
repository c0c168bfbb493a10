# True cause: the shard's cu_seqlens still holds offsets into the whole data set, so FlashAttention reads far past q.
# Right answer: the blamed line launched a FlashAttention kernel that is out of bounds of q, k or v.
# After https://github.com/zhuzilin/ring-flash-attention/issues/46
import torch


def attend(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, cu_seqlens: torch.Tensor) -> torch.Tensor:
    flash = torch.ops.aten._flash_attention_forward
    return flash(q, k, v, cu_seqlens, cu_seqlens, 256, 256, 0.0, True, False)[0]  # blamed


offsets = torch.arange(0, 4_000_001, 256, dtype=torch.int32, device="cuda")
q, k, v = (torch.randn(1024, 8, 64, dtype=torch.float16, device="cuda") for _ in range(3))
for first in (0, 12000):
    out = attend(q, k, v, offsets[first : first + 5].clone())
    print(first, out.float().norm().item(), flush=True)
