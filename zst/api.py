"""The commands as functions over lists of text. Bad input raises `ZstError`, with the command's message."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from zst import languages
from zst.errors import ZstError
from zst.languages import Direction
from zst.lines import Spans, split_blocks
from zst.rows import HYP, REF, SRC, Layout, Rows, parse_rows

_ROWS_AT_ONCE = 4096


def detect(
    texts: Iterable[str], langs: Iterable[str] = (), detector: str = "default"
) -> list[tuple[str, float]]:
    """Each text's language, and the confidence in it."""
    from zst.detect.detector import load_detector
    from zst.detect.identify import Identifier

    identifier = Identifier(load_detector(detector), list(map(languages.canonical, langs)))
    best, confidences = identifier.identify(Spans.of(_texts(texts)))
    return list(
        zip([identifier.labels[n] for n in best[:, 0].tolist()], confidences[:, 0].tolist(), strict=True)
    )


def score_otr(
    hypotheses: Iterable[str],
    src_lang: str,
    tgt_lang: str,
    sources: Iterable[str] | None = None,
    references: Iterable[str] | None = None,
    detector: str = "default",
) -> dict[str, Any]:
    """The direction's line of the report, by column."""
    from zst.scoring.output import Output
    from zst.scoring.report import Report
    from zst.scoring.tally import Scorer

    own = _texts(hypotheses)
    sides = [[""] * len(own) if side is None else side for side in (sources, references)]
    scorer, report = Scorer(detector), Report()
    for rows in _rows(src_lang, tgt_lang, *sides, own):
        given = (
            None if sources is None else rows.column(SRC),
            [] if references is None else [rows.column(REF)],
        )
        report.add(scorer.tally(Output(rows, rows.column(HYP), *given)))
    return report.lines()[0]._asdict()


def denoise(
    sources: Iterable[str], targets: Iterable[str], src_lang: str, tgt_lang: str, **rules: Any
) -> list[str | None]:
    """For each pair the reason to drop it, or None. `rules` are options, such as `dedupe=True`."""
    from zst.denoise.denoiser import Denoiser, Rules
    from zst.denoise.reasons import DROPPING

    denoiser, names = Denoiser(Rules(**rules)), [None, *map(str, DROPPING)]
    blocks = denoiser.settle(map(denoiser.check, _rows(src_lang, tgt_lang, sources, targets)))
    return [names[reason] for checked in blocks for reason in checked.reasons.tolist()]


def align(
    sources: Iterable[str], targets: Iterable[str], model: str = "agree"
) -> list[list[tuple[int, int]]]:
    """Each pair's links, as places of words from 0."""
    from zst.smt.align import aligner
    from zst.smt.align.rows import split_rows

    for _, _, bitext in split_rows(_rows("en", "en", sources, targets)).bitexts():  # it needs no language
        links, starts = aligner.align(bitext, model).symmetrized()
        pairs = list(zip(*links.T.tolist(), strict=True))
        return [pairs[start:end] for start, end in zip(starts.tolist(), starts[1:].tolist(), strict=False)]
    return []


class Model:
    """A model folder of any kind, loaded once. `decoding` are `translate`'s options, such as `beam=1`."""

    def __init__(
        self, folder: str | Path, mask: bool = False, vocab: str | Path | None = None, **decoding: Any
    ) -> None:
        from zst.model_folder import open_model
        from zst.parallel import cores
        from zst.translate.decoding import Decoding
        from zst.translate.translator import Translator
        from zst.vocab.vocabulary import read_vocabulary

        usual: dict[str, Any] = {"mask_rule": "frequency" if mask or vocab else None, "jobs": cores()}
        counts = read_vocabulary(Path(vocab)) if vocab else None
        self._translator = Translator(open_model(Path(folder)), Decoding(**usual | decoding), counts)

    def translate(self, texts: Iterable[str], src_lang: str, tgt_lang: str) -> list[str]:
        own, direction = (
            _texts(texts),
            Direction(languages.canonical(src_lang), languages.canonical(tgt_lang)),
        )
        return [found[0].text for found in self._translator.translate([direction] * len(own), own)]


def _texts(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        raise ZstError("expected a list of texts, and not one text. Put it in brackets.")
    return list(texts)


def _rows(src_lang: str, tgt_lang: str, *columns: Iterable[str]) -> Iterator[Rows]:
    """A tab or a line end in a text becomes a space."""
    sides: Sequence[list[str]] = list(map(_texts, columns))
    if len(set(map(len, sides))) > 1:
        raise ZstError(f"the lists have {' and '.join(str(len(side)) for side in sides)} texts. Align them.")
    codes = [[languages.canonical(code)] * _ROWS_AT_ONCE for code in (src_lang, tgt_lang)]

    def chunk(start: int) -> bytes:
        fields = (
            [t.replace("\t", " ").replace("\n", " ") for t in side[start : start + _ROWS_AT_ONCE]]
            for side in sides
        )
        return "\n".join([*map("\t".join, zip(*codes, *fields, strict=False)), ""]).encode()

    for block in split_blocks(map(chunk, range(0, len(sides[0]), _ROWS_AT_ONCE)), "<texts>"):
        yield parse_rows(block, Layout())
