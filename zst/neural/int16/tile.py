"""The innermost loop of a product, in LLVM's vector types, which numba has no words for."""

from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from zst.neural.int16.layout import COLUMNS, TILE_ROWS

_LANES = 16 if llvm.get_host_cpu_features().get("avx512bw") else 8
STRIP = 2 * _LANES  # a tile's columns: its 12 sums and their operands then fill 16 registers
_I32 = ir.IntType(32)
_VECTOR = ir.VectorType(_I32, _LANES)


@intrinsic
def tile(_: Any, left: Any, starts: Any, stride: Any, right: Any, pairs: Any, sums: Any) -> Any:
    """sums[i * COLUMNS + j] = sum over p < pairs of left[starts[i] + p * stride] . right[p * STRIP + j]

    The dot is that of the two int16 in each int32.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        left, right, sums = (
            context.make_array(signature.args[n])(context, builder, values[n]).data for n in (0, 3, 5)
        )
        rows = [builder.gep(left, [start]) for start in cgutils.unpack_tuple(builder, values[1])]
        totals = [[cgutils.alloca_once_value(builder, _VECTOR(None)) for _ in range(2)] for _ in rows]

        def vector_at(array: Any, offset: Any) -> Any:
            return builder.bitcast(builder.gep(array, [offset]), _VECTOR.as_pointer())

        with cgutils.for_range(builder, values[4]) as loop:
            number = loop.index.type
            strip = builder.gep(right, [builder.mul(loop.index, number(STRIP))])
            halves = [builder.load(vector_at(strip, number(n * _LANES)), align=4) for n in range(2)]
            for row, row_totals in zip(rows, totals, strict=True):
                pair = builder.load(builder.gep(row, [builder.mul(loop.index, values[2])]))
                spread = _pick(builder, builder.insert_element(_VECTOR(None), pair, _I32(0)), [0] * _LANES)
                for half, total in zip(halves, row_totals, strict=True):
                    builder.store(builder.add(builder.load(total), _dots(builder, spread, half)), total)
        for i in range(TILE_ROWS):
            for n, total in enumerate(totals[i]):
                builder.store(builder.load(total), vector_at(sums, _I32(i * COLUMNS + n * _LANES)), align=4)

    return types.void(left, starts, types.int64, right, types.int64, sums), generate


def _dots(builder: Any, a: Any, b: Any) -> Any:
    """On x86 this is one instruction, pmaddwd."""
    narrow, wide = (ir.VectorType(ir.IntType(bits), 2 * _LANES) for bits in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(vector, narrow), wide) for vector in (a, b)))
    return builder.add(*(_pick(builder, products, list(range(n, 2 * _LANES, 2))) for n in range(2)))


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(_VECTOR, lanes))
