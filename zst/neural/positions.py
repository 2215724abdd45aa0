"""The position table that the torch model and its export share."""

import numpy as np

from zst.neural.settings import POSITIONS


def position_table(width: int) -> np.ndarray:
    """[position, width]: sines, then cosines, from position 0."""
    angles = np.arange(POSITIONS)[:, None] * 10000.0 ** (-np.arange(0, width, 2) / width)
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=1).astype(np.float32)
