#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs flowtrack beside ByteTrack on the people of yolox_nano, and prints HOTA and time per frame.

Both get the same visiondetect. ByteTrack, from PyPI's `trackers`, gets it on every frame and down
to a score of 0.1. Times are those of whole pipelines on the first frames of PETS, with decoding;
ByteTrack's own time is added to that of its detector.

Needs `trackers`, which brings numpy and OpenCV, and gst-launch-1.0.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pipeline
import supervision as sv
from trackers import ByteTrackTracker
from trackers.eval.hota import compute_hota_metrics

PETS_VIDEO = Path("/usr/share/doc/opencv-doc/examples/data/vtest.avi")
FLOWS = {
    "default": "patchmatchflow !",
    "quality=fast": "patchmatchflow quality=fast !",
    "max-size=256": "patchmatchflow quality=fast max-size=256 !",
    "none": "",
}
# The second half of PETS, on which nothing was tuned, starts with this frame.
HELD_OUT = 400

# The rows of each frame are id, left, top, right and bottom.
Tracks = list[np.ndarray]


@dataclass
class Clip:
    name: str
    video: Path
    rate: float
    truth: Tracks

    @property
    def source(self) -> str:
        return f'filesrc location="{self.video}" ! decodebin'


def read_clip(data: Path, name: str, video: Path) -> Clip:
    rows = np.loadtxt(data / "tracks" / name / "gt.txt", delimiter=",")
    rows = rows[rows[:, 6] > 0]
    rows[:, 4:6] += rows[:, 2:4]
    frames = [rows[rows[:, 0] == number, 1:6] for number in range(1, int(rows[:, 0].max()) + 1)]
    return Clip(name, video, cv2.VideoCapture(str(video)).get(cv2.CAP_PROP_FPS), frames)


def shake(clip: Clip, folder: Path) -> Clip:
    """The held-out frames, mirrored, as a camera sees them that pans to and fro and trembles."""
    reader = cv2.VideoCapture(str(clip.video))
    random = np.random.default_rng(1)
    shaken = Clip("shaken", folder / "shaken.y4m", clip.rate, [])
    width, height = (int(reader.get(key)) for key in (3, 4))
    with shaken.video.open("wb") as video:
        video.write(f"YUV4MPEG2 W{width} H{height} F{round(clip.rate)}:1 Ip A1:1 C420\n".encode())
        for number, boxes in enumerate(clip.truth):
            picture = reader.read()[1]
            if number < HELD_OUT:
                continue
            x, y = 60 * np.sin(number / 9), 25 * np.sin(number / 6)
            x, y = (round(value + random.normal(0, 3)) for value in (x, y))
            move = np.array([[-1, 0, width - 1 + x], [0, 1, y]], float)
            picture = cv2.warpAffine(
                picture, move, (width, height), borderMode=cv2.BORDER_REPLICATE
            )
            video.write(b"FRAME\n" + cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420).tobytes())
            moved = boxes[:, [0, 3, 2, 1, 4]] * [1, -1, 1, -1, 1] + [0, width + x, y, width + x, y]
            middles = (moved[:, 1] + moved[:, 3]) / 2
            shaken.truth.append(moved[(middles > 0) & (middles < width)])
    return shaken


def score(truth: Tracks, found: Tracks) -> float:
    overlaps = [
        sv.box_iou_batch(true[:, 1:], ours[:, 1:]).reshape(len(true), len(ours))
        for true, ours in zip(truth, found, strict=True)
    ]
    true_ids, found_ids = ([rows[:, 0].astype(int) for rows in side] for side in (truth, found))
    return 100 * float(compute_hota_metrics(true_ids, found_ids, overlaps)["HOTA"])


def run(description: str, branches: list[str], folder: Path) -> list[list[dict]]:
    """The JSON lines at the end of each branch."""
    description += " tee name=t"
    for index, branch in enumerate(branches):
        description += f" t. ! queue ! {branch} ! visionjsonenc"
        description += f' ! filesink location="{folder}/{index}.jsonl"'
    environment = os.environ | {"GST_PLUGIN_PATH_1_0": str(pipeline.BUILD / "gst" / "elements")}
    subprocess.run(["gst-launch-1.0", "-q", *shlex.split(description)], env=environment, check=True)
    texts = [(folder / f"{index}.jsonl").read_text() for index in range(len(branches))]
    return [[json.loads(line) for line in text.splitlines()] for text in texts]


