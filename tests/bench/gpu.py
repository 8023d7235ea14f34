#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""The plugin on an NVIDIA GPU, through real pipelines, on OpenCL and on CUDA.

  flow      the flow of 1080p frames at each quality
  nets      five nets against PyTorch and cuDNN replaying a CUDA graph in the same run
  streams   one and many cameras of 1080p30, each with the default flow and ResNet-50
  cameras   H.264 cameras, decoded on the GPU, with flow, a detector, tracks and JSON
  regions   sixteen regions of a frame against one
  start     the first result with empty caches, the driver's own included, and with warm ones
  accuracy  fp32 and fp16 against the CPU on the labelled photos; needs OCLVISION_TEST_DATA

The first four need --footage, a raw H.264 stream of 1080p without B frames, and nvh264dec to decode
it. A number of streams holds if no frame is lost and 99% of the delays are under 100 ms; count it
only from a run of --seconds=60.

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
from functools import cache
from pathlib import Path

import gpu_peer
import numpy as np
from pipeline import BUILD

PRECISIONS = {"fp32": 4, "fp16": 2}  # with the bytes of a weight
FULL_HD = "1920x1080"
RATE = 30
MAX_DELAY_MS = 100

folder = tempfile.TemporaryDirectory()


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
    flags = [f"--{key}" if value is True else f"--{key}={value}" for key, value in options.items()]
    return json.loads(run(["bench-gpu-cameras", *flags, elements], **(env or {})))


def read_footage():
    if arguments.footage is None:
        sys.exit("This part needs --footage.")
    return (
        f'filesrc location="{arguments.footage}" ! h264parse config-interval=-1'
        " ! video/x-h264,stream-format=byte-stream,alignment=au"
    )


@cache
def read_pictures():
    """The footage's first pictures, decoded once: the decoder takes seconds to start."""
    path = Path(folder.name) / "pictures"
    decode = (
        f"nvh264dec ! video/x-raw,format=NV12 ! identity eos-after=50 ! filesink location={path}"
    )
    run(["gst-launch-1.0", "-q", *f"{read_footage()} ! {decode}".split()])
    return f"filesrc location={path} ! rawvideoparse format=nv12 width=1920 height=1080"


def run_footage(elements, source, **options):
    """Runs with the footage in one kind of memory, on the device that the kind is meant for."""
    footage = read_pictures() if source in ("system", "pool") else read_footage()
    if source == "cuda":
        footage += " ! nvh264dec ! video/x-raw(memory:CUDAMemory),format=NV12"
    if source == "pool":
        options["pool"] = True
    env = {"GST_OCLVISION_DEVICE": "cuda"} if source in ("cuda", "encoded") else {}
    return run_cameras(elements, env, footage=footage, **options)


def time_frames(elements, source):
    """The mean milliseconds of a frame, and the whole report."""
    report = run_footage(elements, source, frames=500)
    return 1000 / report["frames_per_second"], report


@cache
def export(name):
    net, path = gpu_peer.build(name), Path(folder.name) / f"{name}.onnx"
    gpu_peer.export(net, path)
    return net, path


def classifier(name, precision):
    return f'caffeclassify model-file="{export(name)[1]}" preprocess=imagenet precision={precision}'


def time_flow():
    print("\nms per 1080p frame   ordinary memory  our pool  CUDA memory  launches")
    for quality in ("fast", "balanced", "best"):
        (system, report), (pool, _), (cuda, _) = (
            time_frames(f"patchmatchflow quality={quality}", source)
            for source in ("system", "pool", "cuda")
        )
        print(
            f"{quality:18} {system:17.3f} {pool:9.3f} {cuda:12.3f}"
            f" {report['launches_per_frame']:9.0f}   on {report['device']}"
        )


