# SPDX-License-Identifier: LGPL-2.1-or-later
"""Clips as raw frames, for the benchmarks that run an element beside ffmpeg."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np


@dataclass
class Video:
    """A file of raw I420 frames."""

    path: Path
    width: int
    height: int
    rate: int

    def read_luma(self) -> np.ndarray:
        frames = np.fromfile(self.path, np.uint8).reshape(-1, self.height * 3 // 2, self.width)
        return frames[:, : self.height]

    def beside(self, suffix: str) -> "Video":
        return Video(self.path.with_suffix(suffix), self.width, self.height, self.rate)


def ffmpeg(*arguments: str | Path) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *arguments], check=True)


def decode(clip: Path, path: Path, frames: int, size: tuple[int, int] | None = None) -> Video:
    capture = cv2.VideoCapture(str(clip))
    height, width = capture.read()[1].shape[:2]
    # GStreamer pads rows of other widths.
    width, height = size or (width // 8 * 8, height // 2 * 2)
    ffmpeg(
        *("-i", clip, "-fps_mode", "drop", "-frames:v", str(frames), "-s", f"{width}x{height}"),
        *("-pix_fmt", "yuv420p", "-f", "rawvideo", path),
    )
    return Video(path, width, height, round(capture.get(cv2.CAP_PROP_FPS)))
