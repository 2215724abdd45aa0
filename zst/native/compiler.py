"""Turn a numba function into object code with one symbol, `void entry(int64 *words)`."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# Without reference counts and division checks, the code needs nothing from numba's runtime or from Python.
kernel: Any = numba.njit(_nrt=False, error_model="numpy", nogil=True)
inlined: Any = numba.njit(_nrt=False, error_model="numpy", forceinline=True)
# Sums may be taken in any order, and so in vectors.
reordering: Any = numba.njit(
    _nrt=False, error_model="numpy", forceinline=True, fastmath={"reassoc", "contract"}
)


def object_code(function: Any, arguments: tuple[Any, ...], machine: Any) -> bytes:
    argument_types = types.Tuple([_type_of(argument) for argument in arguments])

    @intrinsic
    def unpack(_: Any, words: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            loads = (builder.load(cgutils.gep(builder, values[0], index)) for index in count())
            return _unpack(context, builder, argument_types, loads)

        return argument_types(words), generate

    @numba.cfunc(types.void(types.CPointer(types.int64)), _nrt=False)
    def entry(words: Any) -> None:
        function(*unpack(words))

    module = llvm.parse_assembly(entry.inspect_llvm())
    for defined in module.functions:
        if not defined.is_declaration:
            defined.linkage = "external" if defined.name == entry.native_name else "internal"
    module.get_function(entry.native_name).name = "entry"
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    builder.getModulePassManager().run(module, builder)
    for needed in module.functions:
        if needed.is_declaration and needed.name.startswith(("numba", "NRT", "Py")):
            raise TypeError(f"{function.__name__} can raise or allocate: it calls {needed.name}")
    return machine.emit_object(module)


def _type_of(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return types.Array(numba.from_dtype(value.dtype), value.ndim, "C")
    if isinstance(value, tuple):
        return types.BaseTuple.from_types([_type_of(item) for item in value], type(value))
    return types.float64 if isinstance(value, float) else types.int64


def _unpack(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    """The value of type `kind` in the next words: an array is its address, then its shape."""
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(builder, kind, [_unpack(context, builder, item, words) for item in kind])
    if not isinstance(kind, types.Array):
        return builder.bitcast(next(words), ir.DoubleType()) if kind == types.float64 else next(words)
    array = context.make_array(kind)(context, builder)
    data = builder.inttoptr(next(words), array.data.type)
    shape = [next(words) for _ in range(kind.ndim)]
    strides = [context.get_constant(types.intp, context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for size in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], size))
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()
