"""Dtypes as classes, for the type of a tensor: `Tensor[Float32, Batch]`."""


class DType:
    """The base of the dtype classes, and so the bound for a type variable that stands for one."""


class Bool(DType):
    """Elements of `tenon.bool`."""


class UInt8(DType):
    """Elements of `tenon.uint8`."""


class Int8(DType):
    """Elements of `tenon.int8`."""


class Int16(DType):
    """Elements of `tenon.int16`."""


class Int32(DType):
    """Elements of `tenon.int32`."""


class Int64(DType):
    """Elements of `tenon.int64`."""


class Float16(DType):
    """Elements of `tenon.float16`."""


class BFloat16(DType):
    """Elements of `tenon.bfloat16`."""


class Float32(DType):
    """Elements of `tenon.float32`."""


class Float64(DType):
    """Elements of `tenon.float64`."""


class Complex64(DType):
    """Elements of `tenon.complex64`."""


class Complex128(DType):
    """Elements of `tenon.complex128`."""
