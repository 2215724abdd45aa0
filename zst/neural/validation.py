"""Validation: the loss on trained directions, and BLEU and the off-target rate on unseen ones."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from zst import languages
from zst.corpus import Corpus
from zst.errors import ZstError
from zst.languages import Direction
from zst.neural.batches import cut_buckets, make_batch, target_pieces
from zst.neural.encoded import EncodedCorpus
from zst.neural.examples import Examples, Way, gather
from zst.neural.loss import Objective
from zst.neural.machine import Machine
from zst.neural.search import search
from zst.neural.settings import MAX_PIECES
from zst.neural.transformer import Transformer
from zst.vocab.tokenizer import EOS, Tokenizer

log = logging.getLogger(__name__)

_ZERO_SHOT_ROWS = 600  # in all; they have to be translated at every validation


@dataclass(frozen=True)
class Validation:
    tokenizer: Tokenizer
    trained: Examples
    zero_shot: Examples

    @property
    def tokens(self) -> int:
        return target_pieces(self.trained, [np.arange(self.trained.size)])

    @torch.no_grad()
    def loss(self, model: Transformer, machine: Machine) -> float:
        """Cross-entropy a target piece, in nats, without smoothing."""
        objective, total = Objective(model, 0.0), torch.zeros((), device=machine.device)
        size = 8192 if machine.device.type == "cuda" else 768
        for bucket in cut_buckets(self.trained, min(-(-self.tokens // size), self.trained.size))[
            machine.rank :: machine.processes
        ]:
            batch = make_batch(self.trained, [bucket], model.shape.tags, machine.device)
            total += objective(batch, torch.ones_like(total))
        return sum(machine.gather(total.item())) / self.tokens

    def zero_shot_scores(self, model: Transformer) -> tuple[float | None, float | None]:
        """Mean BLEU and off-target rate, by greedy search without a mask, which would hide a collapse."""
        if not self.zero_shot.size:
            return None, None
        from zst.scoring.means import mean_bleu_and_otr

        sources, targets, tags = self.zero_shot
        subwords = np.r_[EOS, self.tokenizer.first_subword : len(self.tokenizer.pieces)]
        found = [hypotheses[0].pieces for hypotheses in search(model, sources, tags, subwords)]
        names = {number: language for language, number in self.tokenizer.tags.items()}
        texts = (map(self.tokenizer.decode, side) for side in (targets.lists(), found))
        return mean_bleu_and_otr(
            [
                (Direction(names[src], names[tgt]), ref, hyp)
                for (src, tgt), ref, hyp in zip(tags.tolist(), *texts, strict=True)
            ]
        )


def held_out_validation(corpus: EncodedCorpus, ways: Sequence[Way], tokenizer: Tokenizer) -> Validation:
    rows = [corpus.held_rows(way.group) for way in ways]
    if not any(map(len, rows)):
        log.warning("too few rows to hold any out, so the training rows also serve for validation")
        rows = [way.group.first + np.arange(way.size) for way in ways]
    examples = gather(corpus, tokenizer.tags, ways, rows)
    return Validation(tokenizer, examples, examples.take(np.arange(0)))


def given_validation(
    valid: Corpus, trained: Collection[Direction], one_way: bool, tokenizer: Tokenizer
) -> Validation:
    known = sorted({language for direction in trained for language in direction})
    tags = {
        code: tokenizer.tags[languages.choose(code, known, "the training corpus")] for code in valid.languages
    }
    tag_ids = np.array([[tags[language] for language in direction] for direction in valid.sizes])
    parts = [
        Examples(
            tokenizer.encode_lines(src.text), tokenizer.encode_lines(tgt.text), tag_ids[src.language_ids]
        )
        for src, tgt in valid.pairs()
    ]
    examples = Examples.join(parts if one_way else parts + [part.reversed() for part in parts])
    lengths = np.stack([examples.sources.lengths, examples.targets.lengths])
    examples = examples.take(np.flatnonzero(((lengths > 0) & (lengths <= MAX_PIECES)).all(0)))
    # `pair --all` gives each pair both ways already.
    keys = zip(
        *(
            map(tuple, part)
            for part in (examples.tags.tolist(), examples.sources.lists(), examples.targets.lists())
        ),
        strict=True,
    )
    examples = examples.take(np.array(list({key: n for n, key in enumerate(keys)}.values()), np.int64))
    trained_tags = {tuple(tokenizer.tags[language] for language in direction) for direction in trained}
    seen = np.array([tuple(pair) in trained_tags for pair in examples.tags.tolist()], bool)
    if not seen.any():
        raise ZstError("--valid has no usable row in a trained direction. Add some, or drop --valid.")
    unseen = np.random.default_rng(0).permutation(np.flatnonzero(~seen))[:_ZERO_SHOT_ROWS]
    return Validation(tokenizer, examples.take(np.flatnonzero(seen)), examples.take(unseen))
