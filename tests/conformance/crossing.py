"""Carries arguments from PyTorch to the library under test, and results back."""

from dataclasses import dataclass
from functools import reduce

import torch

import tenon as tn

from .tally import NotComparableError

SHORT_NAMES = {
    "bool": "bool",
    "uint8": "u8",
    "int8": "i8",
    "int16": "i16",
    "int32": "i32",
    "int64": "i64",
    "float16": "f16",
    "bfloat16": "bf16",
    "float32": "f32",
    "float64": "f64",
    "complex64": "c64",
    "complex128": "c128",
}
DTYPES = {name: getattr(torch, name) for name in SHORT_NAMES}
DOUBLE_OF = {
    torch.float16: torch.float64,
    torch.bfloat16: torch.float64,
    torch.float32: torch.float64,
    torch.complex64: torch.complex128,
}


def lookup(root, name):
    """The attribute with a dotted name, or None."""
    return reduce(lambda owner, part: getattr(owner, part, None), name.split("."), root)


def name_of(constant):
    return str(constant).removeprefix("torch.")


def require_shared_dtype(dtype):
    if name_of(dtype) not in DTYPES:
        raise NotComparableError(f"Tenon has no {name_of(dtype)}")


def require_shared_kind(tensor):
    require_shared_dtype(tensor.dtype)
    if tensor.layout != torch.strided or tensor.device.type != "cpu":
        raise NotComparableError("DLPack carries only strided tensors with data")


def leaves_of(value):
    """Everything inside nested lists, tuples and dicts."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in leaves_of(item)]
    return [value]


def describe(value):
    """A short spelling of an argument: f32[2,3], with strides if they are unusual."""
    if isinstance(value, torch.Tensor):
        text = SHORT_NAMES.get(name_of(value.dtype), name_of(value.dtype))
        text += str(list(value.shape)).replace(" ", "")
        if value.layout != torch.strided or value.device.type != "cpu":
            return text
        if not value.is_contiguous():
            text += "/" + ",".join(map(str, value.stride()))
        return text + (f"={value.item():.6g}" if value.ndim == 0 else "")
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(describe, value))}]"
    return name_of(repr(value))


def describe_call(args, kwargs):
    keywords = (f"{name}={describe(value)}" for name, value in kwargs.items())
    return f"({', '.join([*map(describe, args), *keywords])})"


@dataclass
class Observed:
    """One result, in PyTorch's terms."""

    value: object
    requires_grad: bool = False
    place: tuple | None = None  # of a view: which argument's memory, the offset and the strides


class Side:
    """One run in one library. Each run gets a private copy of every storage, so arguments keep
    their strides, offsets and overlaps, and no run sees another's writes."""

    def __init__(self, library, double=False):
        self.library = library
        self.double = double  # widen every floating tensor and dtype
        self.memories = {}  # the copies, as flat PyTorch tensors
        self.crossed = {}  # by the id of the original: that, and what the library received

    def receive(self, value, whole_storage=False):
        """`value` as the library takes it. DLPack carries only the elements that a tensor spans;
        `whole_storage` is for the operators that can reach outside them."""
        if isinstance(value, torch.Tensor):
            if id(value) not in self.crossed:
                self.crossed[id(value)] = value, self.receive_tensor(value, whole_storage)
            return self.crossed[id(value)][1]
        if isinstance(value, torch.dtype):
            require_shared_dtype(value)
            return getattr(self.library, name_of(self.widen(value)))
        if isinstance(value, torch.memory_format | torch.layout):
            return getattr(self.library, name_of(value))
        if isinstance(value, torch.device):
            return str(value)
        if isinstance(value, dict):
            return {name: self.receive(item, whole_storage) for name, item in value.items()}
        if isinstance(value, list | tuple):
            items = [self.receive(item, whole_storage) for item in value]
            return items if isinstance(value, list) else tuple(items)
        return value

    def widen(self, dtype):
        return DOUBLE_OF.get(dtype, dtype) if self.double else dtype

    def receive_tensor(self, original, whole_storage):
        require_shared_kind(original)
        source = original.detach().resolve_conj().resolve_neg()
        storage = source.untyped_storage()
        key = storage, source.dtype
        if key not in self.memories:
            flat = torch.empty(0, dtype=source.dtype).set_(storage)
            self.memories[key] = flat.to(self.widen(source.dtype), copy=True)
        memory = self.memories[key]
        geometry = tuple(source.shape), source.stride(), source.storage_offset()
        if self.library is torch:
            tensor = memory.as_strided(*geometry).detach()
        elif whole_storage:
            tensor = tn.from_dlpack(memory).as_strided(*geometry).detach()
        else:
            tensor = tn.from_dlpack(memory.as_strided(*geometry))
        return tensor.requires_grad_() if original.requires_grad else tensor

    def to_torch(self, tensor):
        """A tensor of the library as a PyTorch tensor over the same memory."""
        if tensor.requires_grad:
            tensor = tensor.detach()
        return tensor if isinstance(tensor, torch.Tensor) else torch.from_dlpack(tensor)

    def observe(self, result):
        if not isinstance(result, self.library.Tensor):
            return Observed(result)
        tensor = self.to_torch(result)
        require_shared_kind(tensor)
        if tensor._is_zerotensor():  # A gradient that PyTorch never stored.
            tensor = torch.zeros(tensor.shape, dtype=tensor.dtype)
        # Tenon has no lazy conjugate, so it copies where PyTorch sets that bit on a view.
        tensor = tensor.resolve_conj().resolve_neg()
        return Observed(tensor, result.requires_grad, self.place_of(tensor))

    def place_of(self, tensor):
        for index, memory in enumerate(self.memories.values()):
            offset = tensor.data_ptr() - memory.data_ptr()
            if tensor.numel() and 0 <= offset < memory.nbytes:
                return index, offset // tensor.itemsize, strides_of(tensor)
        return None


def strides_of(tensor):
    """The strides that affect where an element lies."""
    pairs = zip(tensor.shape, tensor.stride(), strict=True)
    return tuple(stride for size, stride in pairs if size > 1 and tensor.numel())
