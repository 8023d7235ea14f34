#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""The plugin on an NVIDIA GPU, through real pipelines, on OpenCL and on CUDA.

  flow      the flow of 1080p frames at each quality
  filters   flowstabilize, and flowinterpolate with a new frame for each that comes in
  nets      five nets against PyTorch and cuDNN replaying a CUDA graph in the same run
  streams   one and many cameras of 1080p30, each with the default flow and ResNet-50
  cameras   H.264 cameras, decoded on the GPU, with flow, a detector, tracks and JSON
  regions   sixteen regions of a frame against one
  start     the first result with empty caches, the driver's own included, and with warm ones
  accuracy  fp32 and fp16 against the CPU on the labelled photos; needs OCLVISION_TEST_DATA

The first five need --footage, a raw H.264 stream of 1080p without B frames, and nvh264dec to decode
it. A number of streams holds if no frame is lost and 99% of the delays are under 100 ms; count it
only from a run of --seconds=60.

On data-centre GPUs our fp32 makes each product of three TF32 ones on tensor cores, which keeps 22
of a float's 24 bits. The peer's fp32, and that ceiling, use no tensor cores.

All but flow, filters and cameras need torch, torchvision and onnx. The build is found as
pipeline.py describes; without a build tree, bench-gpu-cameras and the plugin must be on the usual
paths.
"""

import argparse
import importlib
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from pipeline import BUILD

PRECISIONS = {"fp32": 4, "fp16": 2}  # with the bytes of a weight
FULL_HD = "1920x1080"
RATE = 30
MAX_DELAY_MS = 100

folder = tempfile.TemporaryDirectory()
failures = []


def load_peer():
    """PyTorch takes seconds to load, and not every part needs it."""
    return importlib.import_module("gpu_peer")


def make_environment(**env):
    if BUILD.is_dir():
        env["PATH"] = f"{BUILD / 'tests' / 'bench'}{os.pathsep}{os.environ['PATH']}"
        env["GST_PLUGIN_PATH_1_0"] = str(BUILD / "gst" / "elements")
    return os.environ | env


def launch(description):
    command = ["gst-launch-1.0", "-q", *description.split()]
    result = subprocess.run(
        command, env=make_environment(), capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        sys.exit(f"{' '.join(command)}\n{result.stderr}")
    return result.stdout


def start_cameras(elements, env=None, **options):
    flags = [f"--{key}" if value is True else f"--{key}={value}" for key, value in options.items()]
    return subprocess.Popen(
        ["bench-gpu-cameras", "--gated", *flags, elements],
        env=make_environment(**(env or {})),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def time_alone(process):
    """The report of a warm process. If it fails, it says why, and its figures are not numbers."""
    if process.poll() is None:
        print(file=process.stdin, flush=True)
    if line := process.stdout.readline():
        return json.loads(line)
    failures.append(" ".join(process.args))
    return defaultdict(lambda: math.nan)


def run_each(runs):
    """Yields a report for each set of arguments to start_cameras()."""
    for first in range(0, len(runs), arguments.at_once):
        processes = [start_cameras(**run) for run in runs[first : first + arguments.at_once]]
        for process in processes:
            if not process.stdout.readline():
                process.wait()
        reports = [time_alone(process) for process in processes]
        for process in processes:
            process.stdin.close()
        for process in processes:
            process.wait()
        yield from reports


def run_cameras(**run):
    return next(run_each([run]))


def keep(name, write):
    """The path of a file that `write` makes, unless it is there already."""
    path = arguments.keep / name
    if not path.exists():
        unfinished = path.with_name(f"{os.getpid()}-{name}")
        write(unfinished)
        unfinished.rename(path)
    return path


def read_footage():
    if arguments.footage is None:
        sys.exit("This part needs --footage.")
    return (
        f'filesrc location="{arguments.footage}" ! h264parse config-interval=-1'
        " ! video/x-h264,stream-format=byte-stream,alignment=au"
    )


def read_pictures():
    """The footage's first pictures, decoded once: the decoder takes seconds to start."""
    decode = f"{read_footage()} ! nvh264dec ! video/x-raw,format=NV12 ! identity eos-after=50"
    path = keep(
        f"{arguments.footage.stem}.nv12", lambda to: launch(f'{decode} ! filesink location="{to}"')
    )
    return f'filesrc location="{path}" ! rawvideoparse format=nv12 width=1920 height=1080'


