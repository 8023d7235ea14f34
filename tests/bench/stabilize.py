#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs flowstabilize beside ffmpeg's vid.stab, and prints the ratios of their jitter and times.

  jitter  of each clip, as it is and after each stabiliser. Jitter is the root mean square change of
          the motion from frame to frame at four inner points, in pixels. OpenCV's feature tracker
          measures that motion, and the zoom, so neither stabiliser is judged by its own estimate.
  times   per frame of the first clip scaled to 1080p, from raw frames to raw frames

The clips are OCLVISION_TEST_DATA/clips/shaky-* unless others are named. Needs numpy, OpenCV and an
ffmpeg with vid.stab.
"""

import argparse
import os
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pipeline
from raw_video import Video, decode, ffmpeg

# The zoom is measured on every so many frames.
ZOOM_STRIDE = 10


def run_peer(video: Video, *output: str | Path) -> None:
    """Both passes, with vid.stab's defaults and bicubic resampling."""
    source = ("-f", "rawvideo", "-s", f"{video.width}x{video.height}", "-i", video.path)
    motions = video.path.with_suffix(".trf")
    ffmpeg(*source, "-vf", f"vidstabdetect=result={motions}", "-f", "null", "-")
    ffmpeg(*source, "-vf", f"vidstabtransform=input={motions}:interpol=bicubic", *output)


def run_ours(video: Video, properties: str, sink: str) -> pipeline.Timing:
    return pipeline.run(
        f'filesrc location="{video.path}" blocksize={video.width * video.height * 3 // 2} '
        f"! rawvideoparse width={video.width} height={video.height} framerate={video.rate}/1 "
        f"! flowstabilize name=subject {properties} ! {sink} name=sink"
    )


def stabilize(video: Video, properties: str) -> Video:
    output = video.beside(".ours")
    run_ours(video, properties, f'filesink location="{output.path}"')
    return output


def find_map(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The 2x3 affine map that most corners follow."""
    corners = cv2.goodFeaturesToTrack(first, 400, 0.01, first.shape[1] / 80)
    if corners is None:
        return np.eye(2, 3)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(first, second, corners, None, maxLevel=4)
    matrix = None
    if found.sum() >= 3:
        matrix = cv2.estimateAffine2D(corners[found == 1], moved[found == 1])[0]
    return np.eye(2, 3) if matrix is None else matrix


def get_inner_points(width: int, height: int) -> np.ndarray:
    return np.array([[x * width, y * height, 4] for x in (1, 3) for y in (1, 3)]) / 4


def measure_jitter(video: Video) -> float:
    points = get_inner_points(video.width, video.height)
    places = np.array([points @ find_map(*pair).T for pair in pairwise(video.read_luma())])
    return float(np.sqrt((np.diff(places, axis=0) ** 2).sum(axis=2).mean()))


def measure_zoom(video: Video, output: Video) -> float:
    pairs = zip(video.read_luma()[::ZOOM_STRIDE], output.read_luma()[::ZOOM_STRIDE], strict=True)
    return float(np.median([np.linalg.det(find_map(*pair)[:, :2]) for pair in pairs]) ** 0.5)


def compare_jitter(args: argparse.Namespace, folder: Path) -> None:
    names = ("input", "vid.stab", "same zoom", "default", "lookahead=0")
    print(f"{'jitter in px (zoom)':24}" + "".join(f"{name:>14}" for name in names), end="")
    print("  same zoom / vid.stab  lookahead=0 / input")
    for clip in args.clips:
        video = decode(clip, folder / "clip.raw", args.frames)
        peer = video.beside(".peer")
        run_peer(video, "-f", "rawvideo", peer.path)
        zoom = measure_zoom(video, peer)
        results = [(measure_jitter(video), 1.0), (measure_jitter(peer), zoom)]
        for properties in (f"zoom={zoom}", "", "lookahead=0"):
            output = stabilize(video, f"device={args.device} {properties}")
            results.append((measure_jitter(output), measure_zoom(video, output)))
        print(
            f"{clip.stem:24}"
            + "".join(f"{jitter:7.2f} ({zoom:.2f})" for jitter, zoom in results)
            + f"{results[2][0] / results[1][0]:22.2f}{results[4][0] / results[0][0]:21.2f}"
        )


def compare_times(args: argparse.Namespace, folder: Path) -> None:
    video = decode(args.clips[0], folder / "clip.raw", args.frames, (1920, 1080))
    count = len(video.read_luma())

    start = time.perf_counter()
    run_peer(video, "-f", "null", "-")
    peer = (time.perf_counter() - start) * 1e3 / count
    print(f"\nms per 1080p frame\n{'vid.stab':24}{peer:8.1f}")
    for properties in ("", "lookahead=0", "mode=lock"):
        # To the last frame from the start of the process, as for the peer.
        timing = run_ours(video, f"device={args.device} {properties}", "fakesink")
        ours = (timing.first + sum(timing.intervals) + pipeline.WARM_UP * timing.median) / count
        print(f"{properties or 'default':24}{ours:8.1f} = {ours / peer:.2f} on {timing.device}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("clips", nargs="*", type=Path)
    parser.add_argument("--only", choices=["jitter", "times"])
    parser.add_argument("--frames", type=int, default=120)
    parser.add_argument("--device", default="auto")
    args = parser.parse_args()
    data = Path(os.environ.get("OCLVISION_TEST_DATA", ""))
    args.clips = args.clips or sorted(data.glob("clips/shaky-*"))
    if not args.clips:
        parser.error("name a clip, or set OCLVISION_TEST_DATA")

    with tempfile.TemporaryDirectory() as folder:
        if args.only != "times":
            compare_jitter(args, Path(folder))
        if args.only != "jitter":
            compare_times(args, Path(folder))


if __name__ == "__main__":
    main()
