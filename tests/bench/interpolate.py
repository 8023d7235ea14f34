#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs flowinterpolate beside ffmpeg's minterpolate, on clips without every second frame.

For each clip it prints the luma PSNR of the rebuilt frames, and the time per new frame. A PSNR is
the mean over frames; "pooled" is the gain in the PSNR of their mean squared error. Times run from
the start of the process to its last frame, from a file of raw frames to another.

The clips are cockatoo.mp4, vtest.avi and the shaky and DAVIS clips of OCLVISION_TEST_DATA, unless
others are named. Needs numpy, OpenCV and ffmpeg.
"""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pipeline
from raw_video import Video, decode, ffmpeg

DEBIAN_CLIPS = [
    Path("/usr/lib/python3/dist-packages/imageio/resources/images/cockatoo.mp4"),
    Path("/usr/share/doc/opencv-doc/examples/data/vtest.avi"),
]
RATE = 15


def halve(video: Video, start: int) -> tuple[Video, np.ndarray]:
    """Every second frame from `start` on, and the luma of those between."""
    half = video.beside(".half")
    frames = np.fromfile(video.path, np.uint8).reshape(-1, video.width * video.height * 3 // 2)
    frames[start::2].tofile(half.path)
    return half, video.read_luma()[start + 1 :: 2]


def run_peer(half: Video) -> tuple[Video, float]:
    output = half.beside(".peer")
    start = time.perf_counter()
    ffmpeg(
        *("-f", "rawvideo", "-s", f"{half.width}x{half.height}", "-r", str(RATE), "-i", half.path),
        *("-vf", f"minterpolate=fps={2 * RATE}", "-f", "rawvideo", output.path),
    )
    return output, (time.perf_counter() - start) * 1e3 / (len(output.read_luma()) // 2)


def run_ours(half: Video, args: argparse.Namespace) -> tuple[Video, float, str]:
    output = half.beside(".ours")
    timing = pipeline.run(
        f'filesrc location="{half.path}" blocksize={half.width * half.height * 3 // 2} '
        f"! rawvideoparse width={half.width} height={half.height} framerate={RATE}/1 "
        f"! flowinterpolate name=subject device={args.device} quality={args.quality} "
        f'! video/x-raw,framerate={2 * RATE}/1 ! filesink name=sink location="{output.path}"',
        warm_up=0,
    )
    count = len(half.read_luma()) - 1
    return output, (timing.first + sum(timing.intervals)) / count, timing.device


def measure(frames: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """The mean PSNR, and that of the mean squared error."""
    pairs = zip(frames, truth, strict=True)
    errors = np.array([np.square(a.astype(np.float32) - b).mean() for a, b in pairs])
    # A perfect frame counts as one that is off by its rounding.
    ratios = 10 * np.log10(255**2 / np.maximum([*errors, errors.mean()], 1 / 12))
    return float(ratios[:-1].mean()), float(ratios[-1])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("clips", nargs="*", type=Path)
    parser.add_argument("--start", type=int, default=0, help="the first frame")
    parser.add_argument("--frames", type=int, default=61)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--quality", default="balanced")
    args = parser.parse_args()
    data = Path(os.environ.get("OCLVISION_TEST_DATA", ""))
    clips = args.clips or [
        *DEBIAN_CLIPS,
        *sorted(data.glob("clips/shaky-*")),
        *sorted(data.glob("tracks/davis-*/video.mp4")),
    ]

    gains, device = [], ""
    print(f"{'':22}{'dB':>7}{'peer':>7}{'gain':>7}{'pooled':>7}{'ms':>8}{'peer':>8}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        for clip in clips:
            video = decode(clip, Path(folder) / "clip.raw", args.start + args.frames)
            half, truth = halve(video, args.start)
            peer, peer_time = run_peer(half)
            ours, our_time, device = run_ours(half, args)
            # minterpolate leaves out the last intervals.
            count = len(peer.read_luma()) // 2
            mine = measure(ours.read_luma()[1::2][:count], truth[:count])
            theirs = measure(peer.read_luma()[1::2], truth[:count])
            gains.append(mine[0] - theirs[0])
            print(
                f"{clip.parent.name if clip.stem == 'video' else clip.stem:22}"
                f"{mine[0]:7.2f}{theirs[0]:7.2f}{gains[-1]:+7.2f}{mine[1] - theirs[1]:+7.2f}"
                f"{our_time:8.1f}{peer_time:8.1f}{our_time / peer_time:7.2f}",
                flush=True,
            )
    print(f"The mean gain is {statistics.fmean(gains):+.2f} dB, on {device}.")


if __name__ == "__main__":
    main()
