#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Compares the crossings that visionevents counts in PETS09-S2L1 with those of the true boxes.

    crossings.py TRUTH TRACKS...

TRUTH is the clip's gt.txt. Each TRACKS is the output of `... ! flowtrack ! visionjsonenc` for
vtest.avi. All are played through visionevents with the same random lines, which go through a place
where somebody walks, in any direction, and are from 100 pixels long to right across the frame.

Needs numpy, and the build's library, typelib and plugin on their paths.
"""

import json
import sys
from pathlib import Path

import gi
import numpy as np

gi.require_version("Gst", "1.0")
gi.require_version("GstOclVision", "1.0")
from gi.repository import Gst, GstOclVision  # noqa: E402

WIDTH, HEIGHT, RATE = 768, 576, 10
N_LINES = 256
# The second half, on which nothing was tuned, starts with this frame.
HELD_OUT = 400
# With fewer crossings, a single one is more than 5%.
MIN_CROSSINGS = 20

# For each frame, regions with the keys of the JSON lines.
Tracks = list[list[dict]]


def read_truth(path: Path) -> Tracks:
    rows = np.loadtxt(path, delimiter=",")
    frames: Tracks = [[] for _ in range(int(rows[:, 0].max()))]
    for row in rows[rows[:, 6] > 0].round().astype(int).tolist():
        frames[row[0] - 1].append(dict(zip(("id", "x", "y", "w", "h"), row[1:6], strict=True)))
    return frames


def read_tracks(path: Path) -> Tracks:
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    return [line.get("regions", []) for line in lines if "end" not in line]


def get_foot(box: dict) -> tuple[float, float]:
    return box["x"] + box["w"] / 2, box["y"] + box["h"]


def draw_lines(truth: Tracks) -> np.ndarray:
    random = np.random.default_rng(1)
    middles = random.choice([get_foot(box) for boxes in truth for box in boxes], N_LINES)
    middles += random.normal(0, 20, middles.shape)
    angles = random.uniform(0, 2 * np.pi, N_LINES)
    arms = np.stack([np.cos(angles), np.sin(angles)], 1) * random.uniform(50, 800, (N_LINES, 1))
    return np.stack([middles - arms, middles + arms], 1).round(1)


def count(tracks: Tracks, lines: np.ndarray) -> np.ndarray:
    """The crossings of each line in each frame."""
    text = ";".join(f"{i}:{a[0]},{a[1]} {b[0]},{b[1]}" for i, (a, b) in enumerate(lines))
    pipeline = Gst.parse_launch(
        f"appsrc name=in format=time caps=video/x-raw,format=GRAY8,width={WIDTH},height={HEIGHT}"
        f',framerate={RATE}/1 ! visionevents lines="{text}" ! appsink name=out sync=false'
    )
    pipeline.set_state(Gst.State.PLAYING)
    crossings = np.zeros((len(lines), len(tracks)), int)
    last_frames = {box["id"]: number for number, boxes in enumerate(tracks) for box in boxes}
    for number, boxes in enumerate(tracks):
        buffer = Gst.Buffer.new_allocate(None, WIDTH * HEIGHT, None)
        buffer.pts = number * Gst.SECOND // RATE
        objects = [
            GstOclVision.Object.new("person", *(box[key] for key in "xywh")) for box in boxes
        ]
        for item, box in zip(objects, boxes, strict=True):
            item.id, item.is_tracked = box["id"], True
            item.is_stationary = box.get("stationary", False)
        GstOclVision.buffer_add_ocl_vision_objects(buffer, WIDTH, HEIGHT, objects)
        alive = [identity for identity, last in last_frames.items() if last >= number]
        GstOclVision.buffer_add_ocl_vision_tracks_meta(buffer, 0, alive)
        pipeline.get_by_name("in").emit("push-buffer", buffer)
        result = pipeline.get_by_name("out").emit("pull-sample").get_buffer()
        for event in GstOclVision.buffer_list_ocl_vision_events(result):
            if event.kind == GstOclVision.EventKind.CROSS:
                crossings[int(event.place), number] += 1
    pipeline.set_state(Gst.State.NULL)
    return crossings


def count_every_step(tracks: Tracks, lines: np.ndarray) -> np.ndarray:
    """The same by geometry alone, so that someone who hovers counts again and again."""

    def is_right(start: np.ndarray, end: np.ndarray, point: np.ndarray) -> np.ndarray:
        way, arm = end - start, point - start
        return way[..., 0] * arm[..., 1] > way[..., 1] * arm[..., 0]

    crossings = np.zeros((len(lines), len(tracks)), int)
    first, second = lines[:, 0], lines[:, 1]
    places: dict[int, np.ndarray] = {}
    for number, boxes in enumerate(tracks):
        for box in boxes:
            now = np.array(get_foot(box))
            before, places[box["id"]] = places.get(box["id"], now), now
            changes = is_right(first, second, before) != is_right(first, second, now)
            between = is_right(before, now, first) != is_right(before, now, second)
            crossings[:, number] += changes & between
    return crossings


def compare(name: str, found: np.ndarray, true: np.ndarray) -> None:
    for part, start in (("whole", 0), ("held out", HELD_OUT)):
        ours, theirs = found[:, start:].sum(1), true[:, start:].sum(1)
        busy = theirs >= MIN_CROSSINGS
        errors = 100 * np.abs(ours[busy] / theirs[busy] - 1)
        print(
            f"{name}, {part}: total {100 * (ours.sum() / theirs.sum() - 1):+.1f}%,"
            f" errors add up to {100 * np.abs(ours - theirs).sum() / theirs.sum():.1f}%;"
            f" of {busy.sum()} busy lines {100 * (errors <= 5.001).mean():.0f}% within 5%,"
            f" median {np.median(errors):.1f}%, nine in ten {np.percentile(errors, 90):.1f}%,"
            f" worst {errors.max():.0f}%; of the others"
            f" {100 * (np.abs(ours - theirs)[~busy] <= 1).mean():.0f}% within one crossing"
        )


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    Gst.init(None)
    truth = read_truth(Path(sys.argv[1]))
    lines = draw_lines(truth)
    true, steps = count(truth, lines), count_every_step(truth, lines)
    compare("true boxes against their every step", true, steps)
    for path in map(Path, sys.argv[2:]):
        found = count(read_tracks(path), lines)
        compare(f"{path.name} against the true boxes", found, true)
        compare(f"{path.name} against their every step", found, steps)


if __name__ == "__main__":
    main()
