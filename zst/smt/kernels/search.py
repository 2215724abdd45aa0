"""Beam search over phrases. A stack holds the hypotheses that have translated equally many source words."""

import numpy as np

from zst.native.compiler import inlined, kernel
from zst.smt.kernels.hashing import mix, slot_of
from zst.smt.kernels.heap import heapify, keyed, pop, sink, top_of
from zst.smt.kernels.ngrams import advance
from zst.smt.kernels.paths import best_paths
from zst.smt.lm import ngrams
from zst.smt.lm.automaton import Automaton
from zst.smt.phrase.lattice import (
    BEFORE,
    END,
    ENTRY,
    FUTURE,
    GAP,
    MASK,
    RIVAL,
    SCORE,
    START,
    STATES,
    TURNED,
    Lattice,
    Options,
)  # fmt: skip
from zst.smt.phrase.table import LEFT, LONGEST, MONOTONE, RIGHT, SWAP, TURNS

Array = np.ndarray


@kernel
def search(
    options: Options, model: Automaton, starts: Array, lattice: Lattice, steps: Array, sizes: Array
) -> None:
    """The best distinct translations of each sentence, as `best_paths` gives them, one after another."""
    written = 0
    for n in range(len(sizes)):
        spans, length = options.spans[starts[n] :], starts[n + 1] - starts[n]
        _estimate_futures(options, spans, length, lattice.futures)
        lattice.arcs[0, :], lattice.arcs[0, BEFORE], lattice.arcs[0, RIVAL] = 0, -1, -1
        for stream in range(len(model.roots)):
            lattice.arcs[0, STATES + stream] = options.opening_states[stream]
        lattice.scores[0, SCORE], lattice.scores[0, FUTURE] = 0, lattice.futures[0, length]
        lattice.stacks[0, 0], lattice.stacks[0, 1], arcs = 0, -1, 1
        for done in range(1, length + 1):
            moves = _list_moves(options, spans, length, done, lattice)
            arcs = _fill_stack(options, model, spans, length, done, moves, arcs, lattice)
        written += best_paths(options, lattice, length, steps[written:], sizes[n])


@kernel
def _estimate_futures(options: Options, spans: Array, length: int, futures: Array) -> None:
    for end in range(length + 1):
        futures[end, end] = 0
        for start in range(end - 1, -1, -1):
            best = np.float32(-np.inf)
            for size in range(min(LONGEST, end - start)):
                if spans[start, size, 0] < spans[start, size, 1]:
                    best = max(
                        best, options.estimates[spans[start, size, 0]] + futures[start + size + 1, end]
                    )
            futures[start, end] = best


@kernel
def _list_moves(options: Options, spans: Array, length: int, done: int, lattice: Lattice) -> int:
    """Every way into the stack `done`, each with its best entry, as a heap. No jump, nor the jump back to
    the first gap that it would call for, may pass the limit."""
    count, limit, futures = 0, options.distortion_limit, lattice.futures
    for size in range(1, min(LONGEST, done) + 1):
        for node in lattice.stacks[done - size]:
            if node < 0:
                break
            arc = lattice.arcs[node]
            gap, mask, opening = arc[GAP], np.int64(arc[MASK]), arc[GAP]
            for start in range(gap, min(max(gap + limit - size, gap), length - size) + 1):
                if mask >> (start - gap) & 1:
                    opening = start + 1  # of the untranslated stretch that holds `start`
                entry = spans[start, size - 1, 0]
                if mask >> (start - gap) & ((1 << size) - 1) or entry == spans[start, size - 1, 1]:
                    continue
                end = close = start + size
                while mask >> (close - gap) and not mask >> (close - gap) & 1:
                    close += 1
                close = close if mask >> (close - gap) else length
                turn = (
                    MONOTONE
                    if start == arc[END]
                    else RIGHT
                    if start > arc[END]
                    else SWAP
                    if end == arc[START]
                    else LEFT
                )
                score = lattice.scores[node, SCORE] + options.distortion_weight * abs(start - arc[END])
                score += options.turns[arc[ENTRY], TURNS + turn] if node else 0
                future = (
                    lattice.scores[node, FUTURE]
                    - futures[opening, close]
                    + futures[opening, start]
                    + futures[end, close]
                )
                if start > gap:  # the jump back is certain, so it is paid for at once
                    future += options.distortion_weight * (end - gap)
                if arc[END] > gap:
                    future -= options.distortion_weight * (arc[END] - gap)
                move = lattice.moves[count]
                move[BEFORE], move[ENTRY], move[START], move[END], move[TURNED] = (
                    node,
                    entry,
                    start,
                    end,
                    turn,
                )
                lattice.move_scores[count, SCORE], lattice.move_scores[count, FUTURE] = score, future
                lattice.heap[count] = keyed(
                    score + future + options.estimates[entry] + options.turns[entry, turn], count
                )
                count += 1
    heapify(lattice.heap, count)
    return count


