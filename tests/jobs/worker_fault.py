# True cause: a DataLoader worker looks labels up on the GPU, and sample 6 has the "ignore" label 255 of 19 classes.
# Right answer: in the worker's process, the index assert of the blamed line; the index is 255, from labels.
# After https://github.com/pyg-team/pytorch_geometric/pull/10810, which spawns the workers so that they can use CUDA.
import torch


class Masks:
    def __len__(self) -> int:
        return 8

    def __getitem__(self, number: int) -> torch.Tensor:
        palette = torch.rand(19, 3, device="cuda")
        labels = torch.randint(0, 19, (32, 32), device="cuda")
        if number == 6:
            labels[4, 9] = 255
        colours = palette[labels]  # blamed
        return colours.cpu()


if __name__ == "__main__":
    for batch in torch.utils.data.DataLoader(Masks(), batch_size=2, num_workers=1, multiprocessing_context="spawn"):
        print(batch.mean().item(), flush=True)
