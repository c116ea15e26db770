"""A whole binding, from the schema and tn_call alone. docs/writing-a-binding.md explains it."""

import ctypes as c
import json
from collections.abc import Callable
from typing import Any

NONE, TENSOR, BOOL, INT, FLOAT, COMPLEX, STRING, DTYPE, _, INTS, FLOATS, TENSORS = range(12)
GRAD_ON, GRAD_OFF = 1, 2
ITEMS: dict[int, Any] = {INTS: c.c_int64, FLOATS: c.c_double, TENSORS: c.c_void_p}

lib = c.CDLL("libtenon.so.0")
for function in (lib.tn_op_find, lib.tn_op_schema, lib.tn_keep, lib.tn_tensor_grad):
    function.restype = c.c_void_p
lib.tn_error_message.restype = c.c_char_p


class Payload(c.Union):
    _fields_ = (("integer", c.c_int64), ("parts", c.c_double * 2), ("pointer", c.c_void_p))


class Value(c.Structure):
    _fields_ = (("tag", c.c_int32), ("count", c.c_int32), ("payload", Payload))


class Result(c.Structure):
    _fields_ = (("value", Value), ("error", c.c_void_p), ("overload", c.c_int32))


class Context(c.Structure):
    _fields_ = (
        *(("field_count", c.c_uint32), ("grad_mode", c.c_int32), ("as_method", c.c_bool)),
        *(("generator", c.c_void_p), ("before_long_work", c.c_void_p), ("data", c.c_void_p)),
    )


class DType(int):
    """A type of its own, since a plain int has another tag."""


class Tensor:
    def __init__(self, borrowed: int) -> None:
        self.handle = c.c_void_p(lib.tn_keep(c.c_void_p(borrowed)))

    def __del__(self, release: Callable[[c.c_void_p], None] = lib.tn_release) -> None:
        release(self.handle)

    def item(self) -> Any:
        value, error = Value(), c.c_void_p()
        lib.tn_tensor_item(self.handle, c.byref(value), c.byref(error))
        check(error)
        return decode(value)

    def backward(self) -> None:
        error = c.c_void_p()
        lib.tn_differentiate(c.byref(self.handle), 1, None, None, c.byref(error))
        check(error)

    def take_grad(self) -> "Tensor | None":
        grad = Tensor(found) if (found := lib.tn_tensor_grad(self.handle)) else None
        lib.tn_tensor_set_grad(self.handle, None, None)
        return grad


def check(error: c.c_void_p) -> None:
    if error:
        message = lib.tn_error_message(error).decode()
        lib.tn_error_release(error)
        raise RuntimeError(message)


def unwrap(item: Any) -> Any:
    if isinstance(item, int) and c.c_int64(item).value != item:  # ctypes would cut it short
        raise OverflowError(f"{item} does not fit in 64 bits")
    return item.handle if isinstance(item, Tensor) else item


def encode(item: Any, alive: list[Any]) -> Value:
    """What the value points to goes in `alive`, which must outlast the call."""
    if isinstance(item, Tensor):
        return Value(TENSOR, 0, Payload(pointer=item.handle))
    if isinstance(item, float | complex):
        tag = FLOAT if isinstance(item, float) else COMPLEX
        return Value(tag, 0, Payload(parts=(item.real, item.imag)))
    if isinstance(item, int | None):
        tag = {type(None): NONE, bool: BOOL, DType: DTYPE}.get(type(item), INT)
        return Value(tag, 0, Payload(integer=unwrap(item or 0)))
    if isinstance(item, str):
        alive.append(c.create_string_buffer(item.encode()))
        return Value(STRING, 0, Payload(pointer=c.addressof(alive[-1])))
    kinds = set(map(type, item))
    tag = TENSORS if kinds <= {Tensor, type(None)} else FLOATS if float in kinds else INTS
    alive.append((ITEMS[tag] * len(item))(*map(unwrap, item)))
    return Value(tag, len(item), Payload(pointer=c.addressof(alive[-1])))


def decode(value: Value) -> Any:
    if value.tag in ITEMS:
        items = c.cast(value.payload.pointer, c.POINTER(ITEMS[value.tag]))[: value.count]
        return [each and Tensor(each) for each in items] if value.tag == TENSORS else items
    if value.tag == TENSOR:
        return Tensor(value.payload.pointer)
    integer, (real, imaginary) = value.payload.integer, value.payload.parts
    numbers = {BOOL: bool(integer), INT: integer, FLOAT: real, COMPLEX: complex(real, imaginary)}
    return numbers.get(value.tag)


def bind(entry: dict[str, Any], as_method: bool) -> Callable[..., Any]:
    op = c.c_void_p(lib.tn_op_find(entry["name"].encode()))

    def call(*args: Any, record: bool = True, **keywords: Any) -> Any:
        alive: list[Any] = []
        count = len(args) + len(keywords)
        values = (Value * count)(*(encode(item, alive) for item in (*args, *keywords.values())))
        names = (c.c_char_p * count)(*[None] * len(args), *map(str.encode, keywords))
        context, result = Context(5, GRAD_ON if record else GRAD_OFF, as_method), Result()
        try:
            if lib.tn_call(op, values, names, count, c.byref(context), c.byref(result)):
                raise RuntimeError(lib.tn_error_message(c.c_void_p(result.error)).decode())
            return decode(result.value)
        finally:
            lib.tn_result_release(c.byref(result))

    call.__doc__ = "\n".join(f"{each['signature']}\n{each['doc']}" for each in entry["overloads"])
    return call


text = c.c_void_p(lib.tn_op_schema(None))
schema = json.loads(c.string_at(text))
lib.tn_free_text(text)
dtypes = {name: DType(code) for name, code in schema["dtypes"].items()}
ops = {entry["name"]: bind(entry, as_method=False) for entry in schema["ops"]}
for entry in schema["ops"]:
    if entry["method"]:
        setattr(Tensor, entry["name"], bind(entry, as_method=True))
