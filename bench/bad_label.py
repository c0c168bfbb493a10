"""A training step in which one label is out of range. It prints a line just before that step."""

import torch

model = torch.nn.Linear(256, 10).cuda()
inputs = torch.randn(64, 256, device="cuda")
for step in range(3):
    labels = torch.randint(0, 10, (64,))
    if step == 2:
        labels[37] = 10
        print("launching", flush=True)
    torch.nn.functional.cross_entropy(model(inputs), labels.cuda()).item()
