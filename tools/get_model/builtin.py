# SPDX-License-Identifier: LGPL-2.1-or-later
"""The models that have a short name: where their weights are, and how they are converted."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from . import cache, detr, hub, resnet
from .formats import Tensor, read_safetensors


class Model(NamedTuple):
    """A trained net whose weights are published under Apache-2.0."""

    weights: hub.Source
    labels: hub.Source  # a configuration with id2label
    write: Callable[[str, dict[str, Tensor], Path], None]
    settings: str  # its model.ini


# timm's repositories hold no class names. This configuration has ImageNet's, in the same order.
IMAGENET_LABELS = hub.Source(
    "microsoft/resnet-50",
    "34c2154c194f829b11125337b98c8f5f9965ff19",
    "config.json",
    69556,
    "a1be0f56d516d0b55f9844ce0fbfe5fb359195cba6c6c102d41ae6c202c84d5e",
)

RESNET_SETTINGS = """\
# Weights: https://huggingface.co/{weights}, by Ross Wightman (Apache-2.0).
# Class names: https://huggingface.co/{labels} (Apache-2.0), after ImageNet and WordNet.
[model]
model-file=deploy.prototxt
weights-file=weights.caffemodel
labels-file=labels.txt
preprocess=imagenet
"""

DETR = ("facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b")
DETR_SETTINGS = """\
# Weights and class names: https://huggingface.co/{weights}, by Facebook AI Research
# (Apache-2.0), trained on COCO.
[model]
model-file=model.onnx
labels-file=labels.txt
preprocess=imagenet
# Any size works. Time grows with the area, and so does the chance of finding small things.
input-size=640x480
# This model scores real objects close to 1, and clutter as high as 0.85.
threshold=0.9
"""

MODELS = {
    "resnet18": Model(
        hub.Source(
            "timm/resnet18.a1_in1k",
            "491b427b45c94c7fb0e78b5474cc919aff584bbf",
            "model.safetensors",
            46807446,
            "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
        ),
        IMAGENET_LABELS,
        resnet.write,
        RESNET_SETTINGS,
    ),
    "resnet50": Model(
        hub.Source(
            "timm/resnet50.a1_in1k",
            "767268603ca0cb0bfe326fa87277f19c419566ef",
            "model.safetensors",
            102469840,
            "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
        ),
        IMAGENET_LABELS,
        resnet.write,
        RESNET_SETTINGS,
    ),
    "detector": Model(
        hub.Source(
            *DETR,
            "model.safetensors",
            166587896,
            "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
        ),
        hub.Source(
            *DETR,
            "config.json",
            4592,
            "e7bcf3992363f27717a863f14b193140ad2e41d4338ee012730e58a92cae17e6",
        ),
        detr.write,
        DETR_SETTINGS,
    ),
}
# 80.4% of ImageNet at top 1 against 71.5%, and inference-interval hides its cost.
DEFAULT_MODEL = "resnet50"


def read_labels(configuration: bytes) -> list[str]:
    """Return each class's first name; its synonyms would only crowd an overlay."""
    names = json.loads(configuration)["id2label"]
    return [names[str(index)].split(",")[0] for index in range(len(names))]


def get(name: str) -> Path:
    """Return the folder of one of MODELS."""
    model = MODELS[name]

    def write(folder: Path) -> None:
        labels = read_labels(hub.read(model.labels))
        (folder / "labels.txt").write_text("\n".join(labels) + "\n", "utf-8")
        model.write(name, read_safetensors(hub.read(model.weights)), folder)
        origins = {"weights": model.weights.repository, "labels": model.labels.repository}
        (folder / cache.SETTINGS).write_text(model.settings.format(**origins), "utf-8")

    return cache.get(name, write)
