"""Prints the best time of a training step, in seconds, for a model bound by its launches and one bound by the GPU."""

import time

import torch


def best_step(width: int, batch: int, length: int, steps: int) -> float:
    layer = torch.nn.TransformerEncoderLayer(width, 8, 4 * width, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4).cuda().bfloat16()
    optimiser = torch.optim.AdamW(model.parameters())
    inputs = torch.randn(batch, length, width, device="cuda", dtype=torch.bfloat16)
    best = float("inf")
    for _ in range(steps):
        start = time.perf_counter()
        optimiser.zero_grad()
        model(inputs).float().square().mean().backward()
        optimiser.step()
        torch.cuda.synchronize()
        best = min(best, time.perf_counter() - start)
    return best


print(best_step(256, 4, 64, 400), best_step(2048, 8, 1024, 10))
