#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times caffeclassify beside OpenCV's dnn and ONNX Runtime, and compares their logits.

Our time is per frame through a pipeline, with conversion, resizing and read-back; a peer's is its
bare inference. They take turns for several rounds, and each figure is the median of its rounds.

MODELS holds NAME.caffemodel, and NAME.onnx with the same weights, for each NAME.prototxt to be run
from OCLVISION_TEST_DATA/nets. Needs numpy and OpenCV 4; onnxruntime is used if it is there.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pipeline

try:
    import onnxruntime
except ImportError:
    onnxruntime = None

NETS = {
    "CaffeNet": ("bvlc_reference_caffenet", 227, "fc8"),
    "SqueezeNet": ("squeezenet_v1.1", 227, "pool10"),
    "GoogLeNet": ("bvlc_googlenet", 224, "loss3/classifier"),
    "ResNet-50": ("resnet50", 224, "fc1000"),
    "MobileNet-v2": ("mobilenet_v2", 224, "fc7"),
}
MEAN = 117.0


@dataclass
class Net:
    prototxt: Path
    weights: Path
    size: int
    logits: str

    def element(self, device: str) -> str:
        return (
            f'caffeclassify name=subject device={device} model-file="{self.prototxt}" '
            f'weights-file="{self.weights}" mean={MEAN}'
        )


def our_logits(net: Net, device: str, image: np.ndarray, folder: Path) -> np.ndarray:
    frame, result = folder / "frame.bgrx", folder / "result.json"
    cv2.cvtColor(image, cv2.COLOR_BGR2BGRA).tofile(frame)
    source = pipeline.still_source(frame, f"format=bgrx width={net.size} height={net.size}", 1)
    pipeline.run(
        f"{source} ! {net.element(device)} output-name={net.logits} attach-tensor=true "
        f'! visionjsonenc ! filesink name=sink location="{result}"'
    )
    return np.array(json.loads(result.read_text())["tensor"])


def open_peers(net: Net, blob: np.ndarray) -> tuple[dict[str, Callable[[], object]], np.ndarray]:
    """The peers' calls, and OpenCV's logits."""
    dnn = cv2.dnn.readNetFromCaffe(str(net.prototxt), str(net.weights))

    def run_opencv(*output: str) -> np.ndarray:
        dnn.setInput(blob)
        return dnn.forward(*output)

    logits = run_opencv(net.logits).ravel().copy()
    peers = {"OpenCV": run_opencv}
    if onnxruntime is not None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = len(os.sched_getaffinity(0))
        session = onnxruntime.InferenceSession(str(net.weights.with_suffix(".onnx")), options)
        feed = {session.get_inputs()[0].name: blob}
        peers["ORT"] = lambda: session.run(None, feed)
    return peers, logits


def profile(*arguments: object) -> str:
    program = pipeline.BUILD / "tests" / "bench" / "bench-net-profile"
    return subprocess.check_output([program, *map(str, arguments)], text=True)


def compare(
    name: str, net: Net, photo: np.ndarray, ceiling: float, options: argparse.Namespace
) -> dict[tuple[str, str], float]:
    """Prints a row for each device, and returns the time ratios by device and peer."""
    image = cv2.resize(photo, (net.size, net.size))
    peers, expected = open_peers(net, cv2.dnn.blobFromImage(image, mean=(MEAN,) * 3))
    gigaflops = float(re.search(r"([\d.]+) GFLOP;", profile(net.prototxt, net.weights, 1))[1])
    width, height = options.frame
    times: dict[str, list[float]] = {key: [] for key in [*options.devices, *peers]}
    names, ratios = {}, {}

    with tempfile.TemporaryDirectory() as temporary:
        frame = Path(temporary) / "frame.i420"
        cv2.cvtColor(cv2.resize(photo, (width, height)), cv2.COLOR_BGR2YUV_I420).tofile(frame)
        caps = f"format=i420 width={width} height={height}"
        source = pipeline.still_source(frame, caps, pipeline.WARM_UP + 1 + options.frames)
        logits = {d: our_logits(net, d, image, Path(temporary)) for d in options.devices}

        for _ in range(options.rounds):
            for device in options.devices:
                timing = pipeline.run(f"{source} ! {net.element(device)} ! fakesink name=sink")
                times[device].append(timing.median)
                names[device] = timing.device
            for peer, call in peers.items():
                times[peer].append(pipeline.time_calls(call, options.frames))

    for device in options.devices:
        ours = statistics.median(times[device])
        error = np.linalg.norm(logits[device] - expected) / np.linalg.norm(expected)
        row = f"{name:13}{device:11}error {error:.1e}  {ours:6.2f} ms"
        for peer in peers:
            theirs = statistics.median(times[peer])
            ratios[device, peer] = ours / theirs
            row += f"  {ours / theirs:.2f} of {peer} ({theirs:5.2f} ms)"
        print(
            f"{row}  {gigaflops / ours * 1e3 / ceiling:4.0%} of ceiling  {names[device]}",
            flush=True,
        )
    return ratios


def time_start(name: str, net: Net, devices: list[str]) -> None:
    for device in devices:
        description = f"videotestsrc num-buffers=1 ! {net.element(device)} ! fakesink name=sink"
        with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as drivers:
            env = {"GST_OCLVISION_CACHE": ours, "POCL_CACHE_DIR": drivers}
            cold, warm = (pipeline.run(description, env=env) for _ in range(2))
        print(
            f"{name:13}{device:11}first result after {cold.first / 1000:5.2f} s with empty caches, "
            f"{warm.first / 1000:5.2f} s with warm ones  {cold.device}",
            flush=True,
        )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, metavar="MODELS")
    parser.add_argument("--nets", nargs="+", choices=NETS, default=list(NETS))
    parser.add_argument("--devices", nargs="+", default=["auto", "opencl-cpu"])
    parser.add_argument(
        "--frame", nargs=2, type=int, default=[1280, 720], help="width and height, multiples of 8"
    )
    parser.add_argument("--frames", type=int, default=40, help="per round")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--start", action="store_true", help="time the first result instead")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    data = Path(os.environ["OCLVISION_TEST_DATA"])
    nets = {}
    for name in options.nets:
        stem, size, logits = NETS[name]
        weights = options.models / f"{stem}.caffemodel"
        nets[name] = Net(data / "nets" / f"{stem}.prototxt", weights, size, logits)
    if options.start:
        for name, net in nets.items():
            time_start(name, net, options.devices)
        return

    photo = cv2.imread(str(min((data / "photos" / "imagenet").iterdir())))
    ceilings = json.loads(profile())

    print(
        f"OpenCV {cv2.__version__}, ORT {onnxruntime.__version__ if onnxruntime else 'absent'}; "
        f"{len(os.sched_getaffinity(0))} cores; {options.frame[0]}x{options.frame[1]} I420\n"
        f"Ceilings: {ceilings['gflops']} GFLOP/s, {ceilings['gigabytes_per_second']} GB/s. The "
        "share counts the plain algorithm's operations, so Winograd can take it past 100%."
    )
    ratios = [compare(name, net, photo, ceilings["gflops"], options) for name, net in nets.items()]

    for device, peer in ratios[0]:
        column = [row[device, peer] for row in ratios]
        mean = statistics.geometric_mean(column)
        print(f"{device} over {peer}: geometric mean {mean:.2f}, worst {max(column):.2f}")


if __name__ == "__main__":
    main()
