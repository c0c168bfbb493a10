# True cause: the labels of padding are -100, which cross_entropy ignores but gather does not.
# Right answer: the assert of the gather at the blamed line; the index is -100, from labels[2, 29] or a later column.
import torch

logits = torch.randn(4, 32, 1000, device="cuda")
labels = torch.randint(0, 1000, (4, 32), device="cuda")
labels[2, 29:] = -100
chosen = logits.log_softmax(-1).gather(2, labels.unsqueeze(2))  # blamed
print(chosen.sum().item())
