#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""The library as Python sees it: who owns listed objects, and whether the manual's names exist."""

import gc
import re
import resource
import unittest
from pathlib import Path

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstOclVision", "1.0")
from gi.repository import Gst, GstOclVision  # noqa: E402

ROOT = Path(__file__).resolve().parents[2]
STRUCTS = {"Objects": "Object", "Flow": "FlowMeta", "Regions": "RegionMeta"}


def new_buffer(label, count):
    buffer = Gst.Buffer.new()
    things = [GstOclVision.Object.new(label, x, 2, 3, 4) for x in range(count)]
    for thing in things:
        thing.set_landmarks([thing.x, 5])
    GstOclVision.buffer_add_ocl_vision_objects(buffer, 100, 100, things)
    return buffer


class Ownership(unittest.TestCase):
    def test_objects_outlive_their_list_and_buffer(self):
        kept = GstOclVision.buffer_list_ocl_vision_objects(new_buffer("cat", 50))[::2]
        gc.collect()
        # These would take the place of any that were freed.
        others = GstOclVision.buffer_list_ocl_vision_objects(new_buffer("dog", 100))
        self.assertEqual(len(others), 100)
        self.assertEqual(
            [(thing.label, thing.x, thing.get_landmarks()) for thing in kept],
            [("cat", x, [x, 5]) for x in range(0, 50, 2)],
        )

    def test_listing_leaks_nothing(self):
        buffer = new_buffer("cat", 100)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        for _ in range(1000):  # 30 MB of objects
            GstOclVision.buffer_list_ocl_vision_objects(buffer)
        self.assertLess(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before, 5000)


class Manual(unittest.TestCase):
    def test_members_exist(self):
        manual = (ROOT / "docs" / "metadata.md").read_text()
        for heading, struct in STRUCTS.items():
            table = re.search(rf"^### {heading}$.*?^\| Member (.*?)\n\n", manual, re.M | re.S)[1]
            cells = re.findall(r"^\| (`.*?) \|", table, re.M)
            for member in re.findall(r"`(\w+)`", " ".join(cells)):
                self.assertIn(member, dir(getattr(GstOclVision, struct)), struct)

    def test_functions_exist(self):
        headers = "".join(path.read_text() for path in (ROOT / "gst" / "oclvision").glob("*.h"))
        for page in (ROOT / "docs").glob("*.md"):
            text = page.read_text()
            for name in re.findall(r"\b(gst_\w*ocl_vision_\w+) ?\(", text):
                self.assertTrue(f"{name} (" in headers, f"{page.name} names {name}")
            for name in re.findall(r"\bGstOclVision\.(\w+)", text):
                self.assertTrue(hasattr(GstOclVision, name), f"{page.name} names {name}")


if __name__ == "__main__":
    Gst.init([])
    unittest.main()
