"""What Numba lacks: a call by address, a bit count, and atomic steps for sharing a table."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic


def _call(typing_context: Any, address: Any, first: Any, second: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function_type = ir.FunctionType(ir.DoubleType(), [ir.IntType(64)] * 2)
        function = builder.inttoptr(arguments[0], function_type.as_pointer())
        return builder.call(function, arguments[1:])

    return numba.float64(numba.int64, numba.int64, numba.int64), generate


def _element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _add_atomic(typing_context: Any, array: Any, index: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element = _element(context, builder, signature, arguments)
        return builder.atomic_rmw("add", element, arguments[2], "monotonic")

    return array.dtype(array, numba.int64, array.dtype), generate


def _load_acquire(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element = _element(context, builder, signature, arguments)
        return builder.load_atomic(element, "acquire", array.dtype.bitwidth // 8)

    return array.dtype(array, numba.int64), generate


def _store_release(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element = _element(context, builder, signature, arguments)
        builder.store_atomic(arguments[2], element, "release", array.dtype.bitwidth // 8)
        return context.get_dummy_value()

    return numba.void(array, numba.int64, array.dtype), generate


def _count_bits(typing_context: Any, word: Any) -> Any:
    return numba.int64(numba.int64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


count_bits: Callable[[int], int] = intrinsic(_count_bits)
#: `call(address, a, b)` calls a `Callback`.
call: Callable[[int, int, int], float] = intrinsic(_call)
#: `add_atomic(array, index, amount)` adds, and returns the value from before.
add_atomic: Callable[[Any, int, int], int] = intrinsic(_add_atomic)
#: A thread that reads a value with `load_acquire` sees all that preceded its `store_release`.
load_acquire: Callable[[Any, int], int] = intrinsic(_load_acquire)
store_release: Callable[[Any, int, int], None] = intrinsic(_store_release)
