# SPDX-License-Identifier: LGPL-2.1-or-later
"""The model download and the demo, against a hub on the loopback interface.

usage: demo_test.py BUILD_FOLDER
"""

import contextlib
import hashlib
import http.server
import importlib.machinery
import importlib.util
import io
import json
import os
import shlex
import signal
import struct
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
from needs import needs_element

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv.pop(1)).resolve()
NAMES = ["tench, Tinca tinca", "grüner Kakadu", "kite"]
WEIGHTS_PATH = "/timm/resnet50.a1_in1k/resolve/main/model.safetensors"


def load_command():
    loader = importlib.machinery.SourceFileLoader("get", f"{ROOT}/tools/gst-oclvision-get-model")
    module = importlib.util.module_from_spec(importlib.util.spec_from_loader("get", loader))
    loader.exec_module(module)
    return module


get_model = load_command()


class TinyResNet:
    """Both kinds of residual block with random weights, run as PyTorch defines them."""

    def __init__(self):
        self.random = np.random.default_rng(1)
        self.tensors = {}

    def weight(self, name, shape, low=-1.0, high=1.0):
        if name not in self.tensors:
            self.tensors[name] = self.random.uniform(low, high, shape).astype("<f4")
        return self.tensors[name]

    @staticmethod
    def windows(x, size, stride):
        padded = np.pad(x, [(0, 0), (size // 2,) * 2, (size // 2,) * 2])
        view = np.lib.stride_tricks.sliding_window_view(padded, (size, size), (1, 2))
        return view[:, ::stride, ::stride]

    def convolve(self, x, name, norm, outputs, size, stride=1):
        bound = 2 / (size * len(x) ** 0.5)
        kernel = self.weight(f"{name}.weight", (outputs, len(x), size, size), -bound, bound)
        y = np.einsum("cyxij,mcij->yxm", self.windows(x, size, stride), kernel)
        y = y - self.weight(f"{norm}.running_mean", outputs, -0.2, 0.2)
        y = y / np.sqrt(self.weight(f"{norm}.running_var", outputs, 0.5, 2) + 1e-5)
        y = y * self.weight(f"{norm}.weight", outputs) + self.weight(
            f"{norm}.bias", outputs, 0, 0.2
        )
        return y.transpose(2, 0, 1)

    def block(self, x, name, outputs, windows):
        y = x
        for i, (size, stride) in enumerate(windows, 1):
            y = self.convolve(y, f"{name}.conv{i}", f"{name}.bn{i}", outputs, size, stride)
            y = np.maximum(y, 0) if i < len(windows) else y
        if x.shape != y.shape:
            x = self.convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", outputs, 1, 2)
        return np.maximum(x + y, 0)

    def run(self, rgb):
        x = ((rgb / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).transpose(2, 0, 1)
        x = np.maximum(self.convolve(x, "conv1", "bn1", 4, 7, 2), 0)
        x = self.windows(x, 3, 2).max((3, 4))
        x = self.block(x, "layer1.0", 4, [(3, 1), (3, 1)])
        x = self.block(x, "layer2.0", 6, [(3, 2), (3, 1)])
        x = self.block(x, "layer3.0", 8, [(1, 1), (3, 2), (1, 1)])
        x = self.block(x, "layer3.1", 8, [(1, 1), (3, 1), (1, 1)])
        logits = self.weight("fc.weight", (3, 8)) @ x.mean((1, 2)) + self.weight("fc.bias", 3)
        return np.exp(logits) / np.exp(logits).sum()

    def to_safetensors(self):
        header, data = {"__metadata__": {"format": "pt"}}, b""
        for name, tensor in {**self.tensors, "bn1.num_batches_tracked": np.int64(7)}.items():
            header[name] = {
                "dtype": "F32" if tensor.dtype == np.float32 else "I64",
                "shape": tensor.shape,
                "data_offsets": [len(data), len(data) + tensor.nbytes],
            }
            data += tensor.tobytes()
        text = json.dumps(header).encode()
        return struct.pack("<Q", len(text)) + text + data


PICTURE = np.random.default_rng(2).integers(0, 256, (224, 224, 3), np.uint8)
NET = TinyResNet()
EXPECTED = NET.run(PICTURE)


class Hub(http.server.BaseHTTPRequestHandler):
    """Serves the server's `files`, by way of a redirect as the real hub does. A list trickles."""

    def do_GET(self):
        self.server.requests.append(self.path)
        content = self.server.files.get(self.path.removeprefix("/stored"))
        if content is None:
            self.send_error(404)
        elif isinstance(content, list):
            self.send_response(200)
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                for part in content:
                    self.wfile.write(part)
                    time.sleep(0.03)
        elif self.path.startswith("/stored"):
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)
        else:
            self.send_response(302)
            self.send_header("Location", "/stored" + self.path)
            self.end_headers()

    def log_message(self, *arguments):
        pass


class WithHub(unittest.TestCase):
    def setUp(self):
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="é ")))
        self.models = self.folder / "cache/gst-oclvision/models"
        self.hub = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub)
        self.hub.files, self.hub.requests = {}, []
        self.url = f"http://127.0.0.1:{self.hub.server_port}"
        threading.Thread(target=self.hub.serve_forever, args=[0.01]).start()
        stack.callback(self.stop_hub)

        settings = {"HF_ENDPOINT": self.url, "XDG_CACHE_HOME": f"{self.folder}/cache"}
        settings |= {"no_proxy": "127.0.0.1", "DISPLAY": "", "WAYLAND_DISPLAY": ""}
        stack.enter_context(mock.patch.dict(os.environ, settings))
        weights = self.publish(get_model.MODELS["resnet50"], NET.to_safetensors())
        labels = json.dumps({"id2label": dict(enumerate(NAMES))}).encode()
        stack.enter_context(mock.patch.dict(get_model.MODELS, resnet50=weights))
        stack.enter_context(
            mock.patch.object(get_model, "LABELS", self.publish(get_model.LABELS, labels))
        )

    def stop_hub(self):
        self.hub.shutdown()
        self.hub.server_close()

    def publish(self, source, content):
        self.hub.files[f"/{source.repository}/resolve/main/{source.name}"] = content
        return source._replace(size=len(content), sha256=hashlib.sha256(content).hexdigest())

    def download(self, expected_status=0):
        """Returns what the command printed: the folder, or else its complaint."""
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            self.assertEqual(get_model.main([]), expected_status, err.getvalue())
        return (err if expected_status else out).getvalue().strip()

    @staticmethod
    def launch(description):
        command = ["gst-launch-1.0", "-q", *shlex.split(description)]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=120).stdout


