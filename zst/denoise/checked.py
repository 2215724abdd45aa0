"""A block of rows with what has been found of each."""

from typing import NamedTuple

import numpy as np

from zst.rows import Rows


class Checked(NamedTuple):
    rows: Rows
    reasons: np.ndarray
    off_target: np.ndarray  # the target side's reason, whether it is kept or not
    hashes: np.ndarray | None
