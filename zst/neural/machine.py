"""Where training runs: the device, the precision of its products, and the other processes of `torchrun`."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import llvmlite.binding as llvm
import torch
import torch.distributed as dist

from zst.errors import ZstError

Value = TypeVar("Value")


@dataclass(frozen=True)
class Machine:
    device: torch.device
    precision: str
    rank: int = 0
    processes: int = 1

    @property
    def dtype(self) -> torch.dtype:
        return torch.bfloat16 if self.precision == "bf16" else torch.float32

    def autocast(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.precision == "bf16")

    def gather(self, value: Value) -> list[Value]:
        """Every process's value, by rank. It travels on the processor, so no GPU waits for it."""
        if self.processes == 1:
            return [value]
        values: list[Any] = [None] * self.processes
        dist.all_gather_object(values, value)
        return values


def choose_device(name: str, threads: int | None) -> torch.device:
    if threads:
        torch.set_num_threads(threads)
    if name == "cuda" and not torch.cuda.is_available():
        raise ZstError("torch finds no CUDA device. Pass --device cpu, or install a CUDA build of torch.")
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))


@contextmanager
def open_machine(device_name: str, precision: str, threads: int | None) -> Iterator[Machine]:
    device = choose_device(device_name, threads)
    if device.type == "cuda":
        if precision == "int16":
            raise ZstError("int16 training runs on a processor only. Drop --precision, or pass --device cpu.")
        torch.cuda.set_device(device)
    _keep_freed_memory()
    precision = _fastest_precision(device) if precision == "auto" else precision
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Machine(device, precision)
        return
    # The others wait while the first process encodes the corpus, which can take an hour.
    backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
    dist.init_process_group(backend, timeout=timedelta(hours=12))
    try:
        yield Machine(device, precision, dist.get_rank(), dist.get_world_size())
    finally:
        dist.destroy_process_group()


def _fastest_precision(device: torch.device) -> str:
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float32"
    has = llvm.get_host_cpu_features()
    # Without AMX, bf16 multiplies no faster than int16, and every tensor would be converted twice.
    if has.get("amx-bf16"):
        return "bf16"
    # With AVX-512 and no VNNI, the integer additions take the ports that the products would gain.
    return "int16" if has.get("avx512vnni" if has.get("avx512f") else "avx2") else "float32"


def _keep_freed_memory() -> None:
    """glibc hands large blocks back to the kernel, which then has to zero them again at every step."""
    with suppress(AttributeError):
        mallopt = ctypes.CDLL(None).mallopt
        trim_threshold, mmap_max = -1, -4
        mallopt(trim_threshold, 2**31 - 1)
        mallopt(mmap_max, 0)
