"""The Transformer, its export and its search, on random weights, against brute force."""

import itertools

import ctranslate2
import numpy as np
import pytest
import torch
import torch.nn.functional as F

from zst.model_folder import EXPORT, WEIGHTS, ModelFolder
from zst.neural.batches import make_batch
from zst.neural.examples import Examples
from zst.neural.export import export
from zst.neural.hypotheses import Strategy
from zst.neural.loss import Objective
from zst.neural.search import search
from zst.neural.settings import Architecture
from zst.neural.transformer import Transformer
from zst.neural.weights import save_tensors
from zst.translate.backend import Request, TorchBackend
from zst.translate.ctranslate import CTranslate2Backend
from zst.translate.framing import Frame
from zst.vocab.tokenizer import EOS, Sentences

PIECES, SOURCE_TAG, TARGET_TAG = 40, 3, 4
CPU = torch.device("cpu")
SYSTEMS = list(itertools.product(["t-enc", "s-enc-t-dec"], ["pre", "post"], [False, True]))


def random_model(folder, tags="t-enc", norm="pre", drop_residual=False):
    torch.manual_seed(0)
    shape = Architecture(32, 4, 64, 3, 2, tags, norm, drop_residual)
    model = Transformer(shape, PIECES).eval()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.15 * torch.randn_like(parameter))
    save_tensors(folder / WEIGHTS, model.state_dict())
    return model, ModelFolder(folder, "transformer", {"architecture": vars(shape)}, [], [], [], {})


def sentences(count, seed):
    generator = np.random.default_rng(seed)
    return [generator.integers(5, PIECES, generator.integers(1, 12)).tolist() for _ in range(count)]


def examples_of(sources, targets):
    tags = np.tile([SOURCE_TAG, TARGET_TAG], (len(sources), 1))
    return Examples(Sentences.of(sources), Sentences.of(targets), tags)


@torch.no_grad()
def log_probabilities(model, source, target, allowed=range(PIECES)):
    """Of each piece and the end mark, from one pass without a cache, under a softmax over `allowed`."""
    batch = make_batch(examples_of([source], [target]), [np.array([0])], model.shape.tags, CPU)
    logits = model(batch.sources, batch.prefixes)
    total = logits[:, list(allowed)].logsumexp(1)
    return (logits[torch.arange(len(logits)), batch.targets] - total).numpy()


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_export_scores_as_the_torch_model_does(tmp_path, system):
    model, _ = random_model(tmp_path, *system)
    export(model.shape, tmp_path / WEIGHTS, tmp_path / EXPORT)
    translator = ctranslate2.Translator(str(tmp_path / EXPORT), compute_type="float32")
    in_encoder = system[0] == "t-enc"
    for source, target in zip(sentences(6, 1), sentences(6, 2), strict=True):
        framed = [TARGET_TAG if in_encoder else SOURCE_TAG, *source, EOS]
        prefixed = target if in_encoder else [TARGET_TAG, *target]
        (result,) = translator.score_batch([list(map(str, framed))], [list(map(str, prefixed))])
        np.testing.assert_allclose(result.log_probs, log_probabilities(model, source, target), atol=2e-4)


@pytest.mark.parametrize("system", SYSTEMS)
def test_both_back_ends_find_the_same_and_score_by_the_softmax_over_the_mask(tmp_path, system):
    model, folder = random_model(tmp_path, *system)
    sources, allowed = sentences(12, 3), np.array([EOS, 7, 9, 10, 15, 22, 23, 30, 31, 38])
    frame = (
        Frame([TARGET_TAG], [EOS], []) if system[0] == "t-enc" else Frame([SOURCE_TAG], [EOS], [TARGET_TAG])
    )
    request = Request(Sentences.of(sources), [frame] * len(sources), allowed, Strategy(3))
    ours = TorchBackend(folder, "cpu", 1).search(request)
    theirs = CTranslate2Backend(folder, [""] * PIECES, "cpu", 1, "float32").search(request)
    for source, (own, *_), (other, *_) in zip(sources, ours, theirs, strict=True):
        assert set(own.pieces) <= set(allowed[1:])
        assert own.pieces == other.pieces
        assert own.score == pytest.approx(other.score, abs=1e-4)
        each = log_probabilities(model, source, own.pieces, allowed)
        each[0] = log_probabilities(model, source, own.pieces, allowed[1:])[0]  # it may not end at once
        # A hypothesis that reached the length limit has no end mark.
        assert own.score in (pytest.approx(each.mean(), abs=1e-4), pytest.approx(each[:-1].mean(), abs=1e-4))


