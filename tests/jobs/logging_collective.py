# Three ranks.
# True cause: only rank 0 logs, and its logging calls a collective, which the others never do.
# Right answer: rank 0, the suspect, is in the all-reduce at the blamed line; ranks 1 and 2 are in the broadcast.
# After https://github.com/SeungjunNah/DeepDeblur-PyTorch/issues/44, where ranks make different collective calls.
import torch
import torch.distributed as dist
from one_gpu import join_group

rank = join_group()
metrics = dist.new_group()
loss = torch.ones(1, device="cuda")
weights = torch.ones(1024, device="cuda")
dist.all_reduce(loss, group=metrics)
for step in range(4):
    if rank == 0 and step == 2:
        dist.all_reduce(loss, group=metrics)  # blamed
        print("mean loss", loss.item(), flush=True)
    dist.broadcast(weights, 0)
    print(rank, step, weights.sum().item(), flush=True)
