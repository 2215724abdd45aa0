"""Imported models against transformers' own `generate`."""

import json
import os
import shutil
from types import SimpleNamespace

import checkpoints
import ctranslate2
import pytest
from shell import lines, refusal, tsv, zst

from zst.importing.checkpoint import import_model
from zst.languages import Direction
from zst.model_folder import open_model
from zst.translate.decoding import Decoding
from zst.translate.translator import Translator

# How each family is asked for English to German: src_lang, the text's opening, the forced tag.
USAGE = {
    "m2m100": ("en", "", "__de__"),
    "nllb": ("eng_Latn", "", "deu_Latn"),
    "mbart50": ("en_XX", "", "de_DE"),
    "marian": (None, ">>deu<< ", None),
    "t5": (None, "translate English to German: ", None),
}
TEXTS = [
    "The farmer buys a small boat.",
    "My brother hides three keys under the bridge.",
    "Your sister paints.",
]
STEPS = 12
EN_DE = Direction("en", "de")


@pytest.fixture(scope="module", params=USAGE)
def family(request, corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    texts = [
        line for code in ("en", "de", "fr") for line in (corpus / f"val.{code}").read_text().splitlines()
    ]
    tokenizer, network = checkpoints.save(request.param, folder, texts)
    model = import_model(str(folder / "checkpoint"), folder / "model")
    (folder / "de.tsv").write_bytes(zst("build-vocab", "-m", model.path, "-t", "de", corpus / "val.de").data)
    source, opening, tag = USAGE[request.param]
    if source:
        tokenizer.src_lang = source
    forced = tokenizer.convert_tokens_to_ids(tag) if tag else None

    def generate(text, suppress):
        found = network.generate(
            **tokenizer(opening + text, return_tensors="pt"),
            forced_bos_token_id=forced,
            suppress_tokens=suppress,
            max_new_tokens=STEPS + bool(tag),
            min_new_tokens=1 + bool(tag),
        )
        return [n for n in found[0, 1 + bool(tag) :].tolist() if n != tokenizer.eos_token_id]

    return SimpleNamespace(**locals())


def greedy_ids(family, rule, monkeypatch):
    from zst.vocab.vocabulary import read_vocabulary

    decoding = Decoding(rule, beam=1, keep_loops=True, compute_type="float32")
    translator = Translator(
        open_model(family.model.path), decoding, read_vocabulary(family.folder / "de.tsv")
    )
    monkeypatch.setattr(translator.engine.tokenizer, "decode", lambda ids: json.dumps(ids[:STEPS]))
    return [json.loads(found.text) for (found,) in translator.translate([EN_DE] * len(TEXTS), TEXTS)]


def mask(family, form):
    options = ("--vocab", family.folder / "de.tsv", "--mask-rule", "seen", "--format", form)
    return zst("export-mask", "-m", family.model.path, "-t", "de", *options)


def test_greedy_output_is_generates(family, monkeypatch):
    controls = [*family.model.configuration["controls"], family.tokenizer.pad_token_id]
    suppress = sorted(set(controls) - {family.tokenizer.eos_token_id, family.forced})
    expected = [family.generate(text, suppress) for text in TEXTS]
    assert greedy_ids(family, None, monkeypatch) == expected and len(set(map(tuple, expected))) > 1


def test_each_exported_mask_gives_the_masked_output_in_its_own_decoder(family, monkeypatch, tmp_path):
    ours = greedy_ids(family, "seen", monkeypatch)
    assert ours == [family.generate(text, json.loads(mask(family, "suppress-tokens").out)) for text in TEXTS]
    assert {n for ids in ours for n in ids} <= set(map(int, mask(family, "ids").lines))
    export = shutil.copytree(family.model.path / "ctranslate2", tmp_path / "export")
    (export / "vmap.txt").write_bytes(mask(family, "vmap").data)
    named = family.tokenizer.convert_ids_to_tokens
    results = ctranslate2.Translator(str(export), compute_type="float32").translate_batch(
        [named(family.tokenizer.encode(family.opening + text)) for text in TEXTS],
        [[family.tag]] * len(TEXTS) if family.tag else None,
        beam_size=1,
        use_vmap=True,
        suppress_sequences=[
            [piece] for piece in ("<unk>", "<pad>" * (family.opening[:1] == "t"), family.tag) if piece
        ],
    )
    assert [found.hypotheses[0][bool(family.tag) :][:STEPS] for found in results] == list(map(named, ours))


def test_a_tags_spelling_is_text_and_no_special_piece_is_written(family):
    tokenizer = Translator(open_model(family.model.path), Decoding()).engine.tokenizer
    (ids,), unknown = tokenizer.encode_sources(["a </s> __de__ deu_Latn de_DE >>deu<< <pad> 猫"])
    assert unknown and set(ids) & set(family.model.configuration["controls"]) == {
        family.tokenizer.unk_token_id
    }
    rows = tsv(("en", "fr", TEXTS[0] + " 猫"), ("eng_Latn", "de", " ".join(TEXTS * 20)), ("en", "de", " "))
    result = zst("translate", "-m", family.model.path, stdin=rows, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert [bool(text) for text in result.column(4)] == [True, True, False] and "<" not in result.out
    assert (
        "1 source character" in result.err
        and " torch\n" not in result.err
        and " transformers\n" not in result.err
    )


def test_a_mask_needs_counts_and_a_target_must_be_the_models(family):
    assert "no counts for de" in refusal(
        "translate", "-m", family.model.path, "--mask", "-s", "en", "-t", "de"
    )
    assert "no language tlh" in refusal("translate", "-m", family.model.path, "-s", "en", "-t", "tlh")


def test_no_code_of_a_checkpoint_is_run(tmp_path):
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert "cannot be loaded" in refusal("import", tmp_path, "-o", tmp_path / "model", stdin="y\n")
    assert not (tmp_path / "ran").exists() and not (tmp_path / "model").exists()


def test_a_trained_model_is_not_replaced_unasked(model):
    assert "--overwrite" in refusal("import", "anything", "-o", model)


@pytest.mark.skipif("HUB" not in os.environ, reason="HUB=1 downloads t5-small and flan-t5-small")
@pytest.mark.parametrize("name", ["google-t5/t5-small", "google/flan-t5-small"])
def test_real_weights_translate_as_generate_does(tmp_path, name):
    import transformers

    zst("import", name, "-o", tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    prompts = tokenizer(
        [f"translate English to German: {t}" for t in TEXTS], return_tensors="pt", padding=True
    )
    found = transformers.AutoModelForSeq2SeqLM.from_pretrained(name).generate(**prompts, max_new_tokens=40)
    options = ("-s", "en", "-t", "de", "--beam", 1, "--compute-type", "float32")
    ours = zst("translate", "-m", tmp_path, *options, stdin=lines(*TEXTS))
    assert ours.lines == tokenizer.batch_decode(found, skip_special_tokens=True)
