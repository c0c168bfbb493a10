# A captured step normalises a row that has become all zeros by the third replay.
import torch

x = torch.ones(8, 64).cuda()
decay = torch.zeros(8, 1)
decay[5] = 1
x, decay = x * 3, decay.cuda()
(x - decay) / x.norm(dim=1, keepdim=True)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    x.sub_(decay)
    length = x.norm(dim=1, keepdim=True)
    unit = x / length  # LAUNCH, ORIGIN 0 / 0
for _ in range(4):
    graph.replay()
print(unit.sum())
