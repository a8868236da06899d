"""For kernels: 512 bits as one value, with `&`, `|`, `^` and `~`.

It is an LLVM vector, so it takes one register on a processor that has wide ones, and several on others.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic, models, overload, register_model

from indexer.arrays import Array

#: The 64-bit words of one value, and its bits.
LANE_WORDS = 8
LANES = 64 * LANE_WORDS

#: The value's type in annotations.
Bits = Any

_INLINED = {"forceinline": True}
_VECTOR = ir.VectorType(ir.IntType(64), LANE_WORDS)


class _BitsType(numba.types.Type):
    def __init__(self) -> None:
        super().__init__(name="bits512")


_BITS = _BitsType()


@register_model(_BitsType)
class _BitsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    rows = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.gep(builder.bitcast(rows.data, _VECTOR.as_pointer()), [values[1]])


def _load(_context: Any, rows: Any, row: Any) -> Any:
    return _BITS(rows, numba.int64), lambda *call: call[1].load(_row(*call), typ=_VECTOR, align=8)


def _store(_context: Any, rows: Any, row: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _row(context, builder, signature, values), align=8)
        return context.get_dummy_value()

    return numba.none(rows, numba.int64, _BITS), emit


def _filled(_context: Any, bit: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        word, firsts = builder.sext(values[0], ir.IntType(64)), ir.VectorType(ir.IntType(32), LANE_WORDS)(None)
        return builder.shuffle_vector(
            builder.insert_element(_VECTOR(None), word, ir.IntType(32)(0)), _VECTOR(None), firsts
        )

    return _BITS(numba.boolean), emit


def _any_set(_context: Any, bits: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        words = builder.bitcast(builder.icmp_unsigned("!=", values[0], _VECTOR(None)), ir.IntType(LANE_WORDS))
        return builder.icmp_unsigned("!=", words, words.type(0))

    return numba.boolean(_BITS), emit


#: A row of a contiguous (n, LANE_WORDS) uint64 array, read and written; one bit in every lane; whether any is set.
load: Callable[[Array, int], Bits] = intrinsic(_load)
store: Callable[[Array, int, Bits], None] = intrinsic(_store)
filled: Callable[[Any], Bits] = intrinsic(_filled)
any_set: Callable[[Bits], bool] = intrinsic(_any_set)


def _define(symbol: Any, instruction: str) -> None:
    def typed(_context: Any, one: Any, other: Any) -> Any:
        return _BITS(_BITS, _BITS), lambda _c, builder, _s, values: getattr(builder, instruction)(*values)

    apply: Any = intrinsic(typed)
    overload(symbol, jit_options=_INLINED)(
        lambda one, other: (lambda one, other: apply(one, other)) if one == _BITS else None
    )


_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
overload(operator.invert, jit_options=_INLINED)(
    lambda bits: (lambda bits: bits ^ filled(True)) if bits == _BITS else None
)
