# An infinity in one query, in PyTorch's fused attention.
import torch

q, k, v = (torch.rand(1, 2, 256, 64).half() + 0.1 for _ in range(3))
q[0, 1, 200, 5] = float("inf")
q, k, v = q.cuda(), k.cuda(), v.cuda()
out = torch.nn.functional.scaled_dot_product_attention(q, k, v)  # LAUNCH, ORIGIN inf, HOST
print(out.sum())
