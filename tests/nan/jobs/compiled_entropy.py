# torch.compile fuses 0 * log(0) into a sum.
import torch


@torch.compile
def entropy(p):  # type: ignore[no-untyped-def]
    return -(p * p.log()).sum(-1)


p = torch.rand(32, 512) + 0.1
p[20, 77] = 0
print(entropy(p.cuda()).sum())  # LAUNCH, ORIGIN 0