class Download(WithHub):
    def test_the_converted_model_computes_what_the_original_does(self):
        (self.folder / "picture").write_bytes(PICTURE.tobytes())
        line = self.launch(
            f"filesrc location='{self.folder}/picture' "
            "! rawvideoparse format=rgb width=224 height=224 "
            f"! caffeclassify model-file='{self.download()}' attach-tensor=true "
            "! visionjsonenc ! fdsink"
        )
        result = json.loads(line)
        np.testing.assert_allclose(result["tensor"], EXPECTED, rtol=1e-4)
        labels = {entry["index"]: entry["label"] for entry in result["classes"]}
        self.assertEqual(labels, {0: "tench", 1: "grüner Kakadu", 2: "kite"})

    def test_it_downloads_once_and_again_after_damage(self):
        weights = Path(self.download()) / "weights.caffemodel"
        whole, count = weights.read_bytes(), len(self.hub.requests)
        self.assertEqual(self.download(), str(self.models / "resnet50"))
        self.assertEqual(len(self.hub.requests), count)
        weights.write_bytes(whole[:-1])
        self.download()
        self.assertEqual(weights.read_bytes(), whole)

    def test_a_repair_keeps_what_the_user_wrote(self):
        folder = Path(self.download())
        written = {"model.ini": "[model]\nlabels-file=german.txt\n", "german.txt": "Schleie\n"}
        for name, text in written.items():
            (folder / name).write_text(text)
        (folder / "weights.caffemodel").unlink()
        self.download()
        self.assertTrue(get_model.is_intact(folder))
        self.assertEqual({name: (folder / name).read_text() for name in written}, written)

    def test_another_file_is_refused_and_nothing_is_kept(self):
        right = self.hub.files[WEIGHTS_PATH]
        for wrong in (right[:-1] + b"\1", right[:100], right + b"\0", b"<html>Log in</html>"):
            self.hub.files[WEIGHTS_PATH] = wrong
            self.assertIn("SHA-256", self.download(1))
            self.assertEqual([path.name for path in self.models.iterdir()], [".resnet50.lock"])

    def test_failures_name_the_cause(self):
        del self.hub.files[WEIGHTS_PATH]
        self.assertIn(f"{WEIGHTS_PATH}: Not Found", self.download(1))
        self.stop_hub()
        self.assertIn("Check the network", self.download(1))
        os.environ["XDG_CACHE_HOME"] = f"{self.models}/.resnet50.lock"
        self.assertIn("XDG_CACHE_HOME", self.download(1))


