#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times ViT-B/16, DINOv2-S and DETR through a pipeline, beside a peer's bare inference.

  export  writes EXPORTS/NAME-EXPORTER/model.onnx, with seeded random weights, where it is missing
  cpu     against ONNX Runtime, on as many threads as the process has cores
  gpu     in fp16, against PyTorch replaying a CUDA graph

Each row also gives the error of the model's first output against ONNX Runtime in fp32. Exports of
the trained models will do as well, with DETR at 640x480.

Needs numpy and onnxruntime, and but for `cpu` also torch and transformers. The build is found as
pipeline.py describes.
"""

import argparse
import json
import os
import statistics
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
import pipeline


@dataclass
class Net:
    outputs: list[str]
    element: str
    height: int = 224
    width: int = 224

    @property
    def shape(self) -> tuple[int, ...]:
        return (1, 3, self.height, self.width)


NETS = {
    "vit": Net(["logits"], "caffeclassify"),
    "dinov2": Net(
        ["last_hidden_state", "pooler_output"], "caffeclassify output-name=pooler_output"
    ),
    "detr": Net(["logits", "pred_boxes"], "visiondetect", 480, 640),
}
PREPROCESSING = "mean=128 scale=0.015625 channel-order=rgb resize-mode=stretch"


def open_session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def measure_error(net: Net, settings: str, frame: Path, expected: np.ndarray) -> float:
    result = frame.with_suffix(".json")
    source = pipeline.still_source(frame, f"format=rgb width={net.width} height={net.height}", 1)
    pipeline.run(
        f"{source} ! caffeclassify {settings} output-name={net.outputs[0]} softmax=off "
        f'attach-tensor=true ! visionjsonenc ! filesink name=sink location="{result}"'
    )
    ours = np.array(json.loads(result.read_text())["tensor"], dtype=float)
    return float(np.linalg.norm(ours - expected.ravel()) / np.linalg.norm(expected))


def open_gpu_peer(name: str) -> Callable[[], float]:
    import gpu_peer
    import transformer_models

    model = transformer_models.build(name, NETS[name].outputs)
    graph = gpu_peer.capture(model, "fp16", NETS[name].shape)
    return lambda: gpu_peer.time_on_device(graph, 30)


def compare(name: str, path: Path, on_gpu: bool, options: argparse.Namespace) -> None:
    net = NETS[name]
    image = np.random.default_rng(0).integers(0, 256, (net.height, net.width, 3), dtype=np.uint8)
    feed = {"pixel_values": (image.transpose(2, 0, 1)[None].astype(np.float32) - 128) / 64}
    session = open_session(path)
    frames = options.frames or (300 if on_gpu else 6)
    settings = f'name=subject model-file="{path}" {PREPROCESSING} ' + (
        "device=gpu precision=fp16" if on_gpu else "device=native"
    )

    def time_cpu_peer() -> float:
        return pipeline.time_calls(lambda: session.run(None, feed), frames)

    time_peer = open_gpu_peer(name) if on_gpu else time_cpu_peer
    with tempfile.TemporaryDirectory() as folder:
        frame = Path(folder) / "frame"
        image.tofile(frame)
        error = measure_error(net, settings, frame, session.run(net.outputs[:1], feed)[0])

        image.ravel()[: image.size // 2].tofile(frame)
        caps = f"format=nv12 width={net.width} height={net.height}"
        source = pipeline.still_source(frame, caps, pipeline.WARM_UP + 1 + frames)
        description = f"{source} ! {net.element} {settings} ! fakesink name=sink"
        rounds = [(pipeline.run(description), time_peer()) for _ in range(options.rounds)]

    ours = statistics.median(timing.median for timing, _ in rounds)
    peer = statistics.median(time for _, time in rounds)
    print(
        f"{path.parent.name:14} error {error:.1e}  {ours:7.2f} ms  {ours / peer:.2f} of the peer "
        f"({peer:7.2f} ms)  {rounds[0][0].device}",
        flush=True,
    )


def export(name: str, exporter: str, path: Path) -> None:
    import transformer_models

    model = transformer_models.build(name, NETS[name].outputs)
    transformer_models.export(model, NETS[name].shape, exporter, path)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=["export", "cpu", "gpu"])
    parser.add_argument("exports", type=Path, metavar="EXPORTS")
    parser.add_argument("--nets", nargs="+", choices=NETS, default=list(NETS))
    parser.add_argument("--exporters", nargs="+", default=["script", "dynamo"])
    parser.add_argument("--frames", type=int, help="per round")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    for name in options.nets:
        for exporter in options.exporters:
            path = options.exports / f"{name}-{exporter}" / "model.onnx"
            if options.part != "export":
                compare(name, path, options.part == "gpu", options)
            elif not path.exists():
                export(name, exporter, path)


if __name__ == "__main__":
    main()
