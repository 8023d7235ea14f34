#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Compares the outputs of real models with those of Caffe, OpenCV and ONNX Runtime.

Without ONNX files as arguments, it takes everything under OCLVISION_TEST_DATA: the outputs of real
Caffe in layers/, the trained models/, and each definition in nets/ with seeded weights. Those come
from the data's companion, ../tools/fill-weights PROTOTXT CAFFEMODEL; without it nets/ is left out.
Any ONNX files are compared with ONNX Runtime, which then has to be installed.
"""

import argparse
import importlib.util
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

SKIP = 77
TOLERANCE = 1e-4
OPEN_SIZE = 96  # for an ONNX input that leaves its size open

try:
    import numpy as np
except ImportError:
    print("skipped: this test needs numpy and OpenCV 4")
    sys.exit(SKIP)


@dataclass
class Case:
    model: Path
    pixels: np.ndarray
    weights: Path | None = None
    output_name: str = ""
    size: int = 0
    peer: str = ""
    expected: np.ndarray | None = None


def noise(*shape, scale=1.0):
    return np.random.default_rng(1).normal(0, scale, shape).astype("f4")


class Runner:
    def __init__(self, program, scratch):
        self.program, self.scratch = program, scratch

    def run(self, case, device):
        source, result = self.scratch / "input", self.scratch / "output"
        case.pixels.astype("f4").tofile(source)
        engine = "reference" if device == "reference" else "device"
        command = [self.program, engine, case.model, case.weights or "", case.output_name]
        command += [case.size, case.size, int(len(case.pixels) > 1), source, result]
        environment = os.environ | {"GST_OCLVISION_DEVICE": device}
        if subprocess.run(map(str, command), env=environment, check=False).returncode != 0:
            return np.full(1, np.nan)
        return np.fromfile(result, "f4")


def with_opencv(case, layer=""):
    import cv2

    net = cv2.dnn.readNet(str(case.model), str(case.weights or ""))
    net.setInput(case.pixels)
    return replace(case, peer="OpenCV", expected=net.forward(layer))


def spell_out_axpy(text):
    """OpenCV 4.6 takes Axpy's bottoms a, x and y for a * y + x; SENet defines it as a * x + y."""
    return re.sub(
        r'type: "Axpy"\s*bottom: (\S+)\s*bottom: (\S+)\s*bottom: (\S+)\s*top: "(\S+)"',
        r'type: "Scale" bottom: \2 bottom: \1 top: "\4/ax" scale_param { axis: 0 } } '
        r'layer { name: "\4/sum" type: "Eltwise" bottom: "\4/ax" bottom: \3 top: "\4"',
        text,
    )


def layer_cases(data):
    for model in sorted(data.glob("layers/*.prototxt")):
        weights = model.with_suffix(".caffemodel")
        yield Case(
            model,
            np.load(data / "layers/blob.npy"),
            weights if weights.exists() else None,
            peer="Caffe",
            expected=np.load(model.with_suffix(".npy")),
        )


def trained_cases(data):
    for name, pixels in [
        ("cifar10_quick_v1", noise(1, 3, 32, 32, scale=40)),
        ("lenet_mnist", noise(1, 1, 28, 28, scale=0.2)),
        ("squeezenet_v1.1", noise(1, 3, 227, 227, scale=40)),
    ]:
        folder = data / "models" / name
        yield with_opencv(Case(folder / "deploy.prototxt", pixels, folder / "weights.caffemodel"))
    yield with_opencv(Case(data / "models/onnx_mnist/model.onnx", noise(1, 1, 28, 28)))
    model = data / "models/onnx_mobilenet_v1_025/model.onnx"
    yield with_opencv(Case(model, noise(1, 3, 128, 128)))


def definition_cases(data, runner):
    """With seeded weights the probabilities are nearly flat, so these compare the logits."""
    filler = data.parent / "tools/fill-weights"
    if not filler.exists():
        print(f"skipped: there is no {filler} to give weights to nets/")
        return
    for model in sorted(data.glob("nets/*.prototxt")):
        if "train_val" in model.name:
            continue
        text = re.sub("#.*", "", model.read_text())
        size = int(re.findall(r"dim: *(\d+)", text)[3])
        copy, weights = runner.scratch / model.name, runner.scratch / "weights"

        # At its own size, VGG-16's weights alone take longer to make than all the rest to run.
        smaller = 64 if "vgg" in model.name else 0
        copy.write_text(text.replace(f"dim: {size}", f"dim: {smaller}") if smaller else text)
        fill = [sys.executable, filler, copy, weights]
        subprocess.run(fill, check=True, stdout=subprocess.DEVNULL)

        layers = re.split(r"\blayers?\s*\{", text)[1:]
        last = layers[-2] if re.search("type: *.?softmax", layers[-1], re.I) else layers[-1]
        name = re.search(r'name: *"(.*?)"', last)[1]
        pixels = noise(1, 3, smaller or size, smaller or size, scale=60)
        case = Case(model, pixels, weights, name, smaller)

        if "ShuffleChannel" in text:  # OpenCV 4.6 cannot parse it
            yield replace(case, peer="plain C", expected=runner.run(case, "reference"))
            continue
        copy.write_text(spell_out_axpy(copy.read_text()))
        case = replace(with_opencv(replace(case, model=copy), name), model=model)
        yield case
        if (train_val := model.with_stem(model.stem + "_train_val")).exists():
            yield replace(case, model=train_val)


def onnx_cases(paths):
    import onnxruntime

    onnxruntime.set_default_logger_severity(3)
    for path in paths:
        session = onnxruntime.InferenceSession(path)
        port = session.get_inputs()[0]
        dims = [d if isinstance(d, int) and d > 0 else 0 for d in port.shape]
        pixels = noise(dims[0] or 1, *(d or OPEN_SIZE for d in dims[1:]))
        expected = session.run(None, {port.name: pixels})[0][:1]
        size = 0 if all(dims[1:]) else OPEN_SIZE
        yield Case(path, pixels[:1], size=size, peer="ONNX Runtime", expected=expected)


def check(runner, cases, devices):
    passed = True
    for case in cases:
        expected = case.expected.astype("f8").ravel()
        for device in devices:
            ours = runner.run(case, device)
            error = np.nan
            if ours.size == expected.size:
                error = np.linalg.norm(ours - expected) / np.linalg.norm(expected)
            passed &= bool(error <= TOLERANCE)
            verdict = "ok" if error <= TOLERANCE else "FAILED"
            name = f"{case.model.parent.name}/{case.model.name}"
            print(f"{verdict} {name} on {device}: {error:.1e} from {case.peer}", flush=True)
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the build's run-model")
    parser.add_argument("onnx", nargs="*", type=Path)
    parser.add_argument(
        "--devices", default="auto", help="separated by commas; nets/ runs on the first only"
    )
    args = parser.parse_intermixed_args()

    devices = args.devices.split(",")
    with tempfile.TemporaryDirectory() as scratch:
        runner = Runner(args.program, Path(scratch))
        if args.onnx:
            results = [check(runner, onnx_cases(args.onnx), devices)]
        elif importlib.util.find_spec("cv2") is None:
            print("skipped: this test needs numpy and OpenCV 4")
            return SKIP
        elif os.path.isdir(folder := os.environ.get("OCLVISION_TEST_DATA", "")):
            data = Path(folder).resolve()
            results = [
                check(runner, layer_cases(data), devices),
                check(runner, trained_cases(data), devices),
                check(runner, definition_cases(data, runner), devices[:1]),
            ]
        else:
            print("skipped: OCLVISION_TEST_DATA", "names no folder" if folder else "is not set")
            return SKIP
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
