# SPDX-License-Identifier: LGPL-2.1-or-later
"""COCO's average precision of a visiondetect on the photos in OCLVISION_TEST_DATA/coco."""

import json
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

Record = dict[str, Any]

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
RECALLS = np.linspace(0, 1, 101)
MAX_DETECTIONS = 100

# The AP of ONNX Runtime with each model's usual decoding.
REFERENCE = {
    "yolox_nano": 32.7,
    "nanodet_m_416": 28.1,
    "yolov8n_int8_dynamic": 43.0,
    "yolox_nano_int8_qdq": 32.7,
}


def detect(folder: Path, truth: Record, properties: str) -> list[Record]:
    """The objects in every photo, in the form of COCO's results."""
    categories = sorted(entry["id"] for entry in truth["categories"])
    with tempfile.TemporaryDirectory() as links:
        for number, image in enumerate(truth["images"]):
            Path(links, f"{number}.jpg").symlink_to(
                folder.resolve() / "images" / image["file_name"]
            )
        description = (
            f"multifilesrc location={links}/%d.jpg ! jpegdec ! visiondetect threshold=0.01 "
            f"{properties} ! visionjsonenc ! fdsink"
        )
        lines = subprocess.check_output(["gst-launch-1.0", "-q", *description.split()]).splitlines()
    return [
        {
            "image_id": image["id"],
            "category_id": categories[region["index"]],
            "bbox": [region[key] for key in "xywh"],
            "score": region["score"],
        }
        for image, line in zip(truth["images"], lines, strict=True)
        for region in json.loads(line).get("regions", [])
    ]


def get_overlap(box: list[float], annotation: Record) -> float:
    """Intersection over union; with a crowd, the share of the box that lies in it."""
    (x, y, w, h), (tx, ty, tw, th) = box, annotation["bbox"]
    common = max(min(x + w, tx + tw) - max(x, tx), 0) * max(min(y + h, ty + th) - max(y, ty), 0)
    return float(common / (w * h if annotation.get("iscrowd") else w * h + tw * th - common))


def match(found: list[Record], annotations: list[Record]) -> list[list[float]]:
    """For each object of one photo and class, best first: its score, and then at each threshold 1
    for a hit, 0 for a miss, or NaN if it lies in a crowd."""
    taken: set[tuple[float, int]] = set()
    rows = []
    for entry in sorted(found, key=lambda entry: -entry["score"])[:MAX_DETECTIONS]:
        overlaps = [get_overlap(entry["bbox"], annotation) for annotation in annotations]
        rows.append([entry["score"]])
        for threshold in IOU_THRESHOLDS:
            near = [i for i, overlap in enumerate(overlaps) if overlap >= threshold]
            single = [i for i in near if not annotations[i].get("iscrowd")]
            free = [i for i in single if (threshold, i) not in taken]
            if free:
                taken.add((threshold, max(free, key=overlaps.__getitem__)))
            rows[-1].append(1 if free else np.nan if len(single) < len(near) else 0)
    return rows


def average_precision(truth: Record, found: list[Record]) -> float:
    """In percent, over the ten thresholds and the classes that occur."""
    groups: dict[int, dict[int, tuple[list[Record], list[Record]]]]
    groups = defaultdict(lambda: defaultdict(lambda: ([], [])))
    for side, entries in enumerate((found, truth["annotations"])):
        for entry in entries:
            groups[entry["category_id"]][entry["image_id"]][side].append(entry)

    precisions = []
    for photos in groups.values():
        count = sum(not entry.get("iscrowd") for _, wanted in photos.values() for entry in wanted)
        rows = sorted((row for pair in photos.values() for row in match(*pair)), reverse=True)
        for column in range(1, 1 + len(IOU_THRESHOLDS) if count > 0 else 0):
            hits = np.cumsum([row[column] for row in rows if not np.isnan(row[column])])
            precision = np.append(hits / np.arange(1, len(hits) + 1), 0)
            envelope = np.maximum.accumulate(precision[::-1])[::-1]
            precisions.append(envelope[np.searchsorted(hits / count, RECALLS)].mean())
    return 100 * float(np.mean(precisions))


def measure(data: Path, properties: str) -> float:
    truth = json.loads((data / "coco" / "instances.json").read_text())
    return average_precision(truth, detect(data / "coco", truth, properties))
