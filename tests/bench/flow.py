#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs patchmatchflow beside OpenCV's DIS, and prints the ratios of their errors and times.

  errors  mean end-point error on each pair in OCLVISION_TEST_DATA/flow, both on grey input
  large   the same in flow-large
  scenes  the same on generated scenes that were held out of development and training
  times   per frame of a clip: ours through a pipeline from NV12, with upload and read-back, and
          the peer's bare call on grey frames. They take turns, and each figure is the median of
          its rounds' means.
  still   the times of a still scene with sensor noise and of vtest.avi, relative to the clip's
  nnf     the mean patch cost of nnf mode on the bike pair

Needs numpy and OpenCV, but not GStreamer's Python bindings.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import cv2
import flow_pairs
import flow_scenes
import numpy as np
import pipeline

CLIP = "/usr/lib/python3/dist-packages/imageio/resources/images/cockatoo.mp4"
VTEST = "/usr/share/doc/opencv-doc/examples/data/vtest.avi"
WARM_UP = 2
SENSOR_NOISE = 2
SCENES = 180
FLO_UNKNOWN = 1e9
# A camera or decoder recycles its frames, so returning each one to the system is not timed either.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(1 << 30)}
# The preset of DIS that each quality is compared with, for errors and for times.
ERROR_PEERS = {"fast": "fast", "balanced": "medium", "best": "medium"}
TIME_PEERS = {"fast": "fast", "balanced": "medium", "best": "full"}


def make_peer(preset: str) -> cv2.DISOpticalFlow:
    peer = cv2.DISOpticalFlow_create(
        cv2.DISOPTICAL_FLOW_PRESET_FAST if preset == "fast" else cv2.DISOPTICAL_FLOW_PRESET_MEDIUM
    )
    if preset == "full":
        peer.setFinestScale(0)
    return peer


def write_frames(folder: Path, frames: list[np.ndarray], caps: str) -> str:
    """Returns a source that plays the frames, whose rows are padded as GStreamer expects."""
    for index, frame in enumerate(frames):
        rows = frame.reshape(len(frame), -1)
        np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4))).tofile(folder / f"{index}.raw")
    return (
        f'multifilesrc location="{folder}/%d.raw" stop-index={len(frames) - 1} '
        f'caps="video/x-raw,{caps},framerate=30/1"'
    )


def describe(frame: np.ndarray, pixel_format: str) -> str:
    return f"format={pixel_format},width={frame.shape[1]},height={frame.shape[0]}"


def compare_errors(
    pairs: Iterable[flow_pairs.Pair], args: argparse.Namespace, folder: Path
) -> None:
    ratios: dict[str, list[float]] = {quality: [] for quality in args.quality}
    device = ""
    print(f"\n{'error in px / DIS = ratio':28}" + "".join(f"{name:>25}" for name in ratios))
    for pair in pairs:
        source = write_frames(folder, [pair.first, pair.second], describe(pair.first, "GRAY8"))
        line = f"{pair.name:28}"
        for quality, column in ratios.items():
            device = pipeline.run(
                f"{source} ! patchmatchflow name=subject device={args.device} quality={quality} "
                "grid-size=1 anchor=previous ! floenc "
                f'! multifilesink name=sink location="{folder}/%d.flo"'
            ).device
            vectors = cv2.readOpticalFlow(str(folder / "1.flo"))
            if vectors.max() > FLO_UNKNOWN:
                print(f"{pair.name} is a scene cut to {quality}, which counts as no motion")
                vectors[:] = 0
            ours = pair.error(vectors)
            peer = pair.error(make_peer(ERROR_PEERS[quality]).calc(pair.first, pair.second, None))
            column.append(ours / peer)
            line += f"{ours:9.3f} /{peer:7.3f} ={ours / peer:5.2f}"
        print(line, flush=True)
    for name, summary in (("geometric mean", statistics.geometric_mean), ("worst", max)):
        print(f"{name:28}" + "".join(f"{summary(column):25.3f}" for column in ratios.values()))
    print(f"device: {device}")


def read_clip(path: str, size: str, count: int) -> list[np.ndarray]:
    """Grey frames, of which `count` follow the warm-up."""
    width, height = map(int, size.split("x"))
    clip = cv2.VideoCapture(path)
    frames = []
    while len(frames) < count + WARM_UP + 1:
        found, frame = clip.read()
        if not found:
            raise SystemExit(f"{path} has only {len(frames)} readable frames.")
        frames.append(cv2.resize(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), (width, height)))
    return frames


def time_peer(preset: str, frames: list[np.ndarray]) -> float:
    peer = make_peer(preset)
    marks = []
    for first, second in pairwise(frames):
        peer.calc(first, second, None)
        marks.append(time.perf_counter())
    return (marks[-1] - marks[WARM_UP - 1]) / (len(marks) - WARM_UP) * 1000


