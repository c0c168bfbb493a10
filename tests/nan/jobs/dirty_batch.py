# The batch has a NaN before it reaches a linear layer.
import torch

batch = torch.rand(64, 128)
batch[17, 3] = float("nan")
layer = torch.nn.Linear(128, 64).cuda()
batch = batch.cuda()
print(layer(batch).sum())  # LAUNCH, HOST
