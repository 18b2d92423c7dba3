"""The few machine operations that numba doesn't offer, and small steps made of them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import intrinsic

from tallybayes.jit import CHECKS_BOUNDS, inlined

LANES = 8
_WORD = ir.IntType(64)
_HALF_WORDS, _FLOATS = ir.VectorType(ir.IntType(32), LANES), ir.VectorType(ir.DoubleType(), LANES)


def _word_at(context: Any, builder: Any, array_type: Any, array: Any, offset: Any, kind: Any = _WORD) -> Any:
    view = context.make_array(array_type)(context, builder, array)
    if CHECKS_BOUNDS:
        size = builder.mul(view.nitems, view.itemsize)
        for byte in (offset, builder.add(offset, offset.type(context.get_abi_sizeof(kind) - 1))):
            cgutils.do_boundscheck(context, builder, byte, size)
    first = builder.gep(builder.bitcast(view.data, cgutils.voidptr_t), [offset])
    return builder.bitcast(first, kind.as_pointer())


def _splat(builder: Any, kind: Any, value: Any) -> Any:
    first = builder.insert_element(kind(None), value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, kind.count)(None))


@intrinsic
def _load8(_: Any, array: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_word_at(context, builder, array, *args), align=1)

    return types.int64(array, types.int64), build


@intrinsic
def _store8(_: Any, array: Any, offset: Any, word: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _word_at(context, builder, array, *args[:2]), align=1)

    return types.none(array, types.int64, types.int64), build


@intrinsic
def _lanes_under(_: Any, array: Any, index: Any, flipped: Any, limit: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        offset = builder.mul(args[1], _WORD(4))
        lanes = builder.load(_word_at(context, builder, array, args[0], offset, _HALF_WORDS), align=4)
        flips, limits = (_splat(builder, _HALF_WORDS, builder.trunc(arg, _HALF_WORDS.element)) for arg in args[2:])
        flags = builder.icmp_unsigned("<", builder.xor(lanes, flips), limits)
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), _WORD)

    return types.int64(array, types.int64, types.int64, types.int64), build


@intrinsic
def _count_below(_: Any, array: Any, index: Any, number: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = builder.load(
            _word_at(context, builder, array, args[0], builder.mul(args[1], _WORD(8)), _FLOATS), align=8
        )
        flags = builder.fcmp_ordered("<", lanes, _splat(builder, _FLOATS, args[2]))
        return builder.ctpop(builder.zext(builder.bitcast(flags, ir.IntType(LANES)), _WORD))

    return types.int64(array, types.int64, types.float64), build


@intrinsic
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        view = context.make_array(array)(context, builder, args[0])
        address = builder.bitcast(builder.gep(view.data, [args[1]]), cgutils.voidptr_t)
        flag = cgutils.int32_t
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        hint = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(hint, [address, flag(0), flag(3), flag(1)])  # read, keep in all caches, data

    return types.none(array, types.int64), build


def _bit_operation(operation: Callable[..., Any]) -> Any:
    @intrinsic
    def on_two_words(_: Any, left: Any, right: Any) -> Any:
        return types.int64(types.int64, types.int64), lambda _, builder, __, args: operation(builder, *args)

    return on_two_words


@intrinsic
def _low_zeros(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.cttz(args[0], cgutils.false_bit)


@intrinsic
def _as_array(_: Any, utf8: Any) -> Any:
    # numba lays out a bytes object as it does an array.
    return types.Array(types.uint8, 1, "C", readonly=True)(utf8), lambda _, __, ___, args: args[0]


@intrinsic
def _choose(_: Any, condition: Any, chosen: Any, other: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        choice = builder.select(*args)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))  # or LLVM may make a branch of it
        return choice

    kind = types.float64 if isinstance(chosen, types.Float) else types.int64
    return kind(types.boolean, kind, kind), build


choose: Any = _choose  # (condition, chosen, other): without a branch
as_array: Any = _as_array  # (bytes): the same memory as read-only Bytes
load8: Any = _load8  # (array, byte offset): eight bytes, the first one lowest
store8: Any = _store8  # (array, byte offset, word)
# (uint32 array, index, flipped, limit): bit i says whether array[index + i] ^ flipped < limit, for LANES items
lanes_under: Any = _lanes_under
count_below: Any = _count_below  # (floats, index, number): how many of the LANES from there are below the number
prefetch: Any = _prefetch  # (array, flat index): start fetching an item; any index is safe
low_zeros: Any = _low_zeros  # (word): trailing zero bits, 64 for zero
# numba's signed arithmetic may assume that nothing overflows, and its shift keeps the sign.
wrapping_sum: Any = _bit_operation(ir.IRBuilder.add)
wrapping_product: Any = _bit_operation(ir.IRBuilder.mul)
high_bits: Any = _bit_operation(ir.IRBuilder.lshr)


@inlined
def scramble(word: int) -> int:
    """A one-to-one mix of 64 bits, whose high bits are the best. Stored models depend on it."""
    word = wrapping_product(word ^ high_bits(word, 31), 0x2545F4914F6CDD1D)
    return wrapping_product(word ^ high_bits(word, 29), 0x5851F42D4C957F2D)


@inlined
def fibonacci_hash(word: int, bits: int) -> int:
    """Cheaper than `scramble`, for a place in a table."""
    return high_bits(wrapping_product(word, -0x61C8864680B583EB), 64 - bits)


@inlined
def quick_log(x: float) -> float:
    """The logarithm of a normal, positive number to 1e-10, without the call that would stall a loop."""
    bits = np.float64(x).view(np.int64).item()
    exponent = (bits - 0x3FE6A09E667F3BCD) >> 52  # so that the mantissa is within a factor of √2 of 1
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64).item()
    s = (mantissa - 1.0) / (mantissa + 1.0)
    t = s * s
    series = 2.0 + t * (2 / 3) + t * t * (2 / 5 + t * (2 / 7) + t * t * (2 / 9 + t * (2 / 11)))
    return exponent * 0.6931471805599453 + s * series


@inlined
def low_bytes(word: int, count: int) -> int:
    """The first `count` bytes of a word, for 0 <= count < 8."""
    return word & ((1 << (8 * count)) - 1)


def bundle(**arrays: tuple[Any, int]) -> tuple[Any, Any]:
    """Two operations on a tuple of arrays, given as (dtype, dimensions): pack(buffer, arrays) and unpack(buffer).

    Passing an array to a kernel costs as much as reading a few words, so a kernel for one short text takes its
    many arrays packed in one buffer of BUNDLE_WORDS each. Whoever packs must keep the arrays alive.
    """
    shape = types.Tuple([types.Array(from_dtype(np.dtype(dtype)), ndim, "C") for dtype, ndim in arrays.values()])

    def place(context: Any, builder: Any, buffer_type: Any, buffer: Any) -> Any:
        data = context.make_array(buffer_type)(context, builder, buffer).data
        return builder.bitcast(data, context.get_value_type(shape).as_pointer())

    @intrinsic
    def pack(_: Any, buffer: Any, values: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
            builder.store(args[1], place(context, builder, buffer, args[0]))

        return (types.none(buffer, values), build) if values == shape else None

    @intrinsic
    def unpack(_: Any, buffer: Any) -> Any:
        return shape(buffer), lambda context, builder, _, args: builder.load(place(context, builder, buffer, args[0]))

    return pack, unpack


BUNDLE_WORDS = 9  # numba's description of an array of two dimensions
