"""Check CUDA against the CPU, and time the `big` preset against transformers' M2M100 of the same size.

Usage: PYTHONPATH=. python benchmarks/gpu.py [DEVICE [PRESET]]

It needs no data, and neither ctranslate2 nor langid. `cpu tiny` tries the script itself without a GPU.
"""

import copy
import importlib.util
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from zst.neural.batches import cut_buckets, make_batch, target_pieces
from zst.neural.examples import Examples
from zst.neural.hypotheses import Strategy
from zst.neural.loss import Objective
from zst.neural.machine import open_machine
from zst.neural.search import search
from zst.neural.settings import PRESETS, Settings, make_plan
from zst.neural.stepper import Stepper
from zst.neural.transformer import Transformer
from zst.vocab.tokenizer import EOS, Sentences

DEVICE, PRESET = (sys.argv[1:] + ["cuda", "big"][len(sys.argv) - 1 :])[:2]
PIECES, BATCH = PRESETS[PRESET].pieces, PRESETS[PRESET].batch_tokens
H100_PEAK = 989e12  # dense bf16, of the SXM card
WARM_UP, STEPS = 3, 8


def random_examples(count: int, pieces: int) -> Examples:
    generator = np.random.default_rng(0)
    lengths = generator.integers(8, 48, count)
    sources, targets = (Sentences.of([generator.integers(5, pieces, n) for n in lengths]) for _ in range(2))
    return Examples(sources, targets, np.tile([3, 4], (count, 1)))


def check_results(device: torch.device) -> None:
    torch.manual_seed(0)
    here, examples = Transformer(PRESETS["tiny"].architecture, 200).eval(), random_examples(16, 200)
    results = []
    for model in (here, copy.deepcopy(here).to(device)):
        place = model.positions.device
        batch = make_batch(examples, cut_buckets(examples, 2), "t-enc", place)
        loss = Objective(model, 0.1)(batch, torch.tensor(0.01, device=place))
        gradients = torch.autograd.grad(loss, list(model.parameters()))
        found = search(model, examples.sources, examples.tags, np.r_[EOS, 50:120], Strategy(3))
        results.append([loss.cpu(), [own.cpu() for own in gradients], [own[0].score for own in found]])
    torch.testing.assert_close(*results, atol=2e-3, rtol=2e-3)
    print("loss, gradients and masked search agree with the CPU")


def check_commands() -> None:
    with tempfile.TemporaryDirectory() as folder:
        zst = f"{sys.executable} -m zst"
        script = f"""
        {sys.executable} {Path(__file__).resolve().parent.parent}/examples/demo/corpus.py {folder}
        {zst} pair {folder}/val.{{en,de,fr}} > {folder}/rows
        {zst} train --device {DEVICE} --preset tiny --max-steps 99 -o {folder}/model {folder}/rows >/dev/null
        {zst} translate --device {DEVICE} --backend torch --mask -m {folder}/model {folder}/rows
        """
        rows = subprocess.check_output(["bash", "-ec", script], text=True).splitlines()
    right = np.mean([len(set(row.split("\t")[3:])) == 1 for row in rows])
    print(f"train and translate reproduce {right:.0%} of the training rows")
    assert right > 0.5


def seconds_a_step(step) -> float:
    for number in range(WARM_UP + STEPS):
        if number == WARM_UP:
            torch.get_device_module(DEVICE).synchronize()
            began = time.perf_counter()
        step(number)
    torch.get_device_module(DEVICE).synchronize()
    return (time.perf_counter() - began) / STEPS


def m2m100_step(shape, examples, buckets, machine):
    import transformers

    sizes = {"attention_heads": shape.heads, "ffn_dim": shape.feed_forward, "layerdrop": 0.0}
    config = transformers.M2M100Config(
        vocab_size=PIECES, d_model=shape.width, encoder_layers=shape.encoder_layers,
        decoder_layers=shape.decoder_layers, attention_dropout=0.0, use_cache=False,
        **{f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()},
    )  # fmt: skip
    model = transformers.M2M100ForConditionalGeneration(config).to(machine.device)
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)

    def step(_: int) -> None:
        for bucket in buckets:
            (source,), (prefix,), targets = make_batch(examples, [bucket], "t-enc", machine.device)
            with machine.autocast():
                logits = model(source.clamp(min=1), source >= 0, prefix.clamp(min=1)).logits.flatten(0, 1)
                torch.nn.functional.cross_entropy(
                    logits, targets, ignore_index=-1, label_smoothing=0.1
                ).backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def time_training(machine) -> None:
    settings, examples = Settings(PRESET, max_steps=1000), random_examples(BATCH // 29, PIECES)
    model = Transformer(settings.architecture(), PIECES, 0.1).to(machine.device)
    stepper = Stepper(model, settings, make_plan(settings, BATCH, 0, False), machine)
    buckets = cut_buckets(examples, stepper.buckets)
    pieces = target_pieces(examples, buckets)
    ours = pieces / seconds_a_step(lambda number: stepper.step(examples, buckets, number, 1e-4))
    # Sources are as long as targets, so each matrix meets each piece once forwards and twice backwards.
    flops = 6 * sum(layer.weight.numel() for layer in model.linears()) * ours
    print(f"zst: {ours:,.0f} target pieces a second, {flops / H100_PEAK:.0%} of an H100's bf16 peak")
    if importlib.util.find_spec("transformers"):
        theirs = pieces / seconds_a_step(m2m100_step(model.shape, examples, buckets, machine))
        print(f"M2M100: {theirs:,.0f}; ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    with open_machine(DEVICE, "auto", None) as opened:
        check_results(opened.device)
        check_commands()
        time_training(opened)
