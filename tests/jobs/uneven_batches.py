# Two ranks.
# True cause: rank 1 has one batch fewer, so it goes on to the end of the epoch while rank 0 is still in backward().
# Right answer: rank 0 waits in DDP's all-reduce for rank 1, the suspect, which is in the barrier at the blamed line.
# After https://github.com/k2-fsa/snowfall/issues/152
import torch
import torch.distributed as dist
from one_gpu import join_group

rank = join_group()
hosts = dist.new_group(backend="gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(256, 256).cuda())
for step in range(5 - rank):
    loss = model(torch.randn(16, 256, device="cuda")).square().mean()
    loss.backward()
    print(rank, step, loss.item(), flush=True)
dist.barrier(hosts)  # blamed
