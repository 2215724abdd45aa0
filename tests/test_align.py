"""Alignment against brute force and against NLTK."""

import itertools
import math

import numpy as np
import pytest
from nltk.translate import AlignedSent, IBMModel1, IBMModel2
from shell import refusal, tsv, zst

from zst.smt.align.aligner import Aligned, align
from zst.smt.align.bitext import Bitext
from zst.smt.align.lexical import LexicalModel, matrix_layout
from zst.smt.align.parameters import HMM, IBM1, IBM2

# No word comes twice in a sentence, since NLTK then counts it too little.
PAIRS = [
    ("das haus", "the house"),
    ("das buch", "the book"),
    ("ein buch", "a book"),
    ("klein ist das haus", "the house is small"),
    ("das buch ist ja klein", "the book is small"),
    ("hausbuch", "house book"),
    ("ein haus ist", "a house is"),
]
SOURCES, TARGETS = ([text.split() for text in side] for side in zip(*PAIRS, strict=True))
BITEXT = Bitext.of(SOURCES, TARGETS)
ROWS = tsv(*(("de", "en", *pair) for pair in PAIRS))


def t(lexicon, source, target):
    """t(target | source), where None is NULL."""
    word = BITEXT.words[1].index(target)
    if source is None:
        return lexicon[BITEXT.grid.nulls + word]
    return lexicon[BITEXT.pairs.find(np.array([BITEXT.words[0].index(source) << 32 | word]))[0]]


def alignments(n):
    return itertools.product(range(len(SOURCES[n]) + 1), repeat=len(TARGETS[n]))


def lexical_part(lexicon, n, places):
    return math.prod(
        t(lexicon, [None, *SOURCES[n]][i], word) for i, word in zip(places, TARGETS[n], strict=True)
    )


def test_models_1_and_2_learn_nltks_tables():
    ours, corpus = LexicalModel(BITEXT), [AlignedSent(b, a) for a, b in zip(SOURCES, TARGETS, strict=True)]
    # NLTK's Model 2 first runs Model 1 for twice its own iterations.
    for kind, iterations, theirs in ((IBM1, 6, IBMModel1(corpus, 6)), (IBM2, 3, IBMModel2(corpus, 3))):
        ours.train(kind, iterations)
        for source, target in zip(SOURCES, TARGETS, strict=True):
            for given, word in itertools.product([None, *source], target):
                expected = theirs.translation_table[word][given]
                assert t(ours.lexicon[:, 0], given, word) == pytest.approx(expected, abs=1e-5)
    assert ours.positions.table[0, ours.positions.starts[0, 3] + 4] == pytest.approx(
        theirs.alignment_table[4][1][4][4], abs=1e-5
    )


