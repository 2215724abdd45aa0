"""Sums of a table's rows, held in vector registers, which numba would not do on its own."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from zst.detect.kernels import BYTE_COLUMNS, FACTOR_BITS, FLOAT_COLUMNS

ROWS_AT_ONCE = 42  # costs of 255 at the largest factor, 6, then stay under 2**16


@intrinsic
def add_rows(_: Any, costs: Any, features: Any, factors: Any, totals: Any) -> Any:
    """totals += costs[features[i]], each times the fixed-point factors[i] if the costs are bytes."""
    in_bytes = costs.dtype == types.uint8
    width, lanes = (BYTE_COLUMNS, 32) if in_bytes else (FLOAT_COLUMNS, 8)
    # LLVM makes slow code for a vector whose size is no power of two, so a row is cut into parts that are.
    parts = [(start, min(lanes, width - start)) for start in range(0, width, lanes)]
    summed = ir.IntType(16) if in_bytes else ir.DoubleType()

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        costs, features, factors, totals = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, values, strict=True)
        )
        sums = [cgutils.alloca_once_value(builder, ir.VectorType(summed, size)(None)) for _, size in parts]
        with cgutils.for_range(builder, features.nitems) as loop:
            feature = builder.zext(builder.load(builder.gep(features.data, [loop.index])), loop.index.type)
            row = builder.gep(costs.data, [builder.mul(feature, feature.type(width))])
            factor = builder.load(builder.gep(factors.data, [loop.index]))
            for (start, size), total in zip(parts, sums, strict=True):
                part, before = builder.load(_vector(builder, row, start, size), align=1), builder.load(total)
                if in_bytes:
                    after = builder.add(before, _scaled(builder, builder.zext(part, before.type), factor))
                else:
                    after = builder.fadd(before, builder.fpext(part, before.type))
                builder.store(after, total)
        for (start, size), total in zip(parts, sums, strict=True):
            target = _vector(builder, totals.data, start, size)
            before, result = builder.load(target, align=8), builder.load(total)
            result = builder.uitofp(result, before.type) if in_bytes else result
            builder.store(builder.fadd(before, result), target, align=8)

    return types.void(costs, features, factors, totals), generate


def _vector(builder: Any, data: Any, start: int, size: int) -> Any:
    """A pointer to data[start:start + size]."""
    kind = ir.VectorType(data.type.pointee, size)
    return builder.bitcast(cgutils.gep(builder, data, start), kind.as_pointer())


def _scaled(builder: Any, vector: Any, factor: Any) -> Any:
    kind = vector.type
    first = builder.insert_element(kind(None), factor, ir.IntType(32)(0))
    spread = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), kind.count)(None))
    return builder.lshr(builder.mul(vector, spread), kind([FACTOR_BITS] * kind.count))
