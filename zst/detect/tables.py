"""py3langid's and langid's models, laid out for the kernel."""

import importlib.util
from typing import Any

import numpy as np

from zst.detect import kernels as k
from zst.detect.stored import stored_arrays
from zst.errors import ZstError

# setup.cfg pins these versions.
MODELS = {"default": ("py3langid", "0.4.0"), "langid": ("langid", "1.1.6")}


def installed(detector: str) -> bool:
    return importlib.util.find_spec(MODELS[detector][0]) is not None


def load_tables(detector: str) -> tuple[k.Tables, list[str]]:
    """The model, and the label of each of its columns."""
    package, version = MODELS[detector]
    if not installed(detector):
        raise ZstError(f"the {detector} detector needs {package} {version}. Install it.")
    *arrays, unit, labels = stored_arrays(
        f"{package}-{version}", _langid if detector == "langid" else _py3langid
    )
    moves, costs, bias, factors = arrays
    return k.Tables(moves, costs, bias, factors, unit.item()), labels.tolist()


def _py3langid() -> list[np.ndarray]:
    """Its score is log1p(counts) @ weights + prior. Costs are rounded to a byte."""
    from py3langid.langid import MODEL_DIR, MODEL_FILE
    from py3langid.modelio import load_model

    weights, prior, labels, moves, rows, features = load_model(MODEL_DIR / MODEL_FILE)
    tops = weights.max(1).astype(np.float32)
    step = float((tops - weights.min(1)).max()) / 255
    costs = np.zeros((len(weights) + 1, k.BYTE_COLUMNS), np.uint8)
    for column, values in enumerate(weights.T):
        costs[1:, column] = np.rint((tops - values) / step)
    counts = np.arange(256) / k.WORD
    factors = np.rint(np.minimum(counts, np.log2(1 + counts)) * 2**k.FACTOR_BITS).astype(np.uint16)
    automaton = _automaton(moves, np.asarray(rows), np.array(features) + 1)
    return [automaton, costs, _bias(prior, costs), factors, np.array(step * np.log(2)), np.array(labels)]


def _langid() -> list[np.ndarray]:
    """Its score is counts @ weights + prior, so all the features of a state can be summed beforehand."""
    from langid.langid import LanguageIdentifier, model

    langid = LanguageIdentifier.from_modelstring(model)
    states = len(langid.tk_nextmove) // 256
    outputs = {state: list(found) for state, found in langid.tk_output.items() if found}
    features = np.zeros(states, np.int64)
    costs = np.zeros((len(outputs) + 1, k.FLOAT_COLUMNS), np.float32)
    for number, (state, found) in enumerate(outputs.items(), 1):
        weights = langid.nb_ptc[found].sum(0, np.float64)
        features[state], costs[number, : len(weights)] = number, weights.max() - weights
    automaton = _automaton(langid.tk_nextmove, np.arange(states), features)
    bias, no_factors = _bias(langid.nb_pc, costs), np.zeros(0, np.uint16)
    return [automaton, costs, bias, no_factors, np.array(1.0), np.array(langid.nb_classes)]


def _automaton(moves: Any, rows: np.ndarray, features: np.ndarray) -> np.ndarray:
    """From state numbers to entries, with the start's row first."""
    table = np.asarray(moves).reshape(-1, 256)
    table[[0, rows[0]]] = table[[rows[0], 0]]
    rows = np.where(rows == rows[0], 0, np.where(rows == 0, rows[0], rows))
    entries = (rows.astype(np.int64) * k.FEATURES + features).astype(np.uint32)
    result = np.empty(table.shape, np.uint32)
    for start in range(0, len(table), 1024):
        result[start : start + 1024] = entries[table[start : start + 1024]]
    result[:, k.SEPARATOR] = 0
    return result.ravel()


def _bias(prior: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Below 0 throughout, and hopeless for the padding."""
    return np.pad(
        prior.astype(np.float64) - prior.max() - 1, (0, costs.shape[1] - len(prior)), constant_values=-1e12
    )