class Demo(WithHub):
    COMMAND = (ROOT / "pipelines/demo", "--build", BUILD)
    PATTERN = "videotestsrc pattern=ball"

    def make_clip(self):
        clip = self.folder / 'a "clip" ! b.avi'
        self.launch(
            f"{self.PATTERN} num-buffers=12 ! video/x-raw,width=160,height=120 "
            f"! jpegenc ! avimux ! filesink location='{self.folder}/clip'"
        )
        return (self.folder / "clip").rename(clip)

    def demo(self, *arguments, expected_status=0):
        done = subprocess.run(
            ["timeout", "-k", "5", "120", *self.COMMAND, *arguments],
            cwd=self.folder,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.assertEqual(done.returncode, expected_status, done.stderr)
        return done.stderr

    def decode_video(self, name):
        video = self.folder / name / "demo.webm"
        return self.launch(f"filesrc location='{video}' ! matroskademux ! vp8dec ! fdsink")

    def read_results(self, name="oclvision-demo"):
        """Returns the JSON lines, having checked that the video has a frame for each."""
        text = (self.folder / name / "demo.jsonl").read_bytes()
        lines, pixels = [json.loads(line) for line in text.splitlines()], self.decode_video(name)
        self.assertEqual(len(pixels), len(lines) * lines[0]["width"] * lines[0]["height"] * 3 // 2)
        return lines

    def test_a_file_with_the_cached_model(self):
        self.download()
        self.stop_hub()
        said = self.demo(self.make_clip())
        lines = self.read_results()
        self.assertEqual([len(line["classes"]) for line in lines], [3] * 12)
        self.assertEqual(lines[5]["flow"]["status"], "ok")
        for part in ("Progress", "oclvision-demo/demo.webm", "oclvision-demo/demo.jsonl"):
            self.assertIn(part, said)

    def test_a_url_without_a_model_still_shows_motion(self):
        self.hub.files = {"/clip.avi": self.make_clip().read_bytes()}
        said = self.demo("--output=else where", "--frames", "7", f"{self.url}/clip.avi")
        lines = self.read_results("else where")
        self.assertEqual(
            [("flow" in line, "classes" in line) for line in lines], [(True, False)] * 7
        )
        self.assertIn("Not Found", said)
        self.assertIn("no classes", said)

    @needs_element("avenc_mpeg4")
    def test_frames_stops_exactly_behind_a_decoder_that_holds_some_back(self):
        self.launch(
            f"{self.PATTERN} num-buffers=40 ! video/x-raw,width=160,height=120,framerate=10/1 "
            f"! avenc_mpeg4 max-bframes=2 ! avimux ! filesink location='{self.folder}/clip'"
        )
        self.demo("--model=none", "--frames=5", "clip")
        times = [line["pts"] for line in self.read_results()]
        self.assertEqual(np.diff(times).tolist(), [100_000_000] * 4)

    def test_a_camera_that_sends_jpegs_over_http(self):
        jpeg = self.launch(f"{self.PATTERN} num-buffers=1 ! jpegenc ! fdsink")
        self.hub.files["/camera"] = [
            b"--frame\r\nContent-Type: image/jpeg\r\n\r\n" + jpeg + b"\r\n"
        ] * 30
        self.assertIn("The video is", self.demo("--model=none", f"{self.url}/camera"))
        self.assertTrue(self.decode_video("oclvision-demo"))

    def test_a_camera_until_ctrl_c(self):
        self.download()
        for name, encoder in (("raw", ""), ("mjpeg", "! jpegenc")):
            camera = f"{self.PATTERN} is-live=true ! video/x-raw,width=160,height=120 {encoder}"
            results = self.folder / name / "demo.jsonl"
            with subprocess.Popen(
                [*self.COMMAND, "--camera", camera, "--output", results.parent],
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            ) as demo:
                end = time.monotonic() + 120
                while not (results.exists() and b'"classes":' in results.read_bytes()):
                    self.assertIsNone(demo.poll())
                    if time.monotonic() > end:
                        break
                    time.sleep(0.02)
                os.killpg(demo.pid, signal.SIGINT)
                try:
                    demo.wait(30)
                except subprocess.TimeoutExpired:
                    os.killpg(demo.pid, signal.SIGKILL)
            self.assertEqual(demo.returncode, 0)
            self.assertIn("classes", self.read_results(name)[-1])

    def test_mistakes_are_named(self):
        self.assertIn("no file or camera gone.mp4", self.demo("gone.mp4", expected_status=1))
        self.assertIn("no option --colour", self.demo("--colour", expected_status=1))
        said = self.demo("--model", "gone.onnx", self.make_clip(), expected_status=1)
        self.assertRegex(said, "ERROR.*gone.onnx")


if __name__ == "__main__":
    unittest.main(verbosity=2, failfast=True)