@pytest.mark.parametrize("strategy", [Strategy(3, no_repeat=2), Strategy(3, 2, length_penalty=0.5)])
def test_the_back_ends_agree_on_penalties_and_repeats(tmp_path, strategy):
    _, folder = random_model(tmp_path)
    frames, allowed = [Frame([TARGET_TAG], [EOS], [])] * 8, np.r_[EOS, 5:PIECES]
    request = Request(Sentences.of(sentences(8, 3)), frames, allowed, strategy)
    ours = TorchBackend(folder, "cpu", 1).search(request)
    theirs = CTranslate2Backend(folder, [""] * PIECES, "cpu", 1, "float32").search(request)
    for ((pieces, score), *_), (other, *_) in zip(ours, theirs, strict=True):
        assert (pieces, score) == (other.pieces, pytest.approx(other.score, abs=1e-3))
        assert not strategy.no_repeat or len(set(itertools.pairwise(pieces))) == len(pieces) - 1


def test_a_beam_of_one_is_greedy_search(tmp_path):
    model, _ = random_model(tmp_path)
    sources, allowed = sentences(4, 4), [EOS, *range(5, 15)]
    found = search(model, Sentences.of(sources), examples_of(sources, sources).tags, np.array(allowed))
    for source, (hypothesis,) in zip(sources, found, strict=True):
        for step, piece in enumerate(hypothesis.pieces[:4]):
            prefix = hypothesis.pieces[:step]
            assert piece == max(
                allowed[1:], key=lambda p: log_probabilities(model, source, [*prefix, p])[step]
            )


def test_the_loss_and_its_gradient_are_torchs_cross_entropy(tmp_path):
    model, _ = random_model(tmp_path)
    examples = examples_of(sentences(9, 5), sentences(9, 6))
    batch = make_batch(examples, [np.arange(4), np.arange(4, 9)], "t-enc", CPU)
    ours = Objective(model, 0.1)(batch, torch.tensor(0.5))
    logits = model(batch.sources, batch.prefixes)
    theirs = 0.5 * F.cross_entropy(
        logits, batch.targets, ignore_index=-1, reduction="sum", label_smoothing=0.1
    )
    torch.testing.assert_close(ours, theirs)
    gradients = (torch.autograd.grad(loss, list(model.parameters())) for loss in (ours, theirs))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_the_attention_kernel_of_training_has_torchs_values_and_gradients(tmp_path):
    model, _ = random_model(tmp_path)
    examples = examples_of(sentences(9, 5), sentences(9, 6))
    batch = make_batch(examples, [np.arange(4), np.arange(4, 9)], "t-enc", CPU)
    found = []
    for training in (True, False):
        logits = model.train(training)(batch.sources, batch.prefixes)
        found.append([logits, *torch.autograd.grad(logits.square().mean(), list(model.parameters()))])
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-4)


def test_padding_and_buckets_change_no_score(tmp_path):
    model, _ = random_model(tmp_path)
    sources, targets = sentences(9, 7), sentences(9, 8)
    batch = make_batch(examples_of(sources, targets), [np.arange(4), np.arange(4, 9)], "t-enc", CPU)
    alone = sum(log_probabilities(model, *pair).sum() for pair in zip(sources, targets, strict=True))
    assert Objective(model, 0.0)(batch, torch.tensor(1.0)).item() == pytest.approx(-alone, rel=1e-5)


def test_drop_residual_changes_one_middle_encoder_layer():
    shape = Architecture(32, 4, 64, 6, 6, drop_residual=True)
    assert [layer.attention.residual for layer in Transformer(shape, PIECES).encoder] == [1, 1, 1, 0, 1, 1]
