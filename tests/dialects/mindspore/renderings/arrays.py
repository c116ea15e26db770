"""Operators that PyTorch has under another name, and the gradients of some, by its autograd."""

import numpy as np
import scipy.fft
import torch
from torch.nn import functional


def _pullback(function, inputs, outer):
    leaves = [each.detach().clone().requires_grad_() for each in inputs]
    gradients = torch.autograd.grad(function(*leaves), leaves, outer)
    return gradients if len(inputs) > 1 else gradients[0]


def _numbers(value):
    return value.tolist() if isinstance(value, torch.Tensor) else value


def _promoted(*operands):
    """A tensor without axes counts in full."""
    lifted = [x[None] if isinstance(x, torch.Tensor) else x for x in operands]
    return [torch.as_tensor(x).to(torch.result_type(*lifted)) for x in operands]


def Addmm(input, mat1, mat2, beta=1, alpha=1):
    return beta * input + alpha * (mat1 @ mat2)


def Arange(start, end, step, dtype=None):
    return torch.arange(start, end, step, dtype=dtype)


def ArgMaxExt(input, dim=None, keepdim=False):
    return input.argmax(dim, keepdim)


def Atan2Ext(input, other):
    return torch.atan2(*_promoted(input, other))


def BoolNot(x):
    return not x


def ListToTuple(x):
    return tuple(x)


def TupleToList(x):
    return list(x)


def CholeskyGrad(x, grad):
    return _pullback(torch.linalg.cholesky, [x @ x.mT], grad)


def ConstantPadND(input, padding, value=0.0):
    return functional.pad(input, _numbers(padding), value=value)


def CumsumExt(input, dim, dtype=None):
    return input.cumsum(dim, dtype=dtype)


def DCT(x, type=2, n=-1, axis=-1, norm="ortho", forward=True, grad=False):
    if type != 2 or norm == "forward" or (norm != "ortho" and not forward and not grad):
        raise ValueError("this transform is not offered")
    units = np.eye(x.shape[axis])
    matrix = scipy.fft.dct(units, 2 if forward else 3, n if n > 0 else None, norm=norm)
    return (x.movedim(axis, -1) @ torch.tensor(matrix, dtype=x.dtype)).movedim(-1, axis)


def RFFTGrad(input1, input2, n=None, dim=-1, norm=None):
    return _pullback(lambda x: torch.fft.rfft(x, n, dim, norm), [input2], input1)


def IRFFTGrad(input1, input2, n=None, dim=-1, norm=None):
    return _pullback(lambda x: torch.fft.irfft(x, n, dim, norm), [input2], input1)


def Dot(input, other):
    return input.dot(other)


def Mv(input, vec):
    return input.mv(vec)


def MatrixExp(input):
    return input.double().matrix_exp().to(input.dtype)


def MatrixInverseExt(input):
    return input.inverse()


def EluExt(input, alpha=1.0):
    return functional.elu(input, alpha)


def EluGradExt(dout, x, alpha=1.0):
    return dout * torch.where(x > 0, 1, alpha * x.exp())


def LeakyReLUExt(input, negative_slope=0.01):
    return functional.leaky_relu(input, negative_slope)


def LeakyReLUGradExt(dy, input, negative_slope=0.01, is_result=False):
    return torch.where(input > 0, dy, dy * negative_slope)


def SoftplusExt(input, beta=1, threshold=20):
    return functional.softplus(input, beta, threshold)


def SoftplusGradExt(dout, x, beta=1, threshold=20):
    return dout * torch.where(beta * x > threshold, 1, (beta * x).sigmoid())


def SoftmaxBackward(dout, out, dim=-1):
    return out * (dout - (dout * out).sum(dim, keepdim=True))


def Embedding(
    input, weight, padding_idx=None, max_norm=None, norm_type=2.0, scale_grad_by_freq=False
):
    return functional.embedding(input, weight, padding_idx, max_norm, norm_type, scale_grad_by_freq)


def EmbeddingDenseBackward(grad, indices, num_weights, padding_idx=None, scale_grad_by_freq=False):
    def lookup(weight):
        return Embedding(indices, weight, padding_idx, scale_grad_by_freq=scale_grad_by_freq)

    return _pullback(lookup, [grad.new_zeros(num_weights, grad.shape[-1])], grad)


def FillScalar(size, fill_value, dtype=None):
    return torch.full(_numbers(size), fill_value, dtype=dtype)


def FillTensor(size, fill_value, dtype=None):
    return torch.full(_numbers(size), fill_value.item(), dtype=dtype or fill_value.dtype)


def OnesLikeExt(input, dtype=None):
    return torch.ones_like(input, dtype=dtype)


def ZerosLikeExt(input, dtype=None):
    return torch.zeros_like(input, dtype=dtype)


def LinSpaceExt(start, end, steps, dtype=None):
    return torch.linspace(*map(_numbers, (start, end, steps)), dtype=dtype)


def FlattenExt(input, start_dim=0, end_dim=-1):
    return input.flatten(start_dim, end_dim)


def IndexAddExt(input, index, source, axis, alpha=1):
    return input.index_add_(axis, index, source, alpha=alpha)


def IndexSelect(input, dim, index):
    return input.index_select(dim, index)


def NonZeroExt(input):
    return input.nonzero(as_tuple=True)


def Norm(input_x, ord=None, dim=None, keepdim=False, dtype=None):
    return torch.linalg.vector_norm(input_x, 2 if ord is None else ord, dim, keepdim, dtype=dtype)


def OneHotExt(tensor, num_classes, on_value, off_value, axis=-1):
    classes = range(tensor.max() + 1 if num_classes == -1 else num_classes)
    return torch.stack(
        [torch.where(tensor == k, on_value, off_value) for k in classes], axis
    ).detach()


def RepeatInterleaveInt(input, repeats, dim=None, output_size=None):
    return input.repeat_interleave(repeats, dim, output_size=output_size)


def RepeatInterleaveTensor(input, repeats, dim=None, output_size=None):
    return input.repeat_interleave(torch.as_tensor(repeats), dim, output_size=output_size)


def RepeatInterleaveGrad(input, repeats, dim):
    lengths = repeats.tolist() if len(repeats) > 1 else int(repeats)
    return torch.stack([run.sum(dim, dtype=input.dtype) for run in input.split(lengths, dim)], dim)


def Roll(input, shift, axis):
    return input.roll(shift, axis)


def ScatterAddExt(input, dim, index, src):
    return input.scatter_add(dim, index, src)


def SequenceConcat(x, axis=0):
    return torch.cat(x, axis)


def StackExt(tensors, dim=0):
    return torch.stack(tensors, dim)


def UnstackExt(input_x, axis=0):
    return input_x.unbind(axis)


def SplitTensor(input_x, split_int, axis=0):
    return input_x.split(split_int, axis)


def SplitWithSize(input_x, split_sections, axis=0):
    return input_x.split(split_sections, axis)


def SortExt(input, dim=-1, descending=False, stable=False):
    return input.sort(dim=dim, descending=descending, stable=stable)


def TopkExt(input, k, dim=-1, largest=True, sorted=True):
    return input.topk(k, dim, largest, sorted)


def Unique2(input, sorted=True, return_inverse=False, return_counts=False):
    return torch._unique2(input, sorted, return_inverse, return_counts)


def UniqueDim(input, sorted, return_inverse, dim):
    output, inverse, counts = input.unique(sorted, True, True, dim)
    return output, inverse if return_inverse else inverse[:0], counts


def View(input, shape):
    return input.view(shape)
