"""Lets the ranks of a torchrun job share one GPU: NCCL takes each for a machine of its own, and talks over loopback."""

import os

import torch
import torch.distributed as dist


def join_group() -> int:
    rank = int(os.environ["RANK"])
    os.environ.update(
        NCCL_HOSTID=f"host{rank}",
        NCCL_SOCKET_IFNAME="lo",
        NCCL_IB_DISABLE="1",
        GLOO_SOCKET_IFNAME="lo",
    )
    dist.init_process_group("nccl", device_id=torch.device("cuda:0"))
    return rank
