# Two ranks.
# True cause: rank 1 forks its DataLoader worker while it holds a lock, so the worker waits for that lock for ever.
# Right answer: rank 0 waits in the all-reduce for rank 1, the suspect, which waits for data at the blamed line.
# After https://github.com/pytorch/pytorch/issues/14307
import contextlib
import threading

import torch
import torch.distributed as dist
from one_gpu import join_group

cache_lock = threading.Lock()


class Samples:
    def __len__(self) -> int:
        return 4

    def __getitem__(self, number: int) -> torch.Tensor:
        with cache_lock:
            return torch.full((256,), float(number))


rank = join_group()
for epoch in range(2):
    with cache_lock if (rank, epoch) == (1, 1) else contextlib.nullcontext():
        batches = iter(torch.utils.data.DataLoader(Samples(), num_workers=1))
    for batch in batches:  # blamed
        gradient = batch.cuda()
        dist.all_reduce(gradient)
        print(rank, epoch, gradient.sum().item(), flush=True)
