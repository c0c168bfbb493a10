# True cause: binary_cross_entropy is given scores where it wants probabilities.
# Right answer: the assert of the loss at the blamed line; the value is 1.75, from scores[41].
import torch
import torch.nn.functional as F

scores = torch.rand(256, device="cuda")
scores[41] = 1.75
wanted = torch.ones(256, device="cuda")
loss = F.binary_cross_entropy(scores, wanted)  # blamed
print(loss.item())
