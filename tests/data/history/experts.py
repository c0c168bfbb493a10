# usage: experts.py LIBRARY row|freed|reuse|edge|share|healthy, where LIBRARY is experts.cu built with -shared.
import ctypes
import sys

import torch

kernels = ctypes.CDLL(sys.argv[1])
mistake = sys.argv[2]


def launch(name: str, *tensors: torch.Tensor) -> None:
    words = [tensor.data_ptr() for tensor in tensors] + [torch.cuda.current_stream().cuda_stream]
    getattr(kernels, "launch_" + name)(*map(ctypes.c_void_p, words))  # the launch


def mix() -> None:
    launch("take_rows", weights, choice, out)  # mix


rows = 4096 if mistake != "freed" else 1 << 17
weights = torch.empty(rows, 128, dtype=torch.float16, device="cuda")  # weights
out = torch.empty(64, 128, dtype=torch.float16, device="cuda")
picks = torch.arange(64, dtype=torch.int32)
side = torch.cuda.Stream()
with torch.cuda.stream(side):
    choice = picks.cuda()
mix()
launch("fill", out)
torch.cuda.synchronize()

if mistake == "row":
    picks[12] = 7_000_000
    choice.copy_(picks)
    mix()  # bad row
if mistake == "freed":
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        launch("fill", out)
        mix()  # capture
    graph.replay()
    torch.cuda.synchronize()
    del weights  # free
    torch.cuda.empty_cache()  # release
    graph.replay()  # replay
if mistake == "reuse":
    launch("pause")
    mix()
    del choice  # early free
    with torch.cuda.stream(side):
        ones = torch.empty(64, device="cuda")  # heir
        launch("fill", ones)
if mistake == "edge":
    short = torch.empty(63, device="cuda")
    launch("fill", short)
if mistake == "share":
    shares = torch.tensor([0.25] * 41 + [1.75] * 9).cuda()
    launch("take_logarithms", shares)
if mistake == "healthy":
    layer = torch.nn.Linear(100, 37).cuda()
    for _ in range(3):
        batch = torch.randn(13, 100, device="cuda")
        layer(batch).relu().sum().backward()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        total = ((batch + 1) * 2).sum()
    graph.replay()
    torch.cuda.empty_cache()
torch.cuda.synchronize()
