# True cause: the buffer of targets is overwritten between the forward and the backward pass, through an alias.
# Right answer: autograd's thread launched the CTC backward kernel for the blamed line; the index 2147483647 is from
# targets.
# After https://github.com/pytorch/pytorch/issues/192454
import torch
import torch.nn.functional as F

torch.backends.cudnn.enabled = False
scores = torch.randn(40, 2, 12, device="cuda", requires_grad=True)
targets = torch.randint(1, 12, (2, 6), device="cuda")
staging = torch.from_dlpack(targets)
loss = F.ctc_loss(scores.log_softmax(2), targets, [40, 40], [6, 6])
staging.fill_(2**31 - 1)
loss.backward()  # blamed
print(scores.grad.norm().item())
