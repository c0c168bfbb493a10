# True cause: a padding token is added to the tokenizer as id 32000, and the embedding still has 32,000 rows.
# Right answer: the index assert of the embedding that the blamed line launched; the index is 32000, from tokens.
# After https://github.com/meta-llama/llama-cookbook/issues/189
import torch

vocabulary = 32000
embed = torch.nn.Embedding(vocabulary, 256).cuda()
layer = torch.nn.TransformerEncoderLayer(256, 4, batch_first=True).cuda()


def forward(tokens: torch.Tensor) -> torch.Tensor:
    hidden = embed(tokens)  # blamed
    return layer(hidden)


for length in (128, 128, 100):
    batch = torch.full((4, 128), vocabulary)
    batch[:, :length] = torch.randint(0, vocabulary, (4, length))
    print(length, forward(batch.cuda()).mean().item(), flush=True)
