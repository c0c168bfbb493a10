# Two ranks.
# True cause: from step 1 on, both ranks receive before they send.
# Right answer: both ranks wait in the receive at the blamed line, and neither is the odd one.
import torch
import torch.distributed as dist
from one_gpu import join_group

rank = join_group()
mine = torch.ones(1024, device="cuda")
theirs = torch.empty(1024, device="cuda")
for step in range(3):
    sends_first = rank == 0 and step == 0
    if sends_first:
        dist.send(mine, 1 - rank)
    dist.recv(theirs, 1 - rank)  # blamed
    if not sends_first:
        dist.send(mine, 1 - rank)
    print(rank, step, theirs.sum().item(), flush=True)