def hold_frames(folder: Path, frames: list[np.ndarray]) -> str:
    """Returns a source of NV12 that holds the frames back until all are read, so that reading
    files is not timed."""
    folder.mkdir()
    chroma = np.full((len(frames[0]) // 2, frames[0].shape[1]), 128, np.uint8)
    source = write_frames(
        folder,
        [np.vstack([frame, chroma]) for frame in frames],
        describe(frames[0], "NV12") + ",colorimetry=1:3:5:1",
    )
    return (
        f"{source} ! queue max-size-bytes=0 max-size-time=0 max-size-buffers=0"
        f" min-threshold-buffers={len(frames) + 1}"
    )


def time_flow(source: str, quality: str, args: argparse.Namespace) -> pipeline.Timing:
    return pipeline.run(
        f"{source} ! patchmatchflow name=subject device={args.device} quality={quality} "
        f"grid-size={args.grid_size} ! fakesink name=sink",
        WARM_UP,
        KEEP_MEMORY,
    )


def compare_times(args: argparse.Namespace, folder: Path) -> None:
    frames = read_clip(args.clip, args.size, args.frames)
    source = hold_frames(folder / "clip", frames)
    print(f"\nms per frame at {args.size}, grid-size={args.grid_size}")
    for quality in args.quality:
        ours, peer = [], []
        for _ in range(args.rounds):
            timing = time_flow(source, quality, args)
            ours.append(timing.mean)
            if not args.no_peer:
                peer.append(time_peer(TIME_PEERS[quality], frames))
        line = f"{quality:9}{statistics.median(ours):8.2f}"
        if peer:
            ratio = statistics.median(ours) / statistics.median(peer)
            line += (
                f"   DIS {TIME_PEERS[quality]:7}{statistics.median(peer):8.2f}   ratio {ratio:.2f}"
            )
        print(f"{line}   on {timing.device}", flush=True)


def compare_still(args: argparse.Namespace, folder: Path) -> None:
    moving = read_clip(args.clip, args.size, args.frames)
    noise = np.random.default_rng(1).normal(0, SENSOR_NOISE, (len(moving), *moving[0].shape))
    scenes = {
        "still": (list((moving[0] + noise).round().clip(0, 255).astype(np.uint8)), moving),
        "vtest.avi": (
            read_clip(VTEST, "768x576", 5 * args.frames),
            read_clip(args.clip, "768x576", args.frames),
        ),
    }
    print(f"\nms per frame / the clip's at the same size = ratio, grid-size={args.grid_size}")
    for name, clips in scenes.items():
        sources = [hold_frames(folder / f"{name}-{i}", clip) for i, clip in enumerate(clips)]
        for quality in args.quality:
            rounds = [
                [time_flow(source, quality, args).mean for source in sources]
                for _ in range(args.rounds)
            ]
            ours, full = map(statistics.median, zip(*rounds, strict=True))
            print(f"{name:10}{quality:9}{ours:8.2f} /{full:8.2f} ={ours / full:5.2f}", flush=True)


def report_nnf(data: Path, args: argparse.Namespace, folder: Path) -> None:
    frames = [cv2.imread(str(data / "bike" / f"bike_{name}.png")) for name in "ab"]
    timing = pipeline.run(
        f"{write_frames(folder, frames, describe(frames[0], 'BGR'))} ! patchmatchflow name=subject "
        f"device={args.device} mode=nnf anchor=previous grid-size=1 patch-size=7 iterations=20 "
        f'! visionjsonenc ! filesink name=sink location="{folder}/nnf.json"',
        warm_up=0,
    )
    cost = json.loads((folder / "nnf.json").read_text().splitlines()[1])["flow"]["match_cost"]
    print(f"\nnnf: mean cost {cost:.4f} in {timing.mean:.1f} ms on {timing.device}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="by default all")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--quality", nargs="+", choices=ERROR_PEERS, default=list(ERROR_PEERS))
    parser.add_argument("--clip", default=CLIP)
    parser.add_argument("--size", default="1280x720", help="with even sides")
    parser.add_argument("--grid-size", type=int, default=1)
    parser.add_argument("--frames", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-peer", action="store_true", help="time only patchmatchflow")
    args = parser.parse_args()

    def data(name: str = "flow") -> Path:
        if "OCLVISION_TEST_DATA" not in os.environ:
            parser.error(f"set OCLVISION_TEST_DATA to the folder that holds {name}/")
        return Path(os.environ["OCLVISION_TEST_DATA"]) / name

    parts = {
        "errors": lambda folder: compare_errors(flow_pairs.read_pairs(data()), args, folder),
        "large": lambda folder: compare_errors(
            flow_pairs.read_pairs(data("flow-large")), args, folder
        ),
        "scenes": lambda folder: compare_errors(
            flow_scenes.generate_pairs("held-out", SCENES), args, folder
        ),
        "times": lambda folder: compare_times(args, folder),
        "still": lambda folder: compare_still(args, folder),
        "nnf": lambda folder: report_nnf(data(), args, folder),
    }
    if unknown := set(args.parts) - set(parts):
        parser.error(f"no part is called {', '.join(unknown)}; there are {', '.join(parts)}")

    print(f"OpenCV {cv2.__version__} on {cv2.getNumThreads()} CPU threads")
    for name in args.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
