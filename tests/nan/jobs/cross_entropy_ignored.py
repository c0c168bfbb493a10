# Every label of the batch is ignored, so the mean is over nothing.
import torch

logits = torch.randn(32, 100).cuda()
labels = torch.full((32,), -100).cuda()
loss = torch.nn.functional.cross_entropy(logits, labels)  # LAUNCH, ORIGIN
print(loss.item())
