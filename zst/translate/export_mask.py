"""One language's mask in the forms that other decoders take."""

import json
from collections.abc import Sequence

import numpy as np

from zst import languages
from zst.model_folder import IMPORTED, ModelFolder
from zst.vocab.masks import Masks
from zst.vocab.vocabulary import Vocabulary


def export_mask(
    model: ModelFolder, language: str, form: str, rule: str = "frequency", counts: Vocabulary | None = None
) -> bytes:
    """`form` is vmap, ids or suppress-tokens."""
    masks = Masks(model, rule, counts)
    pieces = masks.tokenizer.pieces
    targets = model.configuration["targets"] if model.kind == IMPORTED else dict.fromkeys(model.languages, {})
    target = languages.choose(language, targets, "the model")
    if form == "vmap":
        return vocabulary_map(exported_names(model, pieces), masks[target])
    if form == "ids":
        return "".join(f"{number}\n" for number in masks[target]).encode()
    # transformers would also suppress a tag that it is told to force.
    kept = [*masks[target], *targets[target].get("prefix", [])]
    suppressed = np.setdiff1d(np.arange(model.configuration.get("outputs", len(pieces))), kept)
    return json.dumps(suppressed.tolist()).encode() + b"\n"


def exported_names(model: ModelFolder, pieces: Sequence[str]) -> Sequence[str]:
    """What CTranslate2 calls each piece. A model trained here uses ids, as its pieces may be any text."""
    return pieces if model.kind == IMPORTED else list(map(str, range(len(pieces))))


def vocabulary_map(names: Sequence[str], ids: np.ndarray) -> bytes:
    """One line with an empty key, which holds for every source."""
    return f"\t{' '.join([names[number] for number in ids.tolist()])}\n".encode()
