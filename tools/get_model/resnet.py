# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes the weights of a ResNet classifier as a Caffe model."""

import struct
from collections.abc import Sequence
from pathlib import Path

from .formats import Tensor, field, varint


class CaffeResNet:
    """A torchvision-style ResNet as Caffe layers. Its depth and widths follow from the tensors."""

    def __init__(self, name: str, tensors: dict[str, Tensor]) -> None:
        self.tensors = tensors
        self.prototxt = [f'name: "{name}"']
        self.caffemodel = [field(1, name.encode())]

        shape = "shape { dim: 1 dim: 3 dim: 224 dim: 224 }"
        top = self.layer("data", "Input", [], f"input_param {{ {shape} }}")
        top = self.layer("relu", "ReLU", [self.convolve(top, "conv1", "bn1", stride=2)])
        # PyTorch rounds a pooled size down, and Caffe up.
        window = "pool: MAX kernel_size: 3 stride: 2 pad: 1 ceil_mode: false"
        top = self.layer("maxpool", "Pooling", [top], f"pooling_param {{ {window} }}")
        for stage in range(1, 5):
            index = 0
            while f"layer{stage}.{index}.conv1.weight" in tensors:
                top = self.block(top, f"layer{stage}.{index}", 2 if stage > 1 and index == 0 else 1)
                index += 1
        window = "pool: AVE global_pooling: true"
        top = self.layer("avgpool", "Pooling", [top], f"pooling_param {{ {window} }}")
        dense = [tensors["fc.weight"], tensors["fc.bias"]]
        options = f"inner_product_param {{ num_output: {dense[0].shape[0]} }}"
        self.layer("prob", "Softmax", [self.layer("fc", "InnerProduct", [top], options, dense)])

    def layer(
        self,
        name: str,
        kind: str,
        bottoms: Sequence[str],
        options: str = "",
        blobs: Sequence[Tensor] = (),
    ) -> str:
        """Add a layer, and return the name of its output."""
        words = [f'name: "{name}" type: "{kind}"', *(f'bottom: "{b}"' for b in bottoms)]
        self.prototxt.append(f'layer {{ {" ".join(words)} top: "{name}" {options}'.strip() + " }")
        if blobs:
            # Field numbers of Caffe's BlobProto, LayerParameter and NetParameter.
            message = field(1, name.encode()) + field(2, kind.encode())
            for blob in blobs:
                shape = field(1, b"".join(map(varint, blob.shape)))
                message += field(7, field(7, shape) + field(5, blob.data))
            self.caffemodel.append(field(100, message))
        return name

    def convolve(self, bottom: str, name: str, norm: str, stride: int) -> str:
        """Add a convolution with its batch normalisation, which is two layers in Caffe."""
        weight = self.tensors[f"{name}.weight"]
        outputs, _, size, _ = weight.shape
        window = f"kernel_size: {size} stride: {stride} pad: {size // 2}"
        options = f"convolution_param {{ num_output: {outputs} {window} bias_term: false }}"
        top = self.layer(name, "Convolution", [bottom], options, [weight])

        statistics = [self.tensors[f"{norm}.running_{what}"] for what in ("mean", "var")]
        divisor = Tensor([1], struct.pack("<f", 1))
        top = self.layer(norm, "BatchNorm", [top], "", [*statistics, divisor])
        affine = [self.tensors[f"{norm}.{what}"] for what in ("weight", "bias")]
        return self.layer(
            f"{norm}.scale", "Scale", [top], "scale_param { bias_term: true }", affine
        )

    def block(self, bottom: str, name: str, stride: int) -> str:
        """Add a residual block. Its stride belongs to its first 3x3 convolution."""
        depth = 3 if f"{name}.conv3.weight" in self.tensors else 2
        top = shortcut = bottom
        for i in range(1, depth + 1):
            step = stride if i == depth - 1 else 1
            top = self.convolve(top, f"{name}.conv{i}", f"{name}.bn{i}", step)
            if i < depth:
                top = self.layer(f"{name}.relu{i}", "ReLU", [top])
        if f"{name}.downsample.0.weight" in self.tensors:
            shortcut = self.convolve(bottom, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return self.layer(name, "ReLU", [self.layer(f"{name}.sum", "Eltwise", [top, shortcut])])


def write(name: str, tensors: dict[str, Tensor], folder: Path) -> None:
    """Write deploy.prototxt and weights.caffemodel."""
    net = CaffeResNet(name, tensors)
    (folder / "deploy.prototxt").write_text("\n".join(net.prototxt) + "\n", "utf-8")
    with (folder / "weights.caffemodel").open("wb") as weights:
        weights.writelines(net.caffemodel)
