#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Lists each frame's objects with box, label, score, id and velocity, from a pad probe.

./objects.py 'filesrc location=street.mp4 ! decodebin' DETECTOR
"""

import sys

import gi  # type: ignore[import-not-found, import-untyped, unused-ignore]

gi.require_version("Gst", "1.0")
gi.require_version("GstOclVision", "1.0")
from gi.repository import Gst, GstOclVision  # type: ignore  # noqa: E402


def print_objects(_pad: Gst.Pad, info: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
    buffer = info.get_buffer()
    # The objects are copies, and may be kept after the buffer is gone.
    for thing in GstOclVision.buffer_list_ocl_vision_objects(buffer):
        print(
            f"{buffer.pts / Gst.SECOND:.2f} s: #{thing.id} {thing.label or 'unlabelled'}"
            f" {thing.score:.2f} at {thing.x},{thing.y} size {thing.w}x{thing.h}"
            f" velocity {thing.velocity_x:+.1f} {thing.velocity_y:+.1f}"
        )
    return Gst.PadProbeReturn.OK


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(f"Usage: {sys.argv[0]} SOURCE DETECTOR")
    Gst.init([])
    pipeline = Gst.parse_launch(
        f"{sys.argv[1]} ! videoconvert ! patchmatchflow ! visiondetect name=detect"
        " ! flowtrack name=track ! fakesink"
    )
    pipeline.get_by_name("detect").set_property("model-file", sys.argv[2])
    pad = pipeline.get_by_name("track").get_static_pad("src")
    pad.add_probe(Gst.PadProbeType.BUFFER, print_objects)

    pipeline.set_state(Gst.State.PLAYING)
    try:
        end = None
        while end is None:  # Python sees Ctrl+C only between the waits.
            end = pipeline.get_bus().timed_pop_filtered(
                100 * Gst.MSECOND, Gst.MessageType.EOS | Gst.MessageType.ERROR
            )
        if end.type == Gst.MessageType.ERROR:
            sys.exit(end.parse_error()[0].message)
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    main()
