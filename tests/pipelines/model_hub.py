# SPDX-License-Identifier: LGPL-2.1-or-later
"""A model hub on the loopback interface, with tiny nets in place of the built-in models."""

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


class TinyDetr(TinyResNet):
    """DETR with random weights and two layers of each kind, run as its paper defines it."""

    WIDTH, HEADS, QUERIES = 16, 8, 5

    def linear(self, x, name, outputs=WIDTH):
        bound = 2 / x.shape[-1] ** 0.5
        weight = self.weight(f"{name}.weight", (outputs, x.shape[-1]), -bound, bound)
        return x @ weight.T + self.weight(f"{name}.bias", outputs, -0.2, 0.2)

    def normalise(self, x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        gain = self.weight(f"{name}.weight", self.WIDTH, 0.5, 1.5)
        return x * gain + self.weight(f"{name}.bias", self.WIDTH, -0.2, 0.2)

    def attend(self, x, name, **inputs):
        q, k, v = (
            self.linear(inputs[key], f"{name}.{key}_proj").reshape(len(inputs[key]), self.HEADS, -1)
            for key in "qkv"
        )
        shares = np.exp(np.einsum("ihd,jhd->hij", q, k) / q.shape[-1] ** 0.5)
        mixed = np.einsum("hij,jhd->ihd", shares / shares.sum(2, keepdims=True), v)
        change = self.linear(mixed.reshape(x.shape), f"{name}.out_proj")
        return self.normalise(x + change, f"{name}_layer_norm")

    def feed_forward(self, x, name):
        change = self.linear(np.maximum(self.linear(x, f"{name}.fc1", 24), 0), f"{name}.fc2")
        return self.normalise(x + change, f"{name}.final_layer_norm")

    def encode_positions(self, height, width):
        half = self.WIDTH // 2
        k = np.arange(half)
        places = (np.indices((height, width)).reshape(2, -1).T + 1) / [height, width] * 2 * np.pi
        angles = places[..., None] / 10000 ** (k // 2 * 2 / half)
        return np.where(k % 2, np.cos(angles), np.sin(angles)).reshape(-1, self.WIDTH)

    def run(self, rgb):
        """Returns each query's class probabilities and box."""
        backbone = "model.backbone.conv_encoder.model"
        x = ((rgb / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).transpose(2, 0, 1)
        x = np.maximum(self.convolve(x, f"{backbone}.conv1", f"{backbone}.bn1", 4, 7, 2), 0)
        x = self.windows(x, 3, 2).max((3, 4))
        x = self.block(x, f"{backbone}.layer1.0", 4, [(1, 1), (3, 1), (1, 1)])
        x = self.block(x, f"{backbone}.layer2.0", 8, [(1, 1), (3, 2), (1, 1)])
        places = self.encode_positions(*x.shape[1:])
        projection = self.weight("model.input_projection.weight", (self.WIDTH, 8, 1, 1))
        memory = x.reshape(8, -1).T @ projection[..., 0, 0].T
        memory += self.weight("model.input_projection.bias", self.WIDTH)
        for name in ("model.encoder.layers.0", "model.encoder.layers.1"):
            placed = memory + places
            memory = self.attend(memory, f"{name}.self_attn", q=placed, k=placed, v=memory)
            memory = self.feed_forward(memory, name)

        shape = (self.QUERIES, self.WIDTH)
        queries, x = (
            self.weight("model.query_position_embeddings.weight", shape, -4, 4),
            np.zeros(shape),
        )
        for name in ("model.decoder.layers.0", "model.decoder.layers.1"):
            x = self.attend(x, f"{name}.self_attn", q=x + queries, k=x + queries, v=x)
            x = self.attend(x, f"{name}.encoder_attn", q=x + queries, k=memory + places, v=memory)
            x = self.feed_forward(x, name)
        x = self.normalise(x, "model.decoder.layernorm")

        scores = np.exp(self.linear(x, "class_labels_classifier", 4))
        for index in range(2):
            x = np.maximum(self.linear(x, f"bbox_predictor.layers.{index}"), 0)
        boxes = 1 / (1 + np.exp(-self.linear(x, "bbox_predictor.layers.2", 4)))
        return scores / scores.sum(1, keepdims=True), boxes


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
