#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prints how well flowstabilize mode=lock holds a camera on a swaying pole, in pixels.

The footage is from a fixed camera, by default vtest.avi. It plays back and forth at one frame a
second, while it sways by a known amount, dusk comes and goes, a shadow wanders and noise is added.
OpenCV's feature tracker compares each tenth output with the frame before it was swayed. The error
is how far any of four inner points is from its place in the first output. Needs numpy and OpenCV.
"""

import argparse
import os
import subprocess
import threading
from pathlib import Path
from typing import IO

import cv2
import numpy as np
import pipeline
from stabilize import find_map, get_inner_points

VTEST = Path("/usr/share/doc/opencv-doc/examples/data/vtest.avi")
STRIDE = 10
PARTS = 4


def read_clip(path: Path) -> list[np.ndarray]:
    capture, frames = cv2.VideoCapture(str(path)), []
    while (frame := capture.read()[1]) is not None and len(frames) < 1000:
        frames.append(cv2.cvtColor(frame[:, : frame.shape[1] // 4 * 4], cv2.COLOR_BGR2GRAY))
    return frames + frames[-2:0:-1]


def light(frames: list[np.ndarray], second: int) -> np.ndarray:
    frame = frames[second % len(frames)]
    shadow = np.tanh(4 * np.sin(np.arange(frame.shape[1]) / 200 + second / 150))
    gain = (0.7 + 0.3 * np.cos(second / 500)) * (0.8 + 0.2 * shadow)
    return (frame * gain.astype(np.float32)).astype(np.uint8)


def send(frames: list[np.ndarray], seconds: int, pipe: IO[bytes]) -> None:
    height, width = frames[0].shape
    noise = np.empty((height, width), np.int16)
    with pipe:
        for second in range(seconds):
            sway = cv2.getRotationMatrix2D((width / 2, height / 2), 0.5 * np.sin(0.9 * second), 1)
            sway[:, 2] += 8 * np.sin(1.3 * second), 5 * np.sin(2.1 * second)
            # A small zoom keeps the border out of view.
            sway = 1.05 * sway - np.array([[0, 0, 0.025 * width], [0, 0, 0.025 * height]])
            frame = cv2.warpAffine(
                light(frames, second), sway, (width, height), flags=cv2.INTER_CUBIC
            )
            pipe.write(cv2.add(frame, cv2.randn(noise, 0, 2), dtype=cv2.CV_8U).tobytes())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("clip", nargs="?", type=Path, default=VTEST)
    parser.add_argument("--minutes", type=int, default=120)
    parser.add_argument("--device", default="auto")
    args = parser.parse_args()
    frames, seconds = read_clip(args.clip), 60 * args.minutes
    height, width = frames[0].shape
    zoom = cv2.getRotationMatrix2D((width / 2, height / 2), 0, 1.05 * 1.1)

    description = (
        f"fdsrc blocksize={width * height} ! rawvideoparse format=gray8 width={width}"
        f" height={height} framerate=1/1 ! flowstabilize mode=lock lookahead=0 zoom=1.1"
        f" device={args.device} ! fdsink sync=false"
    )
    places = []
    with subprocess.Popen(
        ["gst-launch-1.0", "-q", *description.split()],
        env=os.environ | {"GST_PLUGIN_PATH_1_0": str(pipeline.BUILD / "gst" / "elements")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        assert process.stdout is not None
        threading.Thread(target=send, args=(frames, seconds, process.stdin), daemon=True).start()
        for second in range(seconds):
            output = np.frombuffer(process.stdout.read(width * height), np.uint8)
            if second % STRIDE == 0:
                truth = cv2.warpAffine(light(frames, second), zoom, (width, height))
                found = find_map(truth, output.reshape(height, width))
                places.append(get_inner_points(width, height) @ found.T)

    errors = np.linalg.norm(np.array(places) - places[0], axis=2).max(axis=1)
    print("until minute    median     worst")
    for index, part in enumerate(np.array_split(errors, PARTS), 1):
        print(f"{index * args.minutes / PARTS:12.0f}{np.median(part):10.3f}{part.max():10.3f}")


if __name__ == "__main__":
    main()
