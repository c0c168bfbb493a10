# SILENT: masks of -inf, indexes of -1, sorts and searches.
import torch

x = torch.randn(4, 2, 128, 64, device="cuda", dtype=torch.half)
mask = torch.full((128, 128), float("-inf"), device="cuda").triu(1)
weights = (x.float() @ x.float().mT + mask).softmax(-1)
out = torch.nn.functional.scaled_dot_product_attention(x, x, x, is_causal=True)
index = torch.where(weights > 0.5, weights.argmax(-1, keepdim=True), -1)
print(out.sum(), index.min(), weights.topk(4).values.sum(), (-weights).sort().indices.sum(), index.int().cumsum(0).max())
