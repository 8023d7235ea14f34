# SPDX-License-Identifier: LGPL-2.1-or-later
"""Frame pairs with true flow, and how a data folder holds them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np


@dataclass
class Pair:
    name: str
    first: np.ndarray  # grey
    second: np.ndarray
    flow: np.ndarray  # from first to second
    valid: np.ndarray

    def error(self, flow: np.ndarray) -> float:
        """The mean end-point error."""
        return float(np.linalg.norm(flow - self.flow, axis=2)[self.valid].mean())


def read_grey(path: Path) -> np.ndarray:
    return cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2GRAY)


def read_pairs(folder: Path) -> Iterator[Pair]:
    for truth in sorted(folder.glob("*/flow.png")):
        coded = cv2.imread(str(truth), cv2.IMREAD_UNCHANGED).astype(np.float32)
        first, second = (read_grey(truth.with_name(name)) for name in ("a.png", "b.png"))
        flow = (coded[..., [2, 1]] - 32768) / 64
        yield Pair(truth.parent.name, first, second, flow, coded[..., 0] > 0)
