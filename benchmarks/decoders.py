"""Translation as users would write it without zst, from stdin to stdout.

Usage: decoders.py defaults|expert|generate FOLDER PREFIX [BATCH]

FOLDER holds spm.model, the CTranslate2 model `ct2` and the transformers model `hf`. PREFIX is a prompt, or
the id of a tag.
"""

import sys

import sentencepiece

BEAM = 5


def ctranslate2_ids(folder, sources, batch, **settings):
    import json

    import ctranslate2

    with open(f"{folder}/ct2/shared_vocabulary.json", encoding="utf-8") as file:
        names = json.load(file)
    numbers = {name: number for number, name in enumerate(names)}
    results = ctranslate2.Translator(f"{folder}/ct2", **settings).translate_batch(
        [[names[number] for number in ids] for ids in sources], beam_size=BEAM, max_batch_size=batch
    )
    return [[numbers[name] for name in result.hypotheses[0]] for result in results]


def defaults(folder, sources):
    return ctranslate2_ids(folder, sources, 32)  # the batch of translate_file


def expert(folder, sources, batch):
    import os

    return ctranslate2_ids(
        folder, sources, int(batch), compute_type="int8", inter_threads=os.cpu_count(), intra_threads=1
    )


def generate(folder, sources):
    import torch
    import transformers

    model, found = transformers.AutoModelForSeq2SeqLM.from_pretrained(f"{folder}/hf"), {}
    order, pad = sorted(range(len(sources)), key=lambda n: len(sources[n])), model.config.pad_token_id
    for start in range(0, len(order), 32):
        batch = order[start : start + 32]
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(sources[n]) for n in batch], True, pad)
        made = model.generate(
            ids, attention_mask=ids != pad, num_beams=BEAM, max_new_tokens=256, early_stopping=True
        )
        found.update(zip(batch, made.tolist(), strict=True))
    return [found[n] for n in range(len(sources))]


def main(name, folder, prefix, *rest):
    pieces = sentencepiece.SentencePieceProcessor(f"{folder}/spm.model")
    opening = [int(prefix)] if prefix.isdigit() else pieces.encode(prefix)
    sources = [[*opening, *ids, pieces.eos_id()] for ids in pieces.encode(sys.stdin.read().splitlines())]
    for ids in globals()[name](folder, sources, *rest):
        print(pieces.decode([n for n in ids if n < len(pieces) and n != pieces.unk_id()]))


if __name__ == "__main__":
    main(*sys.argv[1:])
