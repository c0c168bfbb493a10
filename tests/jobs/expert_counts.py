# True cause: a dropped token is routed to expert 8 of 8, and the counts have no slot for it.
# Right answer: the assert of the index_add_ at the blamed line; the index is 8, from experts[300].
import torch

experts = torch.randint(0, 8, (512,), device="cuda")
experts[300] = 8
tokens = torch.randn(512, 128, device="cuda")
sums = torch.zeros(8, 128, device="cuda")
sums.index_add_(0, experts, tokens)  # blamed
print(sums.sum().item())
