"""The language of each text, with a calibrated confidence. No direction is known here."""

from collections.abc import Sequence

import numpy as np

from zst.detect import kernels as k
from zst.detect.detector import Detector
from zst.lines import Spans
from zst.native import Kernel
from zst.writing import Suffixes

_most_probable = Kernel("zst.detect.kernels.choice", "most_probable")
UNDETERMINED = "und"
# Naive Bayes is too sure, and more so on longer text. Scores are divided by scale * bytes ** power.
_SCALE, _POWER = 0.7, 0.3
_STEPS = 1000  # of a confidence, in output


class Identifier:
    def __init__(self, detector: Detector, among: Sequence[str] = (), top: int = 1) -> None:
        self._detector = detector
        labels: list[str | None] = [None] * len(detector.labels) if among else list(detector.labels)
        # A variety that is named takes its column from its standard language.
        known = {code: detector.require(code, "Take it out of --langs.") for code in among}
        for code, columns in sorted(known.items(), key=lambda item: -len(item[1])):
            for column in columns:
                labels[column] = (
                    code
                    if detector.labels[column] != detector.codes[column] == code
                    else detector.labels[column]
                )
        self.labels = [*dict.fromkeys(filter(None, labels)), UNDETERMINED]
        self._label_ids = np.array([self.labels.index(label) if label else -1 for label in labels])
        self._top = min(top, len(self.labels) - 1)
        self._suffixes = Suffixes([*self.labels, *(f"{n / _STEPS:.3f}" for n in range(_STEPS + 1))])

    def identify(self, texts: Spans) -> tuple[np.ndarray, np.ndarray]:
        """For each text, [top] places in `labels`, best first, and their probabilities."""
        best = np.empty((len(texts.starts), self._top), np.int64)
        probabilities = np.empty(best.shape)
        for stretch, found in self._detector.scores(texts):
            temperatures = _SCALE * (found.sizes + 1) ** _POWER
            sums = np.empty(len(self._label_ids))
            _most_probable(
                found.values, self._label_ids, temperatures, sums, best[stretch], probabilities[stretch]
            )
            silent = found.flags & k.LETTER == 0
            best[stretch][silent], probabilities[stretch][silent] = len(self.labels) - 1, 0
        return best, probabilities

    def annotate(self, lines: Spans, texts: Spans) -> memoryview:
        """Each line, then the language and the confidence of its text, `top` times."""
        best, probabilities = self.identify(texts)
        confidences = len(self.labels) + np.rint(probabilities * _STEPS).astype(np.int64)
        return self._suffixes.append(
            lines, np.stack([best, confidences], 2).reshape(len(best), 2 * self._top)
        )
