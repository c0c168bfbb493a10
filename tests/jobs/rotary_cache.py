# True cause: generation goes on past the 2,048 positions that the rotary cache holds.
# Right answer: the assert of the indexing at the blamed line; the index is 2048, from positions[1, 0].
import torch

cosines = torch.randn(2048, 64, device="cuda")
positions = torch.tensor([[700], [2045]], device="cuda")
for step in range(8):
    rotation = cosines[positions]  # blamed
    print(step, rotation.mean().item(), flush=True)
    positions += 1
