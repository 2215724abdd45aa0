"""Batched beam search with a key-value cache. It makes the choices that CTranslate2 makes."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import numpy as np
import torch
from torch import Tensor

from zst.neural.batches import frame_sources, to_device
from zst.neural.hypotheses import GREEDY, Hypothesis, Strategy, length_classes
from zst.neural.transformer import Transformer
from zst.vocab.tokenizer import EOS, Sentences

_WORTH_SHARING = 1 << 14  # numbers in a step's states; on fewer, threads mostly wait for one another


@torch.no_grad()
def search(
    model: Transformer,
    sources: Sentences,
    tag_ids: np.ndarray,
    allowed: np.ndarray,
    strategy: Strategy = GREEDY,
) -> list[list[Hypothesis]]:
    """Each source's finished hypotheses, best first. The softmax is over the `allowed` ids alone."""
    assert allowed[0] == EOS
    device = model.positions.device
    ids = to_device(allowed, device)
    output = model.embedding.weight[ids]
    found: list[list[Hypothesis]] = [[] for _ in tag_ids]
    most = (1 << 16 if device.type == "cuda" else 1 << 12) // strategy.beam
    for batch, limit in length_classes(sources.lengths, most, strategy.length_class):
        framed = frame_sources(sources.take(batch), tag_ids[batch], model.shape.tags)
        source, first = (to_device(array, device) for array in framed)
        with (
            _one_thread() if len(batch) * strategy.beam * output.shape[1] < _WORTH_SHARING else nullcontext()
        ):
            results = _beam_search(model, source, first, ids, output, strategy, limit)
        for place, hypotheses in zip(batch.tolist(), results, strict=True):
            found[place] = sorted(hypotheses, key=lambda hypothesis: -hypothesis.score)
    return found


@contextmanager
def _one_thread() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _beam_search(
    model: Transformer,
    source: Tensor,
    last: Tensor,
    ids: Tensor,
    output: Tensor,
    strategy: Strategy,
    limit: int,
) -> list[list[Hypothesis]]:
    beam = max(min(strategy.beam, len(ids) // 2), 1)
    finished: list[list[Hypothesis]] = [[] for _ in source]
    open_sentences = list(range(len(source)))
    state = model.start(source)
    scores = output.new_zeros(len(source), 1)  # [sentences, hypotheses]
    prefixes = source.new_zeros(len(source), 0)  # [sentences * hypotheses, step]
    for step in range(limit):
        logits = (model.step(last, state) @ output.T).float()
        if step == 0:
            logits[:, 0] = -torch.inf  # a translation is never empty
        if 0 < strategy.no_repeat <= step:
            runs = prefixes.unfold(1, strategy.no_repeat, 1)  # [hypothesis, start, piece]
            again = (runs[:, :, :-1] == runs[:, -1:, 1:]).all(2)
            logits[again.nonzero()[:, 0], torch.searchsorted(ids, runs[:, :, -1][again])] = -torch.inf
        sentences, width = scores.shape
        totals = logits.log_softmax(1).add_(scores.view(-1, 1)).view(sentences, -1)
        # Twice the beam, so that a full beam goes on even if every hypothesis could also end here.
        best, places = totals.topk(2 * beam) if beam > 1 else totals.max(1, keepdim=True)
        parents = places // len(ids) + width * torch.arange(sentences, device=places.device)[:, None]
        pieces = ids[places % len(ids)]
        ends = pieces == EOS
        ending = ends[:, :beam] | (step == limit - 1)
        rows = ending.nonzero()[:, 0].tolist()
        if rows:
            chosen = (part[:, :beam][ending] for part in (parents, pieces, best))
            parent, piece, total = chosen
            texts = torch.cat([prefixes[parent], piece[:, None]], 1).tolist()
            for row, text, score in zip(rows, texts, total.tolist(), strict=True):
                hypothesis = Hypothesis(
                    text[:-1] if text[-1] == EOS else text, score / (step + 1) ** strategy.length_penalty
                )
                finished[open_sentences[row]].append(hypothesis)
        going = ends.to(torch.int8).argsort(dim=1, stable=True)[:, :beam]
        scores, parents, pieces = (part.gather(1, going) for part in (best, parents, pieces))
        rows = [row for row, sentence in enumerate(open_sentences) if len(finished[sentence]) < beam]
        if not rows:
            break
        kept = None
        if len(rows) < sentences:
            open_sentences, kept = [open_sentences[row] for row in rows], source.new_tensor(rows)
            scores, parents, pieces = scores[kept], parents[kept], pieces[kept]
        last = pieces.flatten()
        if beam > 1 or kept is not None:
            state.keep(kept, parents.flatten())
        prefixes = torch.cat([prefixes[parents.flatten()], last[:, None]], 1)
    return finished
