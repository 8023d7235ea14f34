#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reads each frame's vectors, as a numpy array, and its classes from an appsink.

./appsink.py 'filesrc location=clip.mp4 ! decodebin' MODEL
"""

import sys

import gi  # type: ignore[import-not-found, import-untyped, unused-ignore]
import numpy as np

gi.require_version("Gst", "1.0")
gi.require_version("GstOclVision", "1.0")
from gi.repository import Gst, GstOclVision  # type: ignore  # noqa: E402


def describe(buffer: Gst.Buffer) -> str:
    text = "no motion known"
    flow = GstOclVision.buffer_get_ocl_vision_flow_meta(buffer)
    if flow is not None and flow.status == GstOclVision.FlowStatus.OK:
        field = np.frombuffer(flow.get_vectors().get_data(), np.float32)
        field = field.reshape(flow.grid_height, flow.grid_width, 2)
        x, y = field.mean(axis=(0, 1))
        text = f"motion {x:+.1f} {y:+.1f}"

    classes = GstOclVision.buffer_get_ocl_vision_class_meta(buffer)
    if classes is not None and classes.get_n_classes() > 0:
        _, _, label, score = classes.get_class(0)
        text += f", {label or 'unlabelled'} {score:.2f}"
    return text


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(f"Usage: {sys.argv[0]} SOURCE MODEL")
    Gst.init([])
    pipeline = Gst.parse_launch(
        f"{sys.argv[1]} ! videoconvert ! patchmatchflow ! caffeclassify name=classify"
        " ! appsink name=sink sync=false max-buffers=2"
    )
    pipeline.get_by_name("classify").set_property("model-file", sys.argv[2])
    sink = pipeline.get_by_name("sink")

    pipeline.set_state(Gst.State.PLAYING)
    try:
        while True:
            # An error alone does not wake a waiting appsink.
            sample = sink.emit("try-pull-sample", 100 * Gst.MSECOND)
            if sample is not None:
                # A meta lives as long as its buffer. The array is a copy and may be kept.
                print(describe(sample.get_buffer()))
            if failure := pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR):
                sys.exit(failure.parse_error()[0].message)
            if sample is None and sink.get_property("eos"):
                break
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    main()
