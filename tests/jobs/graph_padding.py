# True cause: a graph captured for 8 requests is replayed for 5. The 3 padding slots of positions are never reset, and
# grow with each replay until they pass the 256 rows of the rotary table.
# Right answer: the index assert of the graph node captured at the blamed line; the index 256 is from positions.
# After https://github.com/sgl-project/sglang/pull/10892
import torch

rotary = torch.randn(256, 64, device="cuda")
positions = torch.zeros(8, dtype=torch.long, device="cuda")
hidden = torch.randn(8, 64, device="cuda")


def decode() -> torch.Tensor:
    angles = rotary[positions]  # blamed
    positions.add_(1)
    return hidden * angles.cos()


decode()
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    out = decode()
for _ in range(300):
    positions[:5] = 7
    graph.replay()
print(out.sum().item())