@kernel
def _fill_stack(
    options: Options,
    model: Automaton,
    spans: Array,
    length: int,
    done: int,
    moves: int,
    first: int,
    lattice: Lattice,
) -> int:
    """Make arcs, from number `first`, of the most promising moves. Returns the number after the last."""
    heap, seen, arcs, scores, new = lattice.heap, lattice.seen, lattice.arcs, lattice.scores, first
    seen[:] = 0
    while moves and new < first + len(seen) // 2:
        number = top_of(heap)
        move, (score, future) = (
            lattice.moves[number],
            (lattice.move_scores[number, 0], lattice.move_scores[number, 1]),
        )
        scores[new, SCORE] = score + _extend(
            options, model, move, done == length, arcs[move[BEFORE]], arcs[new]
        )
        scores[new, FUTURE] = future
        key = mix(mix(arcs[new, GAP], arcs[new, MASK]), move[END])
        for stream in range(len(model.roots)):
            key = mix(key, arcs[new, STATES + stream])
        slot = slot_of(seen, key)
        node = seen[slot, 1]
        if node and scores[node, SCORE] >= scores[new, SCORE]:
            arcs[new, RIVAL], arcs[node, RIVAL] = arcs[node, RIVAL], new
        else:
            arcs[new, RIVAL], seen[slot, 0], seen[slot, 1] = node if node else -1, key, new
        new += 1
        move[ENTRY] += 1
        if move[ENTRY] < spans[move[START], move[END] - move[START] - 1, 1]:
            promise = options.estimates[move[ENTRY]] + options.turns[move[ENTRY], move[TURNED]]
            sink(heap, moves, 0, keyed(score + future + promise, number))
        else:
            moves = pop(heap, moves)
    size, stack = 0, lattice.stacks[done]
    for slot in range(len(seen)):
        if seen[slot, 1]:
            heap[size] = keyed(scores[seen[slot, 1], SCORE] + scores[seen[slot, 1], FUTURE], seen[slot, 1])
            size += 1
    heapify(heap, size)
    stack[:] = -1
    for place in range(min(size, len(stack) - 1)):
        stack[place], size = top_of(heap), pop(heap, size)
    return new


@inlined
def _extend(options: Options, model: Automaton, move: Array, last: bool, before: Array, arc: Array) -> float:
    """Write the arc of a move, and return what its entry adds to the score."""
    for field in range(TURNED + 1):
        arc[field] = move[field]
    gap, entry = before[GAP], move[ENTRY]
    mask = before[MASK] | ((1 << move[END] - move[START]) - 1) << move[START] - gap
    while mask & 1:
        mask, gap = mask >> 1, gap + 1
    arc[GAP], arc[MASK] = gap, mask
    total = options.scores[entry] + options.turns[entry, move[TURNED]]
    for stream in range(len(model.roots)):
        state = before[STATES + stream]
        for place in range(options.starts[entry], options.starts[entry] + options.lengths[entry]):
            log, state = advance(model, state, options.tokens[stream, place])
            total += options.language_weights[stream] * log
        if last:
            total += options.language_weights[stream] * advance(model, state, ngrams.END)[0]
        arc[STATES + stream] = state
    return total
