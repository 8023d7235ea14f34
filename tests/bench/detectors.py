#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times visiondetect beside ONNX Runtime, or measures its AP, on OCLVISION_TEST_DATA/detectors.

Our time is per frame through a pipeline, with conversion, resizing, decoding and suppression; ONNX
Runtime's is its bare inference on the CPU. They take turns for several rounds, and each figure is
the median of its rounds. Needs numpy; onnxruntime is used if it is there.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import coco
import numpy as np
import pipeline

try:
    import onnxruntime
except ImportError:
    onnxruntime = None

TIMED = ["yolox_nano", "nanodet_m_416", "yunet_s_640"]


def write_frame(data: Path, path: Path, width: int, height: int) -> None:
    """The photo with the most objects, so that decoding has work to do."""
    truth = json.loads((data / "coco" / "instances.json").read_text())
    busiest = statistics.mode(entry["image_id"] for entry in truth["annotations"])
    name = next(image["file_name"] for image in truth["images"] if image["id"] == busiest)
    description = (
        f"filesrc location={data}/coco/images/{name} ! jpegdec ! videoconvert ! videoscale "
        f"! video/x-raw,format=I420,width={width},height={height} ! filesink location={path}"
    )
    subprocess.run(["gst-launch-1.0", "-q", *description.split()], check=True)


def open_peer(folder: Path) -> Callable[[], object]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(str(next(folder.glob("*.onnx"))), options)
    image = session.get_inputs()[0]
    feed = {image.name: np.random.default_rng(1).random(image.shape, np.float32)}
    return lambda: session.run(None, feed)


def time_model(folder: Path, frame: Path, options: argparse.Namespace) -> float | None:
    """Prints a row, and returns our time relative to ONNX Runtime's."""
    width, height = options.frame
    source = pipeline.still_source(
        frame, f"format=i420 width={width} height={height}", pipeline.WARM_UP + 1 + options.frames
    )
    peer = open_peer(folder) if onnxruntime is not None else None
    ours, theirs = [], []
    for _ in range(options.rounds):
        timing = pipeline.run(
            f'{source} ! visiondetect name=subject model-file="{folder}" {options.properties} '
            "! fakesink name=sink"
        )
        ours.append(timing.median)
        if peer is not None:
            theirs.append(pipeline.time_calls(peer, options.frames))

    ratio = statistics.median(ours) / statistics.median(theirs) if theirs else None
    beside = f"{ratio:.2f} of ORT ({statistics.median(theirs):5.2f} ms)  " if theirs else ""
    print(f"{folder.name:22}{statistics.median(ours):6.2f} ms  {beside}{timing.device}", flush=True)
    return ratio


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", help="folders under detectors")
    parser.add_argument("--properties", default="", help='such as "device=gpu precision=fp16"')
    parser.add_argument(
        "--frame", nargs=2, type=int, default=[1280, 720], help="width and height, multiples of 8"
    )
    parser.add_argument("--frames", type=int, default=40, help="per round")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--ap", action="store_true", help="measure the AP instead")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    data = Path(os.environ["OCLVISION_TEST_DATA"])
    if options.ap:
        if "BENCH_PIPELINE" not in os.environ:
            os.environ["GST_PLUGIN_PATH_1_0"] = str(pipeline.BUILD / "gst" / "elements")
        for name in options.models or coco.REFERENCE:
            ap = coco.measure(data, f"model-file={data}/detectors/{name} {options.properties}")
            print(f"{name:22}AP {ap:.1f}, and {coco.REFERENCE.get(name)} in ORT", flush=True)
        return

    print(
        f"ORT {onnxruntime.__version__ if onnxruntime else 'absent'}; "
        f"{len(os.sched_getaffinity(0))} cores; {options.frame[0]}x{options.frame[1]} I420"
    )
    with tempfile.TemporaryDirectory() as temporary:
        frame = Path(temporary) / "frame.i420"
        write_frame(data, frame, *options.frame)
        rows = [
            time_model(data / "detectors" / name, frame, options)
            for name in options.models or TIMED
        ]
    if ratios := [ratio for ratio in rows if ratio is not None]:
        print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, worst {max(ratios):.2f}")


if __name__ == "__main__":
    main()
