# SPDX-License-Identifier: LGPL-2.1-or-later
"""The transformer benchmark's models: the published architectures with seeded random weights."""

import warnings
from pathlib import Path

import torch
import transformers


class Model(torch.nn.Module):
    """A model of the transformers library, with an image in and a tuple out."""

    def __init__(self, inner: torch.nn.Module, outputs: list[str]) -> None:
        super().__init__()
        self.inner = inner
        self.outputs = outputs

    def forward(self, pixel_values: torch.Tensor) -> tuple[torch.Tensor, ...]:
        results = self.inner(pixel_values=pixel_values)
        return tuple(results[name] for name in self.outputs)


def build_detr() -> torch.nn.Module:
    backbone = transformers.ResNetConfig(out_features=["stage4"])
    model = transformers.DetrForObjectDetection(
        transformers.DetrConfig(backbone_config=backbone, num_labels=91)
    )
    # Without trained statistics, the backbone's activations must be kept near 1 by other means.
    for name, module in model.named_modules():
        if isinstance(module, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(module.weight)
            module.weight.data *= 0.25 if name.endswith("layer.2.convolution") else 1
    return model


def build(name: str, outputs: list[str]) -> Model:
    torch.manual_seed(0)
    if name == "vit":
        inner = transformers.ViTForImageClassification(transformers.ViTConfig(num_labels=1000))
    elif name == "dinov2":
        inner = transformers.Dinov2Model(
            transformers.Dinov2Config(hidden_size=384, num_attention_heads=6)
        )
    else:
        inner = build_detr()
    return Model(inner, outputs).eval().requires_grad_(False)


def export(model: Model, shape: tuple[int, ...], exporter: str, path: Path) -> None:
    options = {"external_data": False} if exporter == "dynamo" else {"opset_version": 17}
    path.parent.mkdir(parents=True, exist_ok=True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            model,
            (torch.zeros(shape),),
            str(path),
            input_names=["pixel_values"],
            output_names=model.outputs,
            dynamo=exporter == "dynamo",
            **options,
        )