@pytest.mark.parametrize("kind", [IBM1, IBM2, HMM])
def test_likelihoods_and_counts_are_sums_over_every_alignment(kind):
    model = LexicalModel(BITEXT)
    model.train(kind, 2)
    model.expect()
    table, null = model.positions.table[0].astype(float), model.positions.null

    def positions(n, places):
        width = len(SOURCES[n]) + 1
        if kind == IBM1:
            return width ** -len(places)
        if kind == IBM2:
            return math.prod(
                table[model.positions.starts[0, n] + j * width + i] for j, i in enumerate(places)
            )
        total, at = 1.0, 0
        for i in places:
            jumps = table[len(table) // 2 - at :]
            total, at = total * ((1 - null) * jumps[i] / jumps[1:width].sum() if i else null), i or at
        jumps = table[len(table) // 2 - at :]
        return total * jumps[width] / jumps[1 : width + 1].sum()

    likelihood = das_the = 0
    for n in range(len(PAIRS)):
        each = {a: lexical_part(model.lexicon[:, 0], n, a) * positions(n, a) for a in alignments(n)}
        likelihood += math.log(sum(each.values()))
        if "das" in SOURCES[n]:
            das_the += sum(p for a, p in each.items() if a[0] == SOURCES[n].index("das") + 1) / sum(
                each.values()
            )
    assert model.likelihoods[0] == pytest.approx(likelihood, rel=1e-4)
    assert t(model.counts[:, 0], "das", "the") == pytest.approx(das_the, rel=1e-4)


def distortions(name, table, n, cepts):
    length, width = len(TARGETS[n]), len(SOURCES[n]) + 1
    if name == "ibm3":
        matrix = table[matrix_layout(BITEXT, 0)[0][n] :]
        return math.prod(
            math.factorial(len(cept)) * math.prod(matrix[j * width + i] for j in cept)
            for i, cept in enumerate(cepts, 1)
        )
    total, centre, vacant = 1.0, -1, list(range(length))
    for cept in filter(None, cepts):
        for k, j in enumerate(cept):
            jumps, origin = np.split(table, 2)[k > 0], cept[k - 1] if k else centre
            if name == "ibm4":
                total *= jumps[len(jumps) // 2 + j - origin]
                continue
            behind = sum(place <= origin for place in vacant)
            open_ = [p for p in vacant[: len(vacant) - (len(cept) - 1 - k)] if not k or p > origin]
            weights = {p: jumps[len(jumps) // 2 + vacant.index(p) + 1 - behind] for p in open_}
            total *= weights[j] / sum(weights.values())
            vacant.remove(j)
        centre = math.ceil(sum(cept) / len(cept))
    return total


@pytest.mark.parametrize("name", ["ibm3", "ibm4", "ibm5"])
def test_the_fertility_models_follow_their_formulas_and_climb_to_the_best_alignment(name):
    model = align(BITEXT, name).fertile[0]
    lexicon, fertility, (p0, p1), table = model.parameters
    for n in (0, 5, 6):
        best, length = 0, len(TARGETS[n])
        for places in alignments(n):
            spurious, *cepts = (
                [j for j in range(length) if places[j] == i] for i in range(len(SOURCES[n]) + 1)
            )
            if 2 * len(spurious) > length:
                continue
            expected = math.comb(length - len(spurious), len(spurious)) * p0 ** (length - 2 * len(spurious))
            expected *= (
                p1 ** len(spurious) * lexical_part(lexicon, n, places) * distortions(name, table, n, cepts)
            )
            for word, cept in zip(SOURCES[n], cepts, strict=True):
                expected *= fertility[BITEXT.words[0].index(word), len(cept)]
            links = model.links.copy()
            links[BITEXT.grid.sides[1].starts[n] :][:length] = np.array(places) - 1
            assert model.score(links)[n] == pytest.approx(math.log(expected), abs=1e-6)
            best = max(best, expected)
        assert model.likelihoods[n] == pytest.approx(math.log(best), abs=1e-6)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("intersection", "0-0"),
        ("union", "0-0 0-1 0-4 2-0 3-3"),
        ("forward", "0-0 0-1 0-4"),
        ("reverse", "0-0 2-0 3-3"),
        ("grow-diag-final-and", "0-0 0-1 3-3"),  # 0-1 touches 0-0, and only 3-3 has two free words
    ],
)
def test_symmetrizing(method, expected):
    model = LexicalModel(Bitext.of(["abcd"], ["vwxyz"]))
    model.links = np.array([0, 0, -1, -1, 0], np.int32), np.array([0, -1, 0, 3], np.int32)
    assert Aligned(model, []).symmetrized(method).texts() == [expected]


@pytest.mark.parametrize("name", ["agree", "fast", "ibm1", "ibm2", "hmm", "ibm3", "ibm4", "ibm5"])
def test_each_model_aligns_and_writes_tables_that_sum_to_one(name, tmp_path):
    given = ROWS * 3 + tsv(
        ("de", "en", "", "the"), ("fr", "en", "", ""), ("de", "en", "das  haus", "the house", "x")
    )
    result = zst("align", "--model", name, "--tables", tmp_path, stdin=given)
    assert [line.rpartition("\t")[0] for line in result.lines] == given.splitlines()
    assert result.column(-1)[-3:] == ["", "", "0-0 1-1"] and result.column(-1)[6] == "0-0 1-1 2-2"
    for table in ("lexicon", "fertility"):
        lines = [line.split("\t") for line in (tmp_path / f"{table}.tsv").read_text().splitlines()]
        total = sum(float(line[4]) for line in lines if line[:3] == ["de", "en", "buch"])
        assert total == pytest.approx(1, abs=0.002)
    assert "nan" not in (tmp_path / "distortion.tsv").read_text()


def test_the_same_seed_gives_the_same_links(corpus):
    first, second = (
        zst("align", "--model", "ibm4", "--seed", 3, corpus / "valid.tsv").data for _ in range(2)
    )
    assert first == second


def test_the_error_rate_counts_sure_and_possible_links(tmp_path):
    (tmp_path / "gold").write_text("1-1 2p2\n1-1 1-2\n")
    # Of 4 links 3 are possible and 2 sure, and there are 3 sure ones: 1 - (2 + 3) / (4 + 3).
    assert (
        "precision 75.00, recall 66.67, AER 28.57"
        in zst("align", "--gold", tmp_path / "gold", stdin=ROWS).err
    )
    (tmp_path / "gold").write_text("1-1\n1-3\n")
    assert "gold:2:" in refusal("align", "--gold", tmp_path / "gold", stdin=ROWS)


def test_no_rows_give_no_links_and_a_long_side_is_refused():
    assert zst("align").data == b""
    assert ":8: a side has over 1000 words" in refusal(
        "align", stdin=ROWS + tsv(("de", "en", "a " * 1001, "b"))
    )


def test_denoise_drops_unaligned_pairs_only_when_asked(corpus, tmp_path):
    wrong = (
        "en",
        "de",
        "The farmer buys a small boat in the garden.",
        "Deine Schwester malt drei Schlüssel am Bahnhof.",
    )
    rows = (corpus / "valid.tsv").read_text() * 3 + tsv(wrong)
    assert zst("denoise", stdin=rows).out == rows
    zst("denoise", "--unaligned", "--rejected", tmp_path / "rejected", stdin=rows)
    assert (tmp_path / "rejected").read_text() == tsv((*wrong, "unaligned"))
    assert zst("denoise", "--unaligned", stdin=tsv(wrong)).out == tsv(wrong)  # one row knows nothing


def test_the_gold_sets_are_aligned_better_than_by_eflomal(data):
    for name, eflomal in (("en-fr", 9.9), ("ro-en", 33.0)):
        err = zst("align", "--gold", data / f"align/{name}.gold", data / f"align/{name}.tsv").err
        assert float(err.split("AER ")[1].split()[0]) < eflomal
