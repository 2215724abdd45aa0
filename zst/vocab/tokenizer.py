"""SentencePiece BPE, rebuilt from its list of pieces."""

import re
import struct
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import sentencepiece

from zst.errors import ZstError

UNK, BOS, EOS = 0, 1, 2
SPECIALS = ("<unk>", "<s>", "</s>")
SPACE = "▁"
_TAG = re.compile(r"<2([A-Za-z0-9-]+)>")
_CACHE_BYTES = 100 << 20


def tag(language: str) -> str:
    return f"<2{language}>"


class Sentences(NamedTuple):
    """Sentence i is `ids[starts[i]:starts[i] + lengths[i]]`, without its end mark."""

    ids: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, sentences: Sequence[Sequence[int]]) -> "Sentences":
        lengths = np.array([len(sentence) for sentence in sentences], np.int64)
        ids = np.array([piece for sentence in sentences for piece in sentence], np.int32)
        return cls(ids, np.cumsum(lengths) - lengths, lengths)

    @classmethod
    def join(cls, parts: Sequence["Sentences"]) -> "Sentences":
        """A compact copy of the parts, one after another."""
        ids = [
            ids[np.repeat(starts + lengths - lengths.cumsum(), lengths) + np.arange(lengths.sum())]
            for ids, starts, lengths in parts
        ]
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(np.concatenate(ids).astype(np.int32), lengths.cumsum() - lengths, lengths)

    def take(self, which: np.ndarray) -> "Sentences":
        return Sentences(self.ids, self.starts[which], self.lengths[which])

    def lists(self) -> list[list[int]]:
        spans = zip(self.starts.tolist(), self.lengths.tolist(), strict=True)
        return [self.ids[start : start + length].tolist() for start, length in spans]


class Subwords(Protocol):
    """The tokenizer of a model trained here, or of an imported one."""

    pieces: list[str]
    subwords: np.ndarray  # which pieces are text, and not specials or tags
    end: int

    def encode(self, texts: Sequence[str]) -> list[list[int]]: ...

    def encode_sources(self, texts: Sequence[str]) -> tuple[list[list[int]], int]:
        """Ids that the model can take, and how many characters they could not spell."""

    def encode_lines(self, text: bytes) -> Sentences:
        """Encode lines that each end with LF, as the model would write them."""

    def decode(self, ids: Sequence[int]) -> str: ...


class Tokenizer:
    """Ids run: the three specials, the language tags, then the subwords in the order that BPE merges them."""

    def __init__(self, pieces: Sequence[str]) -> None:
        if tuple(pieces[: len(SPECIALS)]) != SPECIALS or not _TAG.fullmatch("".join(pieces[3:4])):
            raise ZstError(
                "the vocabulary is an imported model's. Build one with zst build-vocab, without -m."
            )
        self.pieces, self.end = list(pieces), EOS
        self.tags: dict[str, int] = {}
        for number, piece in enumerate(self.pieces[len(SPECIALS) :], len(SPECIALS)):
            if not (match := _TAG.fullmatch(piece)):
                break
            self.tags[match[1]] = number
        self.first_subword = len(SPECIALS) + len(self.tags)
        self.subwords = np.arange(len(pieces)) >= self.first_subword
        self._characters = {piece for piece in pieces if len(piece) == 1} | {" "}
        self.processor = sentencepiece.SentencePieceProcessor(model_proto=self._model_proto())
        self._words = _Words(self.processor)

    def encode_lines(self, text: bytes) -> Sentences:
        """BPE never crosses a space, so a word is encoded only once."""
        words = text.replace(b"\n", b" \n ").split(b" ")
        ids = np.frombuffer(b"".join(map(self._words.__getitem__, words)), np.int32)
        ends = np.flatnonzero(ids == EOS)
        lengths = np.diff(ends, prepend=-1) - 1
        return Sentences(ids, ends - lengths, lengths)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        return self.encode_lines("\n".join([*texts, ""]).encode()).lists()

    def encode_sources(self, texts: Sequence[str]) -> tuple[list[list[int]], int]:
        """A character that training never saw is composed, or put in its plain form, or else left out."""
        encoded, unknown = self.encode(texts), 0
        for number, ids in enumerate(encoded):
            if UNK in ids:
                text = unicodedata.normalize("NFC", texts[number]).replace(SPACE, " ")
                known = [c if c in self._characters else self._plain(c) for c in text]
                encoded[number], unknown = self.encode(["".join(known)])[0], unknown + known.count("")
        return encoded, unknown

    def _plain(self, character: str) -> str:
        plain = " " if character.isspace() else unicodedata.normalize("NFKC", character)
        return plain if self._characters.issuperset(plain) else ""

    def decode(self, ids: Sequence[int]) -> str:
        text = "".join([self.pieces[piece] for piece in ids if piece >= self.first_subword])
        return " ".join(filter(None, text.split(SPACE)))

    def _model_proto(self) -> bytes:
        """The wire form of SentencePiece's ModelProto. Tags are control pieces, which no text can match."""
        fields = []
        for number, piece in enumerate(self.pieces):
            kind = 2 if number == UNK else 3 if number < self.first_subword else 1  # unknown, control, normal
            score = b"\x15" + struct.pack("<f", -number)
            fields.append(_field(1, _field(1, piece.encode()) + score + bytes((0x18, kind))))
        trainer = _field(2, b"\x18\x02")  # model_type: BPE
        normalizer = _field(3, _field(1, b"identity"))
        return b"".join([*fields, trainer, normalizer])


class _Words(dict[bytes, bytes]):
    """Each word's ids, as packed int32."""

    def __init__(self, processor: sentencepiece.SentencePieceProcessor) -> None:
        self._encode = processor.encode
        self._bytes = 0

    def __missing__(self, word: bytes) -> bytes:
        ids = [EOS] if word == b"\n" else self._encode(word)
        packed = struct.pack(f"{len(ids)}i", *ids)
        self._bytes += len(word) + len(packed) + 120  # with Python's own overhead
        if self._bytes > _CACHE_BYTES:
            self.clear()
            self._bytes = 0
        self[word] = packed
        return packed


def _field(number: int, payload: bytes) -> bytes:
    size, varint = len(payload), b""
    while size > 127:
        size, varint = size >> 7, varint + bytes((size & 127 | 128,))
    return bytes((number << 3 | 2,)) + varint + bytes((size,)) + payload