def get_rows(line: dict, first: str) -> np.ndarray:
    keys = (first, "x", "y", "w", "h")
    rows = np.array([[region[key] for key in keys] for region in line.get("regions", [])], float)
    rows = rows.reshape(-1, 5)
    rows[:, 3:] += rows[:, 1:3]
    return rows


def run_bytetrack(lines: list[dict], rate: float) -> tuple[Tracks, float]:
    """The tracks, and the milliseconds that a frame took."""
    tracker = ByteTrackTracker(frame_rate=rate)
    tracks, seconds = [], 0.0
    for line in lines:
        rows = get_rows(line, "score")
        start = time.perf_counter()
        result = tracker.update(sv.Detections(xyxy=rows[:, 1:], confidence=rows[:, 0]))
        seconds += time.perf_counter() - start
        tracks.append(np.column_stack([result.tracker_id, result.xyxy])[result.tracker_id >= 0])
    return tracks, 1000 * seconds / len(lines)


def print_row(name: str, clips: list[Clip], found: list[Tracks], rest: str) -> None:
    scores = [score(clip.truth, tracks) for clip, tracks in zip(clips, found, strict=True)]
    held_out = score(clips[0].truth[HELD_OUT:], found[0][HELD_OUT:])
    figures = [*scores[:2], statistics.fmean(scores[:2]), held_out, *scores[2:]]
    print(f"| {name} | {' | '.join(f'{value:.1f}' for value in figures)} | {rest} |", flush=True)


def measure_time(clip: Clip, chain: str, frames: int) -> float:
    if frames == 0:
        return float("nan")
    description = f"{clip.source} ! identity eos-after={frames} ! {chain} ! fakesink name=sink"
    return pipeline.run(description).mean


def compare(arguments: argparse.Namespace, data: Path, folder: Path) -> None:
    pets = read_clip(data, "PETS09-S2L1", PETS_VIDEO)
    clips = [pets, read_clip(data, "TUD-Campus", data / "tracks/TUD-Campus/video.mp4")]
    clips.append(shake(pets, folder))
    detector = f'visiondetect model-file="{data}/detectors/yolox_nano" classes=person'
    print("| Tracker | Flow | Interval | PETS | TUD-Campus | Mean | Held out | Shaken ", end="")
    print(f"| Frames detected | ms per frame |\n{'|---' * 10}|")

    chain = f"{detector} threshold=0.1"
    peers = [
        run_bytetrack(run(f"{clip.source} !", [chain], folder)[0], clip.rate) for clip in clips
    ]
    duration = measure_time(pets, chain, arguments.timed_frames) + peers[0][1]
    print_row("ByteTrack | | 1", clips, [peer[0] for peer in peers], f"100% | {duration:.1f}")

    for name in arguments.flows:
        chains = [f"{detector} inference-interval={n} ! flowtrack" for n in arguments.intervals]
        results = [run(f"{clip.source} ! {FLOWS[name]}", chains, folder) for clip in clips]
        for index, interval in enumerate(arguments.intervals):
            found = [[get_rows(line, "id") for line in result[index]] for result in results]
            share = statistics.fmean(line.get("detected", False) for line in results[0][index])
            duration = measure_time(pets, f"{FLOWS[name]} {chains[index]}", arguments.timed_frames)
            rest = f"{share:.0%} | {duration:.1f}"
            print_row(f"`flowtrack` | {name} | {interval}", clips, found, rest)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--flows", nargs="+", choices=FLOWS, default=list(FLOWS))
    parser.add_argument("--intervals", nargs="+", type=int, default=[1, 5, 10, 0])
    parser.add_argument("--timed-frames", type=int, default=100, help="0 leaves the times out")
    arguments = parser.parse_args()
    if "OCLVISION_TEST_DATA" not in os.environ:
        parser.error("OCLVISION_TEST_DATA is not set")
    with tempfile.TemporaryDirectory() as folder:
        compare(arguments, Path(os.environ["OCLVISION_TEST_DATA"]), Path(folder))


if __name__ == "__main__":
    main()