def on_footage(elements, source, **options):
    """A run with the footage in one kind of memory, on the device that the kind is meant for."""
    footage = read_pictures() if source in ("system", "pool") else read_footage()
    if source == "cuda":
        footage += " ! nvh264dec ! video/x-raw(memory:CUDAMemory),format=NV12"
    if source == "pool":
        options["pool"] = True
    env = {"GST_OCLVISION_DEVICE": "cuda"} if source in ("cuda", "encoded") else {}
    return {"elements": elements, "env": env, "footage": footage, **options}


def run_single_streams(pipelines, sources):
    """Yields for each pipeline its reports from the sources."""
    runs = [on_footage(one, it, frames=arguments.frames) for one in pipelines for it in sources]
    return zip(*[run_each(runs)] * len(sources), strict=True)


def get_ms(report):
    return 1000 / report["frames_per_second"]


def classifier(name, precision):
    path = keep(f"{name}.onnx", lambda to: load_peer().export(load_peer().build(name), to))
    return f'caffeclassify model-file="{path}" preprocess=imagenet precision={precision}'


def time_flow():
    qualities = ("fast", "balanced", "best")
    rows = run_single_streams(
        [f"patchmatchflow quality={quality}" for quality in qualities], ("system", "pool", "cuda")
    )
    print("\nms per 1080p frame   ordinary memory  our pool  CUDA memory  launches")
    for quality, (system, pool, cuda) in zip(qualities, rows, strict=True):
        print(
            f"{quality:18} {get_ms(system):17.3f} {get_ms(pool):9.3f} {get_ms(cuda):12.3f}"
            f" {system['launches_per_frame']:9.0f}   on {system['device']}"
        )


def time_filters():
    # The cameras count frames by their timestamps, so the new ones are dropped again.
    double = (
        f"flowinterpolate ! video/x-raw,framerate={2 * RATE}/1"
        f" ! videorate drop-only=true ! video/x-raw,framerate={RATE}/1"
    )
    pipelines = ["flowstabilize", double]
    print("\nms per new 1080p frame   ordinary memory  our pool  launches")
    rows = run_single_streams(pipelines, ("system", "pool"))
    for elements, (system, pool) in zip(pipelines, rows, strict=True):
        print(
            f"{elements.split()[0]:22} {get_ms(system):17.3f} {get_ms(pool):9.3f}"
            f" {system['launches_per_frame']:9.0f}   on {system['device']}"
        )


def compare_nets():
    gpu_peer = load_peer()
    nets = {name: gpu_peer.build(name) for name in gpu_peer.NETS}
    rows = run_single_streams(
        [classifier(name, precision) for precision in PRECISIONS for name in nets], ("pool", "cuda")
    )
    print(gpu_peer.describe())
    bandwidth = gpu_peer.measure_bandwidth_ceiling()
    for precision, weight_bytes in PRECISIONS.items():
        flops = gpu_peer.measure_flops_ceiling(precision)
        print(f"\n{precision}: ceilings of {flops / 1e12:.0f} TFLOP/s, {bandwidth / 1e12:.2f} TB/s")
        print("ms per 1080p frame        peer  our pool  ratio  CUDA memory  ratio  of ceiling")
        ratios = []
        for name, net in nets.items():
            pool, cuda = map(get_ms, next(rows))
            peer = gpu_peer.time_net(net, precision)
            floor = 1000 * max(
                gpu_peer.count_flops(net) / flops,
                gpu_peer.count_weights(net) * weight_bytes / bandwidth,
            )
            ratios.append((pool / peer, cuda / peer))
            print(
                f"{name:24} {peer:5.3f} {pool:9.3f} {pool / peer:6.2f} {cuda:12.3f}"
                f" {cuda / peer:6.2f} {floor / cuda:11.1%}"
            )
        pool, cuda = (
            math.exp(statistics.fmean(map(math.log, column)))
            for column in zip(*ratios, strict=True)
        )
        print(f"geometric mean {pool:32.2f} {cuda:19.2f}")


