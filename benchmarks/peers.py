"""What users would write without zst. Usage: peers.py NAME [ARGUMENT...], from stdin to stdout."""

import io
import sys


def cld2_language():
    import pycld2

    def language(text):
        try:
            return pycld2.detect(text)[2][0][1]
        except pycld2.error:
            return "un"

    return language


def cld2_detect():
    language = cld2_language()
    sys.stdout.writelines(f"{line[:-1]}\t{language(line)}\n" for line in sys.stdin)


def cld2_denoise():
    language = cld2_language()
    for line in sys.stdin:
        src_lang, tgt_lang, src, ref = line.split("\t")[:4]
        if (language(src), language(ref)) == (src_lang, tgt_lang):
            sys.stdout.write(line)


def langid_detect():
    import langid

    sys.stdout.writelines(f"{line[:-1]}\t{langid.classify(line[:-1])[0]}\n" for line in sys.stdin)


def sentencepiece_vocabulary(path, size):
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        input=path, model_writer=model, model_type="bpe", vocab_size=int(size), character_coverage=1.0
    )
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    with open(path, encoding="utf-8", newline="\n") as file:
        while lines := file.readlines(1 << 20):
            processor.encode(lines)


def fast_align(path):
    import systran_align

    settings = {"favor_diagonal": True, "optimize_tension": True, "variational_bayes": True}
    systran_align.generate_alignment_probabilities(path, "forward.probs", "backward.probs", **settings)
    aligner = systran_align.Aligner("forward.probs", "backward.probs")
    with open(path, encoding="utf-8") as file:
        for line in file:
            links = aligner.align(*(side.split() for side in line.split(" ||| ")))["alignments"]
            print(*(f"{i}-{j}" for i, j in links))


def kenlm_scores(path):
    import kenlm

    model = kenlm.Model(path)
    for line in sys.stdin:
        words = line.split()
        print(
            line[:-1], model.score(line), len(words) + 1, sum(word not in model for word in words), sep="\t"
        )


if __name__ == "__main__":
    sys.stdin.reconfigure(encoding="utf-8", newline="\n")
    globals()[sys.argv[1]](*sys.argv[2:])
