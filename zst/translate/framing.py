"""How a model is told the direction: by tags round the source, by a prompt, or by its first output."""

from collections.abc import Sequence
from typing import NamedTuple

from zst.languages import Direction
from zst.model_folder import IMPORTED, ModelFolder
from zst.vocab.tokenizer import EOS, Subwords, tag


class Frame(NamedTuple):
    before: Sequence[int]  # the source
    after: Sequence[int]
    prefix: Sequence[int]  # of the translation


def frame_of(model: ModelFolder, tokenizer: Subwords, direction: Direction) -> Frame:
    configuration = model.configuration
    if model.kind != IMPORTED:
        src, tgt = (tokenizer.pieces.index(tag(language)) for language in direction)
        in_encoder = configuration["architecture"]["tags"] == "t-enc"
        return Frame([tgt], [EOS], []) if in_encoder else Frame([src], [EOS], [tgt])
    source = configuration["sources"].get(direction.src) or configuration["sources"]["*"]
    target = configuration["targets"][direction.tgt]
    prompt = configuration["prompt"].replace("{src}", source["name"]).replace("{tgt}", target["name"])
    before = [*target["before"], *source["before"], *tokenizer.encode([prompt])[0]]
    return Frame(before, source["after"], target["prefix"])
