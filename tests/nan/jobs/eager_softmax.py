# A row of scores is all masked.
import torch

scores = torch.randn(16, 128).cuda()
keep = torch.ones(16, 128, dtype=torch.bool)
keep[11] = False
masked = scores.masked_fill(~keep.cuda(), float("-inf"))  # INFINITY
weights = masked.softmax(-1)  # LAUNCH, ORIGIN inf
print(weights.sum())
