# True cause: targets[13] is -2**31, from a NaN that was cast to int32, and cuDNN's CTC loss takes it for a class.
# Right answer: the blamed line launched a cuDNN kernel that is out of bounds; the index -2147483648 is from targets.
# After https://github.com/pytorch/pytorch/issues/189670
import torch
import torch.nn.functional as F

log_probs = torch.randn(50, 4, 20, device="cuda").log_softmax(2).requires_grad_()
targets = torch.randint(1, 20, (40,), dtype=torch.int32)
targets[13] = -(2**31)
frames = (50,) * 4
lengths = (10,) * 4
loss = F.ctc_loss(log_probs, targets, frames, lengths)  # blamed
print(loss.item())