def compare_regions():
    print("\nms per 1080p frame    1 region  16 regions  ratio")
    for name in ("squeezenet1_1", "resnet50"):
        for precision in PRECISIONS:
            elements = f"{classifier(name, precision)} inference-region=roi"
            one, many = (
                get_ms(run_cameras(elements=elements, size=FULL_HD, regions=count))
                for count in (1, 16)
            )
            print(f"{name:14} {precision} {one:10.3f} {many:11.3f} {many / one:6.2f}")


def judge(report):
    if arguments.flat_out:
        return f"as many frames as {report['frames_per_second'] / RATE:.1f} streams"
    holds = report["lost"] == 0 and report["p99_ms"] < MAX_DELAY_MS
    return f"{'holds' if holds else 'FAILS'} for {report['seconds']} s"


def run_live(title, elements, counts):
    """Runs each number of streams from its source for --seconds, and a single one briefly."""
    runs = [
        on_footage(
            elements,
            source,
            streams=streams,
            rate=0 if arguments.flat_out else RATE,
            frames=RATE * (arguments.seconds if streams > 1 else min(arguments.seconds, 5)),
        )
        for source, streams in counts
    ]
    print(f"\n{title}\nstreams  from     frames/s  cores  lost  delay in ms: median, 99%, worst")
    for (source, streams), report in zip(counts, run_each(runs), strict=True):
        print(
            f"{streams:7}  {source:7} {report['frames_per_second']:9.1f} {report['cores']:6.2f}"
            f" {report['lost']:5} {report['median_ms']:19.1f} {report['p99_ms']:6.1f}"
            f" {report['worst_ms']:6.1f}  {judge(report)} on {report['device']}"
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
            run = {"elements": classifier("resnet50", precision), "env": env, "frames": 1}
            cold, warm = (run_cameras(**run)["first_result_s"] for _ in range(2))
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
    lines = launch(description).splitlines()
    if len(lines) != len(photos):
        sys.exit(f"{len(photos)} photos gave {len(lines)} results")
    return np.array([json.loads(line)["tensor"] for line in lines], dtype=float)


def compare_accuracy():
    data = Path(os.environ["OCLVISION_TEST_DATA"])
    photos = sorted((data / "photos" / "imagenet").iterdir())
    folders = [data / "models" / name for name in ("squeezenet_v1.1", "onnx_mobilenet_v1_025")]
    models = {path.name: f'caffeclassify model-file="{path}"' for path in folders + arguments.model}
    models |= {
        f"{name}, logits": f"{classifier(name, 'fp32')} softmax=off" for name in load_peer().NETS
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
    "filters": time_filters,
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
    parser.add_argument("--frames", type=int, default=500, help="of each run of flow and nets")
    parser.add_argument(
        "--flat-out", action="store_true", help="streams send as fast as they can, not live"
    )
    parser.add_argument(
        "--at-once", type=int, default=1, help="runs that warm up together; each is timed alone"
    )
    parser.add_argument(
        "--keep", type=Path, default=folder.name, help="a folder for exports and decoded pictures"
    )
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
    arguments.keep.mkdir(parents=True, exist_ok=True)
    for part in arguments.parts:
        PARTS[part]()
    if failures:
        sys.exit("\n".join(["These runs failed:", *failures]))
