"""numba kernels that run without importing numba.

Importing numba and opening its own cache takes half a second, which is most of a quick check. So a kernel
is compiled once into an object file in the user's cache, and later runs link that file with llvmlite alone.

A kernel takes C-contiguous arrays, integers, floats and named tuples of these. It returns nothing and
allocates nothing: the caller passes outputs and scratch space. It runs without the GIL.
"""

import ctypes
import importlib
import importlib.util
import os
import struct
import threading
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numpy as np

from zst.files import cached

_LINKING = threading.Lock()  # LLVM's context is not thread-safe


class Kernel:
    """The function `name` of a module of numba kernels, linked for its argument types on first call."""

    def __init__(self, module: str, name: str) -> None:
        self._module, self._name = module, name
        self._linked: dict[str, tuple[Callable[[bytes], None], object]] = {}

    def __call__(self, *arguments: Any) -> None:
        if os.environ.get("NUMBA_BOUNDSCHECK"):  # the checks raise exceptions, which need numba's runtime
            return self._function()(*arguments)
        entry, words = self._prepare(arguments)
        entry(words)

    def on_openmp_threads(self, library: str, threads: int, *arguments: Any) -> None:
        """Call it at once on each OpenMP thread of the shared `library`, or here alone if it has none.

        Threads of our own would have to compete with those, which spin while they wait.
        """
        if threads == 1 or os.environ.get("NUMBA_BOUNDSCHECK") or not (parallel := _openmp(library)):
            return self(*arguments)
        parallel(*self._prepare(arguments), threads, 0)

    def _prepare(self, arguments: tuple[Any, ...]) -> tuple[Callable[[bytes], None], bytes]:
        words: list[int] = []
        signature = _flatten(arguments, words)
        if signature not in self._linked:
            with _LINKING:
                if signature not in self._linked:
                    self._linked[signature] = self._link(signature, arguments)
        return self._linked[signature][0], struct.pack(f"{len(words)}q", *words)

    def _function(self) -> Any:
        return getattr(importlib.import_module(self._module), self._name)

    def _link(self, signature: str, arguments: tuple[Any, ...]) -> tuple[Callable[[bytes], None], object]:
        def build() -> bytes:
            from zst.native.compiler import object_code

            return object_code(self._function(), arguments, _target_machine())

        identity = zlib.crc32(signature.encode(), _source_checksum(self._module))
        path = cached(f"{self._module}.{self._name}-{identity:08x}.o", build)
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
        engine.add_object_file(str(path))
        engine.finalize_object()
        return ctypes.CFUNCTYPE(None, ctypes.c_char_p)(engine.get_function_address("entry")), engine


def _flatten(value: Any, words: list[int]) -> str:
    """Append `value` to `words` as `compiler._unpack` reads it, and return a name for its type."""
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise ValueError("a kernel's arrays must be C-contiguous")
        words += (value.ctypes.data, *value.shape)
        return f"{value.dtype.char}{value.ndim}"
    if isinstance(value, tuple):
        return f"({','.join([_flatten(item, words) for item in value])})"
    if isinstance(value, float):
        words += struct.unpack("q", struct.pack("d", value))
        return "float"
    words.append(int(value))
    return "int"


@cache
def _openmp(library: str) -> Any:
    return getattr(ctypes.CDLL(library), "GOMP_parallel", None)


@cache
def _processor() -> tuple[str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def _target_machine() -> Any:
    name, features = _processor()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(name, features, opt=3, codemodel="jitdefault", jit=True)


@cache
def _source_checksum(module: str) -> int:
    """Changes with anything that the object code depends on: the sources, LLVM and the processor."""
    spec = importlib.util.find_spec(module)
    assert spec and spec.origin
    sources = sorted([*Path(spec.origin).parent.glob("*.py"), *Path(__file__).parent.glob("*.py")])
    checksum = zlib.crc32(repr((llvmlite.__version__, _processor())).encode())
    for source in sources:
        checksum = zlib.crc32(source.read_bytes(), checksum)
    return checksum
