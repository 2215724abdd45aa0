"""The tokenizer of an imported model, without transformers."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
import sentencepiece

from zst.errors import ZstError
from zst.model_folder import ModelFolder
from zst.vocab.tokenizer import SPACE, Sentences

TOKENIZER_JSON, SOURCE_SPM, TARGET_SPM = "tokenizer.json", "source.spm", "target.spm"


class _Segmenter(Protocol):
    def split(self, texts: list[str]) -> Iterator[list[str]]:
        """Each text's pieces. Text that no piece spells comes as it is."""

    def join(self, pieces: list[str]) -> str: ...


class _SentencePiece:
    def __init__(self, path: Path) -> None:
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=path.read_bytes())

    def split(self, texts: list[str]) -> Iterator[list[str]]:
        return iter(self._processor.encode(texts, out_type=str))

    def join(self, pieces: list[str]) -> str:
        return "".join(pieces).replace(SPACE, " ")


class _Tokenizers:
    def __init__(self, path: Path, unknown: int) -> None:
        import tokenizers

        self._tokenizer, self._unknown = tokenizers.Tokenizer.from_buffer(path.read_bytes()), unknown
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True

    def split(self, texts: list[str]) -> Iterator[list[str]]:
        encodings = self._tokenizer.encode_batch(texts, add_special_tokens=False)
        for text, encoding in zip(texts, encodings, strict=True):
            pieces = encoding.tokens
            if self._unknown in encoding.ids:
                for place, (number, (start, end)) in enumerate(
                    zip(encoding.ids, encoding.offsets, strict=True)
                ):
                    if number == self._unknown:
                        pieces[place] = text[start:end]
            yield pieces

    def join(self, pieces: list[str]) -> str:
        return self._tokenizer.decoder.decode(pieces)


class ImportedTokenizer:
    def __init__(self, model: ModelFolder, pieces: Sequence[str]) -> None:
        configuration = model.configuration
        self.pieces, self.end, self._unknown = list(pieces), configuration["end"], configuration["unknown"]
        self.subwords = np.ones(len(pieces), bool)
        self.subwords[configuration["controls"]] = False
        self._ids = {pieces[number]: number for number in np.flatnonzero(self.subwords).tolist()}
        self._controls = {pieces[number] for number in configuration["controls"]}
        self._source: _Segmenter
        self._target: _Segmenter
        try:
            if SOURCE_SPM in (files := configuration["tokenizer"]):
                self._source, self._target = (_SentencePiece(model.path / files[n]) for n in (0, -1))
            else:
                self._source = self._target = _Tokenizers(model.path / TOKENIZER_JSON, self._unknown)
        except (RuntimeError, ValueError) as error:
            raise ZstError(f"{model.path} has a damaged tokenizer ({error}). Import it again.") from None

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        return self.encode_sources(texts)[0]

    def encode_sources(self, texts: Sequence[str]) -> tuple[list[list[int]], int]:
        return self._encode(self._source, [text.strip() for text in texts])

    def encode_lines(self, text: bytes) -> Sentences:
        return Sentences.of(self._encode(self._target, text.decode().split("\n")[:-1])[0])

    def decode(self, ids: Sequence[int]) -> str:
        text = self._target.join([self.pieces[piece] for piece in ids if self.subwords[piece]])
        return " ".join(filter(None, text.replace("\t", " ").replace("\n", " ").split(" ")))

    def _encode(self, segmenter: _Segmenter, texts: list[str]) -> tuple[list[list[int]], int]:
        encoded, unknown = [], 0
        for pieces in segmenter.split(texts):
            if not self._controls.isdisjoint(pieces):  # a tag's spelling is text, so it is spelt out
                pieces = [part for p in pieces for part in (p if p in self._controls else [p])]
            ids = [self._ids.get(piece, self._unknown) for piece in pieces]
            if self._unknown in ids:
                unknown += sum(len(piece) for piece in pieces if piece not in self._ids)
            encoded.append(ids)
        return encoded, unknown
