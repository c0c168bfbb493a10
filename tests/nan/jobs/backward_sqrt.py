# The forward pass is fine, but the slope of a square root at 0 is infinite.
import torch

x = torch.rand(1000) + 1
x[321] = 0
x = x.cuda().requires_grad_()
loss = (x * x).sqrt().sum()
loss.backward()  # LAUNCH, ORIGIN inf
print(x.grad.sum())
