# SPDX-License-Identifier: LGPL-2.1-or-later
"""Skipping a test where this GStreamer lacks somebody else's element."""

import subprocess
import unittest


def needs_element(name):
    found = subprocess.run(["gst-inspect-1.0", "--exists", name], check=False).returncode == 0
    return unittest.skipUnless(found, f"this GStreamer has no {name}")
