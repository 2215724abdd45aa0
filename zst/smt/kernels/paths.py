"""The best paths through a lattice, by A* from its end, where a node's own score is an exact heuristic."""

import numpy as np

from zst.native.compiler import inlined, kernel
from zst.smt.kernels.hashing import mix, slot_of
from zst.smt.kernels.heap import keyed, pop, push, top_of
from zst.smt.phrase.lattice import BEFORE, ENTRY, RIVAL, SCORE, START, TURNED, Lattice, Options
from zst.smt.phrase.table import PASS_NUMBER

Array = np.ndarray
_ARC, _LATER = range(2)  # of a partial path, which is kept in the lattice's moves


@kernel
def best_paths(options: Options, lattice: Lattice, length: int, steps: Array, sizes: Array) -> int:
    """Write the arcs' ENTRY to TURNED for paths with different words. Returns how many steps that took.

    `sizes` gets each path's number of steps, and keeps its zeros where there are too few paths.
    """
    arcs, paths, seen = lattice.arcs, lattice.moves, lattice.seen
    made = waiting = written = found = 0
    seen[:] = 0
    for node in lattice.stacks[length]:
        if node > 0:
            made, waiting = _offer(lattice, node, -1, lattice.scores[node, SCORE], made, waiting, True)
    while waiting and found < len(sizes):
        path = top_of(lattice.heap)
        waiting = pop(lattice.heap, waiting)
        node = arcs[paths[path, _ARC], BEFORE]
        # A node is its own best arc, so the best way on is straight back. The rivals on it wait their turn.
        while node and made + len(seen) < len(paths):
            best = made
            made, waiting = _offer(
                lattice, node, path, lattice.move_scores[path, SCORE], made, waiting, False
            )
            path, node = best, arcs[node, BEFORE]
        if node:
            break
        count = key = 0
        while path >= 0:
            arc = arcs[paths[path, _ARC]]
            for field in range(ENTRY, TURNED + 1):
                steps[written + count, field - ENTRY] = arc[field]
            for place in range(
                options.starts[arc[ENTRY]], options.starts[arc[ENTRY]] + options.lengths[arc[ENTRY]]
            ):
                key = mix(key, -2 - arc[START] if arc[ENTRY] <= PASS_NUMBER else options.tokens[0, place])
            path, count = paths[path, _LATER], count + 1
        slot = slot_of(seen, key)
        if not seen[slot, 1]:
            seen[slot, 0], seen[slot, 1], sizes[found] = key, 1, count
            written, found = written + count, found + 1
    return written


@inlined
def _offer(
    lattice: Lattice, node: int, later: int, total: float, made: int, waiting: int, queue_best: bool
) -> tuple[int, int]:
    """A partial path for each arc into `node`, given the `total` of the best whole path through it."""
    arc = node
    while arc >= 0:
        own = total + lattice.scores[arc, SCORE] - lattice.scores[node, SCORE]
        lattice.moves[made, _ARC], lattice.moves[made, _LATER], lattice.move_scores[made, SCORE] = (
            arc,
            later,
            own,
        )
        if queue_best or arc != node:
            waiting = push(lattice.heap, waiting, keyed(own, made))
        arc, made = lattice.arcs[arc, RIVAL], made + 1
    return made, waiting
