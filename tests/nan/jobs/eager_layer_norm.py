# A product overflows half precision, and the layer norm after it makes the NaN.
import torch

x, w = torch.rand(128, 256).half(), torch.rand(256, 256).half()
x[40] = 900
hidden = x.cuda() @ w.cuda()  # INFINITY
normal = torch.nn.functional.layer_norm(hidden, [256])  # LAUNCH, ORIGIN inf
print(normal.sum())
