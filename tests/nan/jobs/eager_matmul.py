# Infinities of both signs meet in cuBLAS's sum.
import torch

a, b = torch.rand(256, 512).bfloat16() + 1, torch.rand(512, 256).bfloat16() + 1
a[100, 7], a[100, 300] = float("inf"), float("-inf")
a, b = a.cuda(), b.cuda()
c = a @ b  # LAUNCH, ORIGIN inf, HOST
print(c.sum())
