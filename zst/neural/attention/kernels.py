"""Attention and its gradient, a sentence at a time on each thread.

A row of `queries` opens with q, and one of `memory` ends with k and then v. A row of `places` has a
sentence's first query, their number, its first key, their number, and where its softmaxes start in
`weights`. `head` is a tuple as long as a head is wide, which makes that a constant for the compiler.
"""

import math

import numpy as np

from zst.native.compiler import kernel
from zst.native.intrinsics import take_ticket
from zst.native.vectors import add_scaled, dot

Array = np.ndarray


@kernel
def attend(
    queries: Array, memory: Array, places: Array, causal: int, head: tuple, weights: Array, out: Array,
    tickets: Array,
) -> None:  # fmt: skip
    """out += softmax(q . k / sqrt(len(head))) v, for each head."""
    width, scale = out.shape[1], np.float32(len(head) ** -0.5)
    for _ in range(len(places)):
        n = take_ticket(tickets)
        if n >= len(places):
            break
        first, start, length, at = places[n, 0], places[n, 2], places[n, 3], places[n, 4]
        for column in range(0, width, len(head)):
            value = memory.shape[1] - width + column
            for row in range(first, first + places[n, 1]):
                seen = row - first + 1 if causal else length
                own = weights[at : at + seen]
                top, total = np.float32(-np.inf), np.float32(0)
                for j in range(len(own)):
                    own[j] = scale * dot(queries[row], column, memory[start + j], value - width, len(head))
                    top = max(top, own[j])
                for j in range(len(own)):
                    own[j] = math.exp(own[j] - top)
                    total += own[j]
                for j in range(len(own)):
                    own[j] *= np.float32(1) / total
                    add_scaled(out[row], column, own[j], memory[start + j], value, len(head))
                at += length


@kernel
def attend_backward(
    queries: Array, memory: Array, places: Array, causal: int, head: tuple, weights: Array, out: Array,
    of_out: Array, of_queries: Array, of_memory: Array, tickets: Array,
) -> None:  # fmt: skip
    """Add to the gradients `of_queries` and `of_memory`, from `of_out`."""
    width, scale = out.shape[1], np.float32(len(head) ** -0.5)
    for _ in range(len(places)):
        n = take_ticket(tickets)
        if n >= len(places):
            break
        first, start, length, at = places[n, 0], places[n, 2], places[n, 3], places[n, 4]
        for column in range(0, width, len(head)):
            value = memory.shape[1] - width + column
            for row in range(first, first + places[n, 1]):
                seen = row - first + 1 if causal else length
                own, gradient = weights[at : at + seen], of_out[row]
                mean = dot(gradient, column, out[row], column, len(head))
                for j in range(len(own)):
                    other, of_other = memory[start + j], of_memory[start + j]
                    of_score = scale * own[j] * (dot(gradient, column, other, value, len(head)) - mean)
                    add_scaled(of_other, value, own[j], gradient, column, len(head))
                    add_scaled(of_other, value - width, of_score, queries[row], column, len(head))
                    add_scaled(of_queries[row], column, of_score, other, value - width, len(head))
                at += length
