"""A max-heap of int64, each a score in its high half and an item's number in its low half."""

import numpy as np

from zst.native.compiler import inlined

Array = np.ndarray


@inlined
def keyed(score: float, item: int) -> int:
    return np.int64(max(min(score * 8192, 2e9), -2e9)) << 32 | item


@inlined
def top_of(heap: Array) -> int:
    return heap[0] & 0xFFFFFFFF


@inlined
def sink(heap: Array, size: int, place: int, key: int) -> None:
    """Put `key` at `place`, and let it sink to where it belongs."""
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += heap[min(child + 1, size - 1)] > heap[child]
        if heap[child] <= key:
            break
        heap[place], place = heap[child], child
    heap[place] = key


@inlined
def heapify(heap: Array, size: int) -> None:
    for place in range(size // 2 - 1, -1, -1):
        sink(heap, size, place, heap[place])


@inlined
def pop(heap: Array, size: int) -> int:
    """Returns the new size."""
    sink(heap, size - 1, 0, heap[size - 1])
    return size - 1


@inlined
def push(heap: Array, size: int, key: int) -> int:
    place = size
    while place and heap[(place - 1) // 2] < key:
        heap[place], place = heap[(place - 1) // 2], (place - 1) // 2
    heap[place] = key
    return size + 1
