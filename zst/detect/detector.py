"""A detector: the scores of texts, and which of its columns a language code means."""

import threading
from collections.abc import Iterator
from functools import cache

import numpy as np

from zst import languages
from zst.detect import kernels as k
from zst.detect.characters import characters
from zst.detect.kernels import Scores
from zst.detect.markup import tidied
from zst.detect.tables import MODELS, load_tables
from zst.errors import ZstError
from zst.lines import Spans
from zst.native import Kernel

_score = Kernel("zst.detect.kernels.scan", "score")
_TEXTS_AT_ONCE = 4096  # their scores stay in cache
_LOADING = threading.Lock()

# The models' labels where they are not the codes that `languages` gives.
_CODES = {
    "tl": "fil",
    "nb": "no",
    "kik": "ki",
    "gug": "gn",
    "fuv": "ff",
    "uzs": "uz",
    "bcl": "bik",
    "gom": "kok",
}
# A short line cannot tell these from the standard language, so they count as it unless they are asked for.
_STANDARD = {"yue": "zh", "wuu": "zh", "arz": "ar", "ary": "ar", "hbo": "he"}
# py3langid holds its languages about equally likely. Most real text is in these.
_WIDELY_WRITTEN = (
    "ar bg bn bs ca cs da de el en es et fa fi fr he hi hr hu id it ja ko lt lv mr ms nl no pl pt "
    "ro ru sk sl sr sv sw th tl tr uk ur vi zh"
)
_WIDELY_WRITTEN_BIAS = 3.0


class Detector:
    """`labels[n]` is what column n is called in output, and `codes[n]` the language that it stands for."""

    def __init__(self, name: str) -> None:
        self.name, self.signature = name, "{}-{}".format(*MODELS[name])
        self.exact = name == "langid"  # the library's labels, with no prior and no special cases
        tables, own = load_tables(name)
        self.codes = [_CODES.get(label, label) for label in own]
        self.labels = [_STANDARD.get(label, label) for label in own]
        self._columns: dict[str, list[int]] = {}
        for column, code in enumerate(self.codes):
            for name in {code, _STANDARD.get(code, code)}:
                self._columns.setdefault(name, []).append(column)
        if not self.exact:
            tables.bias[: len(own)] -= _WIDELY_WRITTEN_BIAS * ~np.isin(own, _WIDELY_WRITTEN.split())
        self._tables, self._characters = tables, characters()
        self.width = tables.costs.shape[1]

    def columns(self, language: str) -> list[int]:
        """The columns that count as a canonical code's language: none, if the detector does not know it."""
        return self._columns.get(languages.base(language), [])

    def require(self, language: str, remedy: str) -> list[int]:
        if not (columns := self.columns(language)):
            raise ZstError(f"the {self.name} detector does not know the language {language}. {remedy}")
        return columns

    def scores(self, texts: Spans, inside: bool = False) -> Iterator[tuple[slice, Scores]]:
        """The scores of a stretch of the texts at a time. `inside`: no text opens a sentence."""
        opening = k.NAME if inside else k.FIRST_NAME
        for start in range(0, len(texts.starts), _TEXTS_AT_ONCE):
            stretch = slice(start, start + _TEXTS_AT_ONCE)
            some = texts.take(stretch)
            found = self._scan(some, opening)
            untidy = np.flatnonzero(found.flags & k.UNTIDY)
            if len(untidy):
                raw = some.take(untidy).raw()
                changed = {
                    n: new for n, old in zip(untidy.tolist(), raw, strict=True) if (new := tidied(old)) != old
                }
                for whole, part in zip(
                    found, self._scan(Spans.of_bytes(changed.values()), opening), strict=True
                ):
                    whole[list(changed)] = part
            yield stretch, found

    def _scan(self, texts: Spans, opening: int) -> Scores:
        count = len(texts.starts)
        size = k.BATCH_BYTES + int((texts.ends - texts.starts).max(initial=0)) + 4 * k.LANES
        scratch = k.Scratch(
            text=np.zeros(size, np.uint8),
            weights=np.empty(size, np.uint8),
            features=np.empty(size, np.uint32),
            ends=np.empty(count, np.int64),
            counts=np.zeros(k.FEATURES, np.uint8),
            factors=np.empty(size, np.uint16),
            totals=np.empty(self.width),
        )
        found = Scores(
            np.empty((count, self.width), np.float32), np.empty(count, np.int32), np.empty(count, np.float32)
        )
        _score(texts, self._tables, self._characters, opening, scratch, found)
        return found


def load_detector(name: str = "default") -> Detector:
    with _LOADING:
        return _detector(name)


_detector = cache(Detector)
