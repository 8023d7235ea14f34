# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes the weights of DETR as an ONNX file that takes a picture of any size.

The net is that of Carion et al., "End-to-End Object Detection with Transformers" (2020), with the
tensors' names of the transformers library. A single picture is never padded, so it has no mask.
"""

import math
from collections.abc import Iterator
from pathlib import Path

from .formats import Tensor
from .onnx_graph import FLOAT, Graph

BACKBONE = "model.backbone.conv_encoder.model"
HEADS = 8
LONGEST_WAVE = 10000  # of the position encoding, in widths of the picture


class Detr:
    """The graph. Its depths and widths follow from the tensors."""

    def __init__(self, name: str, tensors: dict[str, Tensor]) -> None:
        self.tensors = tensors
        self.graph = graph = Graph(name)
        n_queries, self.width = tensors["model.query_position_embeddings.weight"].shape

        features = self.backbone(graph.input("pixel_values", [1, 3, "height", "width"]))
        graph.scope = "input_projection"
        features = graph.node("Conv", features, *self.weights("model.input_projection"))
        places = self.encode_positions(features)
        memory = graph.node("Transpose", graph.reshape(features, 1, self.width, -1), perm=[0, 2, 1])
        for layer in self.numbered("model.encoder.layers", "fc1"):
            memory = self.feed_forward(self.attend_to_self(memory, places, layer), layer)

        keys = graph.node("Add", memory, places)
        queries = graph.constant(tensors["model.query_position_embeddings.weight"])
        x = graph.constant(Tensor([1, n_queries, self.width], bytes(4 * n_queries * self.width)))
        for layer in self.numbered("model.decoder.layers", "fc1"):
            x = self.attend_to_self(x, queries, layer)
            x = self.attend(x, graph.node("Add", x, queries), keys, memory, f"{layer}.encoder_attn")
            x = self.feed_forward(x, layer)
        x = graph.node("LayerNormalization", x, *self.weights("model.decoder.layernorm"))

        (n_classes,) = tensors["class_labels_classifier.bias"].shape
        graph.output("logits", self.linear(x, "class_labels_classifier"), [1, n_queries, n_classes])
        for index in range(2):
            x = graph.node("Relu", self.linear(x, f"bbox_predictor.layers.{index}"))
        boxes = graph.node("Sigmoid", self.linear(x, "bbox_predictor.layers.2"))
        graph.output("pred_boxes", boxes, [1, n_queries, 4])

    def weights(self, layer: str, *kinds: str) -> list[str]:
        """Add these tensors of a layer; by default its weight and its bias."""
        names = (f"{layer}.{kind}" for kind in kinds or ("weight", "bias"))
        return [self.graph.constant(self.tensors[name]) for name in names]

    def numbered(self, prefix: str, part: str) -> Iterator[str]:
        """Yield the names PREFIX.0, PREFIX.1 and so on, for as long as they have this part."""
        index = 0
        while f"{prefix}.{index}.{part}.weight" in self.tensors:
            yield f"{prefix}.{index}"
            index += 1

    # The ResNet

    def convolve(self, x: str, name: str, norm: str, stride: int = 1) -> str:
        """Add a convolution with its batch normalisation."""
        self.graph.scope = name.removeprefix(f"{BACKBONE}.")
        pads = [self.tensors[f"{name}.weight"].shape[-1] // 2] * 4
        x = self.graph.node(
            "Conv", x, *self.weights(name, "weight"), strides=[stride] * 2, pads=pads
        )
        statistics = self.weights(norm, "weight", "bias", "running_mean", "running_var")
        return self.graph.node("BatchNormalization", x, *statistics)

    def bottleneck(self, x: str, name: str, stride: int) -> str:
        """Add a residual block."""
        node = self.graph.node
        y = node("Relu", self.convolve(x, f"{name}.conv1", f"{name}.bn1"))
        y = node("Relu", self.convolve(y, f"{name}.conv2", f"{name}.bn2", stride))
        if f"{name}.downsample.0.weight" in self.tensors:
            x = self.convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return node("Relu", node("Add", self.convolve(y, f"{name}.conv3", f"{name}.bn3"), x))

    def backbone(self, x: str) -> str:
        """Add the ResNet, up to its last map."""
        x = self.graph.node("Relu", self.convolve(x, f"{BACKBONE}.conv1", f"{BACKBONE}.bn1", 2))
        x = self.graph.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        for stage in range(1, 5):
            for index, block in enumerate(self.numbered(f"{BACKBONE}.layer{stage}", "conv1")):
                x = self.bottleneck(x, block, 2 if stage > 1 and index == 0 else 1)
        return x

    # The transformer

    def encode_positions(self, features: str) -> str:
        """Add [1, cells, width]: sines and cosines in turn, of each cell's row and then its column.

        Only the map's shape is read, so all of this is computed once, when the model is loaded.
        """
        graph, half = self.graph, self.width // 2
        rates = [2 * math.pi / LONGEST_WAVE ** (k // 2 * 2 / half) for k in range(half)]
        still = [0.0] * half
        angles = graph.floats([0, math.pi / 2] * half)
        one = graph.scalar(1)
        for axis, shape, factors in ((2, (-1, 1, 1), rates + still), (3, (-1, 1), still + rates)):
            size = graph.node("Shape", features, start=axis, end=axis + 1)
            size = graph.node("Squeeze", graph.node("Cast", size, to=FLOAT))
            counts = graph.node("Range", one, graph.node("Add", size, one), one)
            shares = graph.reshape(graph.node("Div", counts, size), *shape)
            angles = graph.node("Add", angles, graph.node("Mul", shares, graph.floats(factors)))
        return graph.reshape(graph.node("Sin", angles), 1, -1, self.width)

    def linear(self, x: str, name: str) -> str:
        """Add a fully connected layer."""
        node = self.graph.node
        self.graph.scope = name.removeprefix("model.")
        weight, bias = self.weights(name)
        return node("Add", node("MatMul", x, node("Transpose", weight, perm=[1, 0])), bias)

    def add_and_normalise(self, x: str, change: str, norm: str) -> str:
        """Add a residual connection, and the normalisation that follows it."""
        total = self.graph.node("Add", x, change)
        return self.graph.node("LayerNormalization", total, *self.weights(norm))

    def attend(self, x: str, queries: str, keys: str, values: str, name: str) -> str:
        """Add attention with several heads, as a change to x."""
        graph, depth = self.graph, self.width // HEADS

        def split(tensor: str, projection: str, order: list[int]) -> str:
            heads = graph.reshape(self.linear(tensor, f"{name}.{projection}"), 1, -1, HEADS, depth)
            return graph.node("Transpose", heads, perm=order)

        q = split(queries, "q_proj", [0, 2, 1, 3])
        k = split(keys, "k_proj", [0, 2, 3, 1])
        v = split(values, "v_proj", [0, 2, 1, 3])
        graph.scope = name.removeprefix("model.")
        scores = graph.node("Mul", graph.node("MatMul", q, k), graph.scalar(depth**-0.5))
        mixed = graph.node("MatMul", graph.node("Softmax", scores), v)
        joined = graph.reshape(graph.node("Transpose", mixed, perm=[0, 2, 1, 3]), 1, -1, self.width)
        change = self.linear(joined, f"{name}.out_proj")
        return self.add_and_normalise(x, change, f"{name}_layer_norm")

    def attend_to_self(self, x: str, positions: str, layer: str) -> str:
        """Add self-attention. The positions go into its queries and keys, not its values."""
        placed = self.graph.node("Add", x, positions)
        return self.attend(x, placed, placed, x, f"{layer}.self_attn")

    def feed_forward(self, x: str, layer: str) -> str:
        """Add the two fully connected layers that end a transformer's layer."""
        hidden = self.graph.node("Relu", self.linear(x, f"{layer}.fc1"))
        change = self.linear(hidden, f"{layer}.fc2")
        return self.add_and_normalise(x, change, f"{layer}.final_layer_norm")


def write(name: str, tensors: dict[str, Tensor], folder: Path) -> None:
    """Write model.onnx."""
    Detr(name, tensors).graph.save(folder / "model.onnx")
