# torch.where hides an infinity from the forward pass, but not from the backward one.
import torch

x = torch.rand(512).bfloat16() + 0.5
x[100] = 0
x = x.cuda().requires_grad_()
y = torch.where(x > 0, x.log(), 0)
y.sum().backward()  # LAUNCH, ORIGIN 0 / 0
print(x.grad.sum())
