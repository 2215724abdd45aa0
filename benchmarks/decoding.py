"""translate --mask against CTranslate2 and transformers' generate, at beam 5, on all cores.

Usage: decoding.py [MODEL]    MODEL is that of examples/multi30k; without it only t5-small runs.
"""

import shutil
import sys
from pathlib import Path

import huggingface_hub
import sacrebleu
import torch
import transformers
from timing import HERE, OUT, data_folder, header, lines_of, report, run, write_lines

from zst.model_folder import EXPORT, open_model
from zst.neural.weights import load_transformer
from zst.vocab.stored import open_vocabulary

DATA = data_folder()
MULTI30K = DATA / "multi30k"
PEERS = {
    "CTranslate2, defaults": "defaults {}",
    "CTranslate2, int8, tuned": "expert {} 16",
    "`generate`": "generate {}",
}


def as_marian(model) -> transformers.MarianMTModel:
    """A post-norm model of zst's is a Marian model under other names."""
    shape, own = model.shape, model.state_dict()
    sizes = {"attention_heads": shape.heads, "ffn_dim": shape.feed_forward}
    config = transformers.MarianConfig(
        vocab_size=len(own["embedding.weight"]), d_model=shape.width, encoder_layers=shape.encoder_layers,
        decoder_layers=shape.decoder_layers, activation_function="relu", scale_embedding=True, pad_token_id=0,
        decoder_start_token_id=1, eos_token_id=2, forced_eos_token_id=None,
        **{f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()},
    )  # fmt: skip
    blocks = {"attention": "self_attn", "cross": "encoder_attn"}
    weights = {"model.shared.weight": own.pop("embedding.weight")}
    for name, tensor in own.items():
        side, layer, block, part, kind = name.split(".")
        if block == "feed_forward":
            names = [{"up": "fc1", "out": "fc2", "norm": "final_layer_norm"}[part]]
        elif part == "norm":
            names = [f"{blocks[block]}_layer_norm"]
        else:
            names = [f"{blocks[block]}.{letter}_proj" for letter in ([part] if part == "out" else part)]
        for theirs, chunk in zip(names, tensor.chunk(len(names)), strict=True):
            weights[f"model.{side}.layers.{layer}.{theirs}.{kind}"] = chunk
    marian = transformers.MarianMTModel(config)
    assert not marian.load_state_dict(weights, strict=False).unexpected_keys
    return marian


def compare(name: str, ours: str, peer_arguments: str, count: int) -> None:
    source = write_lines("source", lines_of(MULTI30K / "test.en")[:count])

    def timed(command: str):
        timing = run(f"{command} < {source} > hypotheses")
        return timing, sacrebleu.corpus_bleu(
            lines_of(OUT / "hypotheses"), [lines_of(MULTI30K / "test.de")[:count]]
        ).score

    own, bleu = timed(f"zst translate -s en -t de --mask {ours}")
    for peer, arguments in PEERS.items():
        theirs, their_bleu = timed(f"{sys.executable} {HERE}/decoders.py {arguments.format(peer_arguments)}")
        report(f"{name}, {count:,} lines, BLEU {bleu:.2f}", own, f"{peer}, BLEU {their_bleu:.2f}", theirs)


def peer_folder(name: str, export: Path, subwords: bytes) -> Path:
    shutil.copytree(export, OUT / name / "ct2", dirs_exist_ok=True)
    (OUT / name / "spm.model").write_bytes(subwords)
    return OUT / name


def multi30k(path: Path) -> None:
    model = open_model(path)
    tokenizer = open_vocabulary(model)[0]
    folder = peer_folder("multi30k-peer", path / EXPORT, tokenizer.processor.serialized_model_proto())
    with torch.no_grad():
        as_marian(load_transformer(model, "cpu", None)).save_pretrained(folder / "hf")
    compare("Multi30k model", f"-m {path}", f"{folder} {tokenizer.tags['de']}", 1000)


def t5() -> None:
    hub = Path(
        huggingface_hub.snapshot_download(
            "google-t5/t5-small", allow_patterns=["*.json", "*.model", "model.safetensors"]
        )
    )
    run(f"zst import {hub} -o t5; zst build-vocab -m t5 -t de {MULTI30K}/train.de > t5.vocab")
    folder = peer_folder("t5-peer", OUT / "t5" / EXPORT, (hub / "spiece.model").read_bytes())
    shutil.copytree(hub, folder / "hf", dirs_exist_ok=True)
    compare("t5-small", "-m t5 --vocab t5.vocab", f"{folder} 'translate English to German:'", 200)


if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    header()
    for given in sys.argv[1:]:
        multi30k(Path(given).resolve())
    t5()
