#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""The networks on an NVIDIA GPU, through real pipelines, beside PyTorch in the same run.

  nets      five nets against PyTorch and cuDNN replaying a CUDA graph, and against the ceilings
  regions   sixteen regions of a frame against one
  streams   one and many cameras of 1080p30, each with the default flow and ResNet-50
  start     the first result with empty caches, the driver's own included, and with warm ones
  accuracy  fp32 and fp16 against the CPU on the labelled photos; needs OCLVISION_TEST_DATA

On data-centre GPUs our fp32 makes each product of three TF32 ones on tensor cores, which keeps 22
of a float's 24 bits. The peer's fp32, and that ceiling, use no tensor cores.

Needs torch, torchvision and onnx. The build is found as pipeline.py describes; without a build
tree, bench-gpu-cameras and the plugin must be on the usual paths.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import gpu_peer
import numpy as np
from pipeline import BUILD

PRECISIONS = {"fp32": 4, "fp16": 2}  # with the bytes of a weight
FULL_HD = "1920x1080"

folder = tempfile.TemporaryDirectory()
extra_models = []


def run(command, **env):
    if BUILD.is_dir():
        env["PATH"] = f"{BUILD / 'tests' / 'bench'}{os.pathsep}{os.environ['PATH']}"
        env["GST_PLUGIN_PATH_1_0"] = str(BUILD / "gst" / "elements")
    result = subprocess.run(
        command, env=os.environ | env, capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        sys.exit(f"{' '.join(command)}\n{result.stderr}")
    return result.stdout


def run_cameras(elements, env=None, **options):
    flags = [f"--{name}={value}" for name, value in options.items()]
    return json.loads(run(["bench-gpu-cameras", *flags, elements], **(env or {})))


@cache
def export(name):
    net, path = gpu_peer.build(name), Path(folder.name) / f"{name}.onnx"
    gpu_peer.export(net, path)
    return net, path


def classifier(name, precision):
    return f'caffeclassify model-file="{export(name)[1]}" preprocess=imagenet precision={precision}'


def compare_nets():
    bandwidth = gpu_peer.measure_bandwidth_ceiling()
    for precision, weight_bytes in PRECISIONS.items():
        flops = gpu_peer.measure_flops_ceiling(precision)
        print(f"\n{precision}: ceilings of {flops / 1e12:.0f} TFLOP/s, {bandwidth / 1e12:.2f} TB/s")
        print("ms per frame    peer   ours  ratio  of ceiling   ours from 1080p  ratio")
        ratios = []
        for name in gpu_peer.NETS:
            net = export(name)[0]
            peer = gpu_peer.time_net(net, precision)
            reports = [
                run_cameras(classifier(name, precision), size=size, frames=500)
                for size in ("224x224", FULL_HD)
            ]
            small, large = (1000 / report["frames_per_second"] for report in reports)
            floor = 1000 * max(
                gpu_peer.count_flops(net) / flops,
                gpu_peer.count_weights(net) * weight_bytes / bandwidth,
            )
            ratios.append((small / peer, large / peer))
            print(
                f"{name:14} {peer:5.3f}  {small:5.3f}  {small / peer:5.2f}  {floor / small:10.1%}"
                f"   {large:15.3f}  {large / peer:5.2f}"
            )
        small, large = (statistics.geometric_mean(column) for column in zip(*ratios, strict=True))
        print(f"geometric mean {small:19.2f} {large:37.2f}   on {reports[0]['device']}")


def compare_regions():
    print("\nms per 1080p frame    1 region  16 regions  ratio")
    for name in ("squeezenet1_1", "resnet50"):
        for precision in PRECISIONS:
            elements = f"{classifier(name, precision)} inference-region=roi"
            one, many = (
                1000 / run_cameras(elements, size=FULL_HD, regions=count)["frames_per_second"]
                for count in (1, 16)
            )
            print(f"{name:14} {precision} {one:10.3f} {many:11.3f} {many / one:6.2f}")


def run_streams():
    print(
        "\n1080p, flow and ResNet-50              frames/s  cores  delay in ms: median, 99%, worst"
    )
    for processes, streams, rate, precision in (
        (1, 1, 30, "fp32"),
        (1, 32, 0, "fp16"),
        (1, 32, 30, "fp16"),
        (2, 16, 30, "fp16"),
    ):
        elements = f"patchmatchflow ! {classifier('resnet50', precision)}"
        options = {"size": FULL_HD, "streams": streams, "rate": rate, "frames": 120 if rate else 45}
        # Each process starts timing once it is warm, so two of them overlap only in part.
        with ThreadPoolExecutor() as pool:
            runs = [pool.submit(run_cameras, elements, **options) for _ in range(processes)]
        rates, cores, *delays = (
            [run.result()[key] for run in runs]
            for key in ("frames_per_second", "cores", "median_ms", "p99_ms", "worst_ms")
        )
        print(
            f"{processes} x {streams:2} streams, {f'{rate} frames/s' if rate else 'flat out':12}"
            f" {precision} {sum(rates):13.1f} {sum(cores):6.2f}" + " " * 14,
            *(f"{max(delay):6.2f}" for delay in delays),
        )


def time_start():
    print("\nseconds to ResNet-50's first result   empty caches  warm")
    for precision in PRECISIONS:
        with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as drivers:
            env = {"GST_OCLVISION_CACHE": ours, "CUDA_CACHE_PATH": drivers}
            cold, warm = (
                run_cameras(classifier("resnet50", precision), env, frames=1)["first_result_s"]
                for _ in range(2)
            )
        print(f"{precision} {cold:45.2f} {warm:5.2f}")


def classify_photos(photos, settings):
    """The whole output for each photo."""
    links = Path(tempfile.mkdtemp(dir=folder.name))
    for number, photo in enumerate(photos):
        (links / f"{number}.jpg").symlink_to(photo.resolve())
    description = (
        f'multifilesrc location="{links}/%d.jpg" caps=image/jpeg ! jpegdec ! {settings}'
        " attach-tensor=true ! visionjsonenc ! fdsink"
    )
    lines = run(["gst-launch-1.0", "-q", *description.split()]).splitlines()
    if len(lines) != len(photos):
        sys.exit(f"{len(photos)} photos gave {len(lines)} results")
    return np.array([json.loads(line)["tensor"] for line in lines], dtype=float)


def compare_accuracy():
    data = Path(os.environ["OCLVISION_TEST_DATA"])
    photos = sorted((data / "photos" / "imagenet").iterdir())
    folders = [data / "models" / name for name in ("squeezenet_v1.1", "onnx_mobilenet_v1_025")]
    models = {path.name: f'caffeclassify model-file="{path}"' for path in folders + extra_models}
    models |= {
        f"{name}, logits": f"{classifier(name, 'fp32')} softmax=off" for name in gpu_peer.NETS
    }

    print(f"\nagainst the CPU on {len(photos)} photos: error (median, worst), same top class")
    for name, elements in models.items():
        expected = classify_photos(photos, f"{elements} device=cpu")
        print(f"{name:22}", end="")
        for precision in PRECISIONS:
            ours = classify_photos(photos, f"{elements} precision={precision}")
            errors = np.linalg.norm(ours - expected, axis=1) / np.linalg.norm(expected, axis=1)
            same = np.mean(ours.argmax(axis=1) == expected.argmax(axis=1))
            print(f"   {precision} {np.median(errors):.1e} {errors.max():.1e} {same:6.1%}", end="")
        print()


PARTS = {
    "nets": compare_nets,
    "regions": compare_regions,
    "streams": run_streams,
    "start": time_start,
    "accuracy": compare_accuracy,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--model", type=Path, action="append", help="a further one for accuracy")
    arguments = parser.parse_args()
    extra_models += arguments.model or []
    os.environ.setdefault("GST_OCLVISION_DEVICE", "gpu")
    print(gpu_peer.describe())
    for part in arguments.parts:
        PARTS[part]()
