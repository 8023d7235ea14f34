# SPDX-License-Identifier: LGPL-2.1-or-later
"""The parts of gst-oclvision-get-model. They need only the standard library."""
