"""Hand a named tuple of arrays and numbers to compiled code as one address.

Every score then has the same signature whatever it stores, so one compiled search serves them
all. Declare the fields with the aliases below, `Packed` the tuple in Python and `unpack` it in
the kernel.
"""

from functools import cache
from typing import Annotated, Any, Generic, NamedTuple, Protocol, TypeVar, cast, get_type_hints

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array
from numpy.typing import NDArray

Record = TypeVar("Record", bound=NamedTuple)

U8 = Annotated[NDArray[np.uint8], np.uint8, 1]
I32 = Annotated[NDArray[np.int32], np.int32, 1]
I64 = Annotated[NDArray[np.int64], np.int64, 1]
F32 = Annotated[NDArray[np.float32], np.float32, 1]
F64 = Annotated[NDArray[np.float64], np.float64, 1]
U8Matrix = Annotated[NDArray[np.uint8], np.uint8, 2]
I16Matrix = Annotated[NDArray[np.int16], np.int16, 2]
I32Matrix = Annotated[NDArray[np.int32], np.int32, 2]
I64Matrix = Annotated[NDArray[np.int64], np.int64, 2]
F32Matrix = Annotated[NDArray[np.float32], np.float32, 2]
F64Matrix = Annotated[NDArray[np.float64], np.float64, 2]

_WORD = ir.IntType(64)


@cache
def _layout(record_class: type) -> list[tuple[np.dtype[Any], int]]:
    """Each field's element type and number of axes; a plain number has none."""
    layout = []
    for hint in get_type_hints(record_class, include_extras=True).values():
        element, axes = getattr(hint, "__metadata__", (np.int64 if hint is int else np.float64, 0))
        layout.append((np.dtype(element), axes))
    return layout


class Packed(Generic[Record]):
    """A record laid out as machine words. Its `address` is valid while this object lives."""

    def __init__(self, record: Record) -> None:
        words: list[int] = []
        fields = zip(record._fields, record, _layout(type(record)), strict=True)
        for name, value, (dtype, axes) in fields:
            if axes == 0:
                words.append(np.array(value, dtype).view(np.int64).item())
            elif value.dtype == dtype and value.ndim == axes and value.flags.c_contiguous:
                words += [value.ctypes.data, *value.shape]
            else:
                raise TypeError(f"{name} must be a contiguous {dtype} array with {axes} axes")
        self.record = record
        self._words = np.array(words, dtype=np.int64)
        self.address: int = self._words.ctypes.data


def _typed_unpack(typing_context: Any, address: Any, record_class: Any) -> Any:
    layout = _layout(record_class.instance_class)
    field_types = [
        numba.types.Array(numba.from_dtype(dtype), axes, "C") if axes else numba.from_dtype(dtype)
        for dtype, axes in layout
    ]
    record_type = numba.types.BaseTuple.from_types(field_types, record_class.instance_class)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = builder.inttoptr(arguments[0], _WORD.as_pointer())
        total = sum(1 + axes for _, axes in layout)
        words = (builder.load(builder.gep(start, [_WORD(i)])) for i in range(total))
        fields = []
        for field_type, (dtype, axes) in zip(field_types, layout, strict=True):
            if axes == 0:
                fields.append(builder.bitcast(next(words), context.get_value_type(field_type)))
                continue
            array = context.make_array(field_type)(context, builder)
            data = builder.inttoptr(next(words), array.data.type)
            shape = [next(words) for _ in range(axes)]
            strides = [_WORD(dtype.itemsize)]
            for length in shape[:0:-1]:
                strides.insert(0, builder.mul(strides[0], length))
            populate_array(array, data, shape, strides, dtype.itemsize, meminfo=None)
            fields.append(array._getvalue())
        return context.make_tuple(builder, record_type, fields)

    return record_type(numba.int64, record_class), generate


class _Unpack(Protocol):
    def __call__(self, address: int, record_class: type[Record]) -> Record:
        """In compiled code, the record that was `Packed` at this address."""


unpack = cast(_Unpack, intrinsic(_typed_unpack))
