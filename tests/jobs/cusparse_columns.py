# True cause: one neighbour in a sampled subgraph keeps its global id, 90,000,000, and features has 2,048 rows.
# Right answer: the blamed line launched a cuSPARSE kernel that reads past features; the index is columns[777].
# After https://github.com/NVIDIA/CUDALibrarySamples/issues/106
import torch

nodes, degree = 2048, 8
rows = torch.arange(0, nodes * degree + 1, degree, dtype=torch.int32, device="cuda")
columns = torch.randint(0, nodes, (nodes * degree,), dtype=torch.int32, device="cuda")
columns[777] = 90_000_000
weights = torch.ones(nodes * degree, device="cuda")
adjacency = torch.sparse_csr_tensor(rows, columns, weights, (nodes, nodes), check_invariants=False)
features = torch.randn(nodes, 64, device="cuda")
messages = adjacency @ features  # blamed
print(messages.relu().sum().item())
