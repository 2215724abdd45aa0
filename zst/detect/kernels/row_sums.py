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
    width = BYTE_COLUMNS if in_bytes else FLOAT_COLUMNS
    doubles = ir.VectorType(ir.DoubleType(), width)
    stored = ir.VectorType(ir.IntType(8) if in_bytes else ir.FloatType(), width)
    summed = ir.VectorType(ir.IntType(16), width) if in_bytes else doubles

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        costs, features, factors, totals = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, values, strict=True)
        )
        total = cgutils.alloca_once(builder, summed)
        builder.store(summed(None), total)
        with cgutils.for_range(builder, features.nitems) as loop:
            feature = builder.zext(builder.load(builder.gep(features.data, [loop.index])), loop.index.type)
            start = builder.gep(costs.data, [builder.mul(feature, feature.type(width))])
            row = builder.load(builder.bitcast(start, stored.as_pointer()), align=1)
            if in_bytes:
                factor = builder.load(builder.gep(factors.data, [loop.index]))
                first = builder.insert_element(summed(None), factor, ir.IntType(32)(0))
                spread = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), width)(None))
                term = builder.lshr(
                    builder.mul(builder.zext(row, summed), spread), summed([FACTOR_BITS] * width)
                )
                builder.store(builder.add(builder.load(total), term), total)
            else:
                builder.store(builder.fadd(builder.load(total), builder.fpext(row, summed)), total)
        result = builder.uitofp(builder.load(total), doubles) if in_bytes else builder.load(total)
        target = builder.bitcast(totals.data, doubles.as_pointer())
        builder.store(builder.fadd(builder.load(target, align=8), result), target, align=8)

    return types.void(costs, features, factors, totals), generate
