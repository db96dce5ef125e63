"""SIMD vectors of float32 for numba kernels. LLVM maps them to the processor's instructions.

numba's own vectoriser will not keep a block of accumulators in registers, but these vectors stay
there.
"""

import operator
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba import config, types
from numba.core import cgutils, errors
from numba.extending import intrinsic, models, overload, register_model

_FEATURES = config.CPU_FEATURES or llvm.get_host_cpu_features().flatten()
# Eight accumulators must fit in the registers with room to spare.
LANES = 16 if "+avx512f" in _FEATURES else 8

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"float32x{LANES}")


_vector = _Vector()


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _require_floats(array: Any) -> None:
    """Refuse any other array, whose bytes would be misread as contiguous float32 values."""
    if not (isinstance(array, types.Array) and (array.dtype, array.layout) == (types.float32, "C")):
        raise errors.TypingError(f"vectors need a C-contiguous float32 array, not {array}")


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _FLOATS.as_pointer())


def _multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    signature = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
    name = f"llvm.fmuladd.v{LANES}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), [a, b, c])


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The lanes at a flat index of a contiguous float32 array. Bounds are not checked."""
    _require_floats(array)

    def build(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=4)

    return _vector(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    _require_floats(array)

    def build(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=4)

    return types.void(array, types.intp, _vector), build


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """One number in every lane."""

    def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        first = builder.insert_element(_FLOATS(ir.Undefined), args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INTS([0] * LANES))

    return _vector(types.float32), build


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c"""

    def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return _multiply_add(builder, *args)

    return _vector(_vector, _vector, _vector), build


@intrinsic
def log(_: Any, value: Any) -> Any:
    """The natural logarithm of positive normal numbers, to float32 precision."""

    def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        def floats(number: float) -> Any:
            return _FLOATS([number] * LANES)

        # value = 2^exponent * m, with m between sqrt(1/2) and sqrt(2)
        bits = builder.bitcast(args[0], _INTS)
        shift = _INTS([23] * LANES)
        exponent = builder.ashr(builder.sub(bits, _INTS([0x3F3504F3] * LANES)), shift)
        m = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), _FLOATS)
        # log m = 2 atanh(s), whose series converges quickly for s = (m - 1) / (m + 1)
        s = builder.fdiv(builder.fsub(m, floats(1)), builder.fadd(m, floats(1)))
        square, series = builder.fmul(s, s), floats(2 / 7)
        for coefficient in (2 / 5, 2 / 3, 2):
            series = _multiply_add(builder, series, square, floats(coefficient))
        octaves = builder.sitofp(exponent, _FLOATS)
        return _multiply_add(builder, octaves, floats(0.6931471805599453), builder.fmul(series, s))

    return _vector(_vector), build


def _define(python_operator: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args)

        return _vector(_vector, _vector), build

    @overload(python_operator)
    def on_vectors(a, b):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        return (lambda a, b: apply(a, b)) if a == b == _vector else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