def compare_nets():
    bandwidth = gpu_peer.measure_bandwidth_ceiling()
    for precision, weight_bytes in PRECISIONS.items():
        flops = gpu_peer.measure_flops_ceiling(precision)
        print(f"\n{precision}: ceilings of {flops / 1e12:.0f} TFLOP/s, {bandwidth / 1e12:.2f} TB/s")
        print("ms per 1080p frame        peer  our pool  ratio  CUDA memory  ratio  of ceiling")
        ratios = []
        for name in gpu_peer.NETS:
            net = export(name)[0]
            peer = gpu_peer.time_net(net, precision)
            pool, cuda = (
                time_frames(classifier(name, precision), source)[0] for source in ("pool", "cuda")
            )
            floor = 1000 * max(
                gpu_peer.count_flops(net) / flops,
                gpu_peer.count_weights(net) * weight_bytes / bandwidth,
            )
            ratios.append((pool / peer, cuda / peer))
            print(
                f"{name:24} {peer:5.3f} {pool:9.3f} {pool / peer:6.2f} {cuda:12.3f}"
                f" {cuda / peer:6.2f} {floor / cuda:11.1%}"
            )
        pool, cuda = (statistics.geometric_mean(column) for column in zip(*ratios, strict=True))
        print(f"geometric mean {pool:32.2f} {cuda:19.2f}")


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


def run_live(title, elements, runs):
    """Runs each number of streams from its source for --seconds, and a single one briefly."""
    print(f"\n{title}\nstreams  from     frames/s  cores  lost  delay in ms: median, 99%, worst")
    for source, streams in runs:
        seconds = arguments.seconds if streams > 1 else min(arguments.seconds, 5)
        report = run_footage(elements, source, streams=streams, rate=RATE, frames=RATE * seconds)
        holds = report["lost"] == 0 and report["p99_ms"] < MAX_DELAY_MS
        print(
            f"{streams:7}  {source:7} {report['frames_per_second']:9.1f} {report['cores']:6.2f}"
            f" {report['lost']:5} {report['median_ms']:19.1f} {report['p99_ms']:6.1f}"
            f" {report['worst_ms']:6.1f}  {'holds' if holds else 'FAILS'} for {report['seconds']} s"
        )


def run_streams():
    run_live(
        "1080p30, default flow and ResNet-50 in fp16",
        f"patchmatchflow ! {classifier('resnet50', 'fp16')}",
        [(source, int(count)) for source, count in (run.split(":") for run in arguments.streams)],
    )


def run_decoding_cameras():
    if arguments.detector is None:
        sys.exit("This part needs --detector.")
    run_live(
        "H.264 1080p30, fast flow, the detector on every fifth frame, tracks and JSON",
        "nvh264dec max-display-delay=0 ! video/x-raw(memory:CUDAMemory)"
        " ! patchmatchflow quality=fast output=device"
        f' ! visiondetect model-file="{arguments.detector}" inference-interval=5'
        " ! flowtrack ! visionjsonenc",
        [("encoded", count) for count in arguments.cameras],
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
    models = {path.name: f'caffeclassify model-file="{path}"' for path in folders + arguments.model}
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
    "flow": time_flow,
    "nets": compare_nets,
    "streams": run_streams,
    "cameras": run_decoding_cameras,
    "regions": compare_regions,
    "start": time_start,
    "accuracy": compare_accuracy,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--footage", type=Path, help="a raw H.264 stream")
    parser.add_argument("--detector", type=Path, help="the model for cameras, such as YOLOX-nano")
    parser.add_argument("--seconds", type=int, default=60, help="of each run of many streams")
    parser.add_argument(
        "--streams",
        nargs="+",
        default=["pool:1", "cuda:1", "pool:48", "cuda:80"],
        metavar="MEMORY:COUNT",
        help="the runs of streams, from system, pool or cuda memory",
    )
    parser.add_argument("--cameras", nargs="+", type=int, default=[128], metavar="COUNT")
    parser.add_argument(
        "--model", type=Path, action="append", default=[], help="a further one for accuracy"
    )
    arguments = parser.parse_args()
    os.environ.setdefault("GST_OCLVISION_DEVICE", "gpu")
    print(gpu_peer.describe())
    for part in arguments.parts:
        PARTS[part]()
