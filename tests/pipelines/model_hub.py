# SPDX-License-Identifier: LGPL-2.1-or-later
"""A model hub on the loopback interface, with a tiny ResNet in place of the default model."""

import contextlib
import hashlib
import http.server
import io
import json
import os
import shlex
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

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tools"))
from get_model import builtin, command  # noqa: E402

NAMES = ["tench, Tinca tinca", "grüner Kakadu", "kite"]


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


def to_safetensors(tensors):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, tensor in {**tensors, "bn1.num_batches_tracked": np.int64(7)}.items():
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
        stack.enter_context(mock.patch.dict(builtin.MODELS))
        self.publish_model("resnet50", NET.tensors)

    def stop_hub(self):
        self.hub.shutdown()
        self.hub.server_close()

    def publish(self, source, content):
        self.hub.files[f"/{source.repository}/resolve/{source.revision}/{source.name}"] = content
        return source._replace(size=len(content), sha256=hashlib.sha256(content).hexdigest())

    def publish_model(self, name, tensors):
        model = builtin.MODELS[name]
        labels = json.dumps({"id2label": dict(enumerate(NAMES))}).encode()
        builtin.MODELS[name] = model._replace(
            weights=self.publish(model.weights, to_safetensors(tensors)),
            labels=self.publish(model.labels, labels),
        )

    def download(self, expected_status=0, model=None):
        """Returns what the command printed: the folder, or else its complaint."""
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            self.assertEqual(
                command.main([model] if model else []), expected_status, err.getvalue()
            )
        return (err if expected_status else out).getvalue().strip()

    @staticmethod
    def launch(description):
        command = ["gst-launch-1.0", "-q", *shlex.split(description)]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=120).stdout
