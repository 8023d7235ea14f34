# SPDX-License-Identifier: LGPL-2.1-or-later
"""caffeclassify with trained models on real pictures, beside OpenCV."""

import configparser
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from needs import needs_element

if "OCLVISION_TEST_DATA" not in os.environ:
    print("skipped: OCLVISION_TEST_DATA is not set")
    sys.exit(77)

try:
    import cv2
    import numpy as np

    DATA = Path(os.environ["OCLVISION_TEST_DATA"])
    next(DATA.glob("models/*"))
except (ImportError, StopIteration):
    print("skipped: this needs OpenCV, and models in OCLVISION_TEST_DATA")
    sys.exit(77)

COCKATOO = Path("/usr/lib/python3/dist-packages/imageio/resources/images/cockatoo.mp4")
SULPHUR_CRESTED_COCKATOO = 89
SQUEEZENET = DATA / "models/squeezenet_v1.1"

# The model, its photos, and the side of its input.
MODELS = [
    ("squeezenet_v1.1", "imagenet", 227),
    ("onnx_mobilenet_v1_025", "imagenet", 128),
    ("cifar10_quick_v1", "cifar10", 32),
    ("lenet_mnist", "mnist", 28),
    ("onnx_mnist", "mnist", 28),
]


def run_pipeline(frames, elements):
    """Returns the JSON lines for BGR frames."""
    height, width, _ = frames[0].shape
    with tempfile.TemporaryFile() as raw:
        raw.writelines(cv2.cvtColor(frame, cv2.COLOR_BGR2BGRA).tobytes() for frame in frames)
        raw.seek(0)
        description = (
            f"fdsrc blocksize={4 * width * height} "
            f"! rawvideoparse format=bgrx width={width} height={height} "
            f"! {elements} ! visionjsonenc ! fdsink"
        )
        command = ["gst-launch-1.0", "-q", *description.split()]
        done = subprocess.run(command, stdin=raw, stdout=subprocess.PIPE, check=True)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(lines) == len(frames)
    return lines


class Peer:
    """The model of a folder in OpenCV."""

    def __init__(self, folder, side):
        ini = configparser.ConfigParser()
        ini.read(folder / "model.ini")
        keys = ini["model"]
        files = [str(folder / keys[key]) for key in ("model-file", "weights-file") if key in keys]
        self.net = cv2.dnn.readNet(*files)
        self.side = side
        self.is_grey = "mnist" in folder.name
        self.is_rgb = keys.get("channel-order") == "rgb"
        self.scale = float(keys.get("scale", "1"))
        self.mean = np.float32(keys.get("mean", "0").split(",")).reshape(-1, 1, 1)
        if "mean-file" in keys:
            # The values are the last field of a binaryproto.
            values = (folder / keys["mean-file"]).read_bytes()[-12 * side * side :]
            self.mean = np.frombuffer(values, "<f4").reshape(3, side, side)

    def run(self, bgr):
        pixels = cv2.resize(np.float32(bgr), (self.side, self.side), interpolation=cv2.INTER_AREA)
        if self.is_grey:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)[..., None]
        planes = pixels.transpose(2, 0, 1)[:: -1 if self.is_rgb else 1]
        self.net.setInput(np.ascontiguousarray((planes - self.mean) * self.scale)[None])
        output = self.net.forward().ravel()
        if output.min() >= 0 and abs(output.sum() - 1) < 1e-3:
            return output
        return np.exp(output - output.max()) / np.exp(output - output.max()).sum()


class RealPictures(unittest.TestCase):
    def test_every_model_agrees_with_opencv_and_names_most_photos(self):
        for name, photos, side in MODELS:
            with self.subTest(name):
                folder = DATA / "models" / name
                paths = sorted((DATA / "photos" / photos).iterdir())[:20]
                frames = [cv2.resize(cv2.imread(str(path)), (side, side)) for path in paths]
                lines = run_pipeline(frames, f"caffeclassify model-file={folder} attach-tensor=1")
                peer = Peer(folder, side)
                named = 0
                for path, frame, line in zip(paths, frames, lines, strict=True):
                    expected = peer.run(frame)
                    error = np.linalg.norm(line["tensor"] - expected) / np.linalg.norm(expected)
                    self.assertLess(error, 1e-4, path)
                    truth = int(path.name.split("_")[0])
                    named += truth in [entry["index"] for entry in line["classes"]]
                self.assertGreater(named, len(paths) / 2)

    @unittest.skipUnless(COCKATOO.exists(), "python3-imageio has the clip")
    @needs_element("avdec_h264")
    def test_the_bird_is_named_where_opencv_names_it(self):
        description = (
            f"filesrc location={COCKATOO} ! decodebin ! caffeclassify model-file={SQUEEZENET} "
            "inference-interval=8 ! visionjsonenc ! fdsink"
        )
        output = subprocess.check_output(["gst-launch-1.0", "-q", *description.split()])
        capture, peer = cv2.VideoCapture(str(COCKATOO)), Peer(SQUEEZENET, 227)
        birds = 0
        for line in map(json.loads, output.splitlines()):
            capture.grab()
            if line["frame"] % 8 == 0:
                expected = peer.run(capture.retrieve()[1])
                second, first = np.sort(expected)[-2:]
                # The two decoders' colours differ a little, which can turn a near tie.
                if expected.argmax() == SULPHUR_CRESTED_COCKATOO and first > 1.5 * second:
                    self.assertIn("sulphur-crested cockatoo", line["classes"][0]["label"], line)
                    birds += 1
        self.assertGreater(birds, 2)

    def test_a_photo_that_crosses_a_pan_is_named(self):
        photo = cv2.imread(str(DATA / "photos/imagenet/011_goldfinch.jpg"))
        photo = cv2.resize(photo, (160, 160), interpolation=cv2.INTER_AREA)
        scene = cv2.resize(cv2.imread(str(DATA / "flow/middlebury-grove2/a.png")), (800, 600))
        frames = [scene[40:520, 3 * i : 3 * i + 640].copy() for i in range(20)]
        for i, frame in enumerate(frames):
            frame[150 + i : 310 + i, 60 + 9 * i : 220 + 9 * i] = photo
        lines = run_pipeline(
            frames,
            "patchmatchflow ! motionregions "
            f"! caffeclassify model-file={SQUEEZENET} inference-region=roi",
        )
        for line in lines[5:]:
            self.assertEqual([region["classes"][0]["index"] for region in line["regions"]], [11])


if __name__ == "__main__":
    unittest.main(verbosity=2, failfast=True)
