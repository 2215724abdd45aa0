"""align and train-smt against their peers, in CPU seconds.

Moses is in no package registry. Its times are from one run on another machine, scaled by eflomal's on both.
"""

import sys

from timing import OUT, PEER, PEERS, data_folder, lines_of, records, run, write_lines

from zst.smt.align.aligner import Aligned, Alignments
from zst.smt.align.bitext import Bitext
from zst.smt.align.gold import accuracy, read_gold
from zst.smt.align.lexical import LexicalModel
from zst.smt.phrase.tokens import key_of, tokenize

DATA = data_folder()
# Seconds of eflomal, of training and tuning, and of decoding; then the best BLEU, tuned or not.
MOSES = {
    ("lanka", "si", "ta"): (23.0, 329, 18, 16.05),
    ("lanka", "ta", "si"): (23.0, 154, 11, 17.43),
    ("lanka", "en", "si"): (26.3, 360, 21, 16.60),
    ("lanka", "si", "en"): (27.0, 194, 18, 18.58),
    ("multi30k", "en", "de"): (21.4, 585, 76, 34.83),
}
EFLOMAL = f"{PEERS}/eflomal-align -i joined -f forward -r reverse --overwrite"


def symmetrized_peer(sides: list[list[list[str]]]) -> Alignments:
    """The peer's two files, through zst's grow-diag-final-and."""
    model = LexicalModel(Bitext.of(*sides))
    for way, name in enumerate(("forward", "reverse")):
        for start, line in zip(model.bitext.grid.sides[1 - way].starts, lines_of(OUT / name), strict=False):
            for link in line.split():
                places = list(map(int, link.split("-")))
                model.links[way][start + places[1 - way]] = places[way]
    return Aligned(model, []).symmetrized()


def align() -> None:
    print("| corpus | aligner | AER | CPU seconds |")
    for name in ("en-fr", "ro-en"):
        rows = [line.split("\t")[2:] for line in lines_of(DATA / f"align/{name}.tsv")]
        sides = [[text.split() for text in side] for side in zip(*rows, strict=True)]
        gold = read_gold(DATA / f"align/{name}.gold", [(len(a), len(b)) for a, b in zip(*sides, strict=True)])
        write_lines("joined", list(map(" ||| ".join, rows)))
        commands = {"eflomal": EFLOMAL, "fast_align": f"{PEER} fast_align joined > aligned"}
        for model in ("agree", "fast"):
            commands[f"`{model}`"] = f"zst align --model {model} {DATA}/align/{name}.tsv > aligned"
        for label, command in commands.items():
            seconds = run(command, 1 + command.startswith("zst")).cpu_seconds
            if label == "eflomal":
                links = symmetrized_peer(sides).texts()
            else:
                links = [line.rpartition("\t")[2] for line in lines_of(OUT / "aligned")]
            print(f"| {name} | {label} | {accuracy(gold, links)[2]:.1f} | {seconds:.1f} |", flush=True)


def smt() -> None:
    print("| direction | BLEU | Moses | training, s | Moses | decoding, s | Moses |")
    scales: dict[str, float] = {}
    for (corpus, *codes), (eflomal, training, decoding, bleu) in MOSES.items():
        for part in ("train", "val", "test"):
            run(f"zst pair {DATA}/{corpus}/{part}.{{{','.join(codes)}}} > {part}.tsv")
        if corpus not in scales:
            sides = (line.split("\t")[2:] for line in lines_of(OUT / "train.tsv"))
            write_lines(
                "joined", [" ||| ".join(" ".join(map(key_of, tokenize(t))) for t in own) for own in sides]
            )
            scales[corpus] = run(EFLOMAL).cpu_seconds / eflomal
        trained = run("zst train-smt --one-way --valid val.tsv -o smt train.tsv").cpu_seconds
        decoded = run("zst translate -m smt -j 1 test.tsv > translated").cpu_seconds
        run("zst score-otr translated > report")
        figures = trained, training * scales[corpus], decoded, decoding * scales[corpus]
        print(
            "|",
            "-".join(codes),
            "|",
            records("report")[0]["bleu"],
            "|",
            bleu,
            *(f"| {f:.1f}" for f in figures),
            "|",
            flush=True,
        )


if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    for job in sys.argv[1:] or ["align", "smt"]:
        globals()[job]()
