# SPDX-License-Identifier: LGPL-2.1-or-later
"""The kernel compiler refuses the by-value structs that a driver is known to get wrong."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TOOL = Path(__file__).parents[2] / "build-aux" / "kernels.py"


def embed(types):
    with tempfile.TemporaryDirectory() as folder:
        kernels = Path(folder, "kernels")
        kernels.mkdir()
        (kernels / "dialect.h").touch()
        (kernels / "a.cl").write_text(f"{types}\nkernel void a (global float *out, Args args) {{}}")
        options = ["--root", folder, "--output", "a.c", "--depfile", "a.d", "embed", "a"]
        return subprocess.run(
            [sys.executable, TOOL, *options],
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )


class ByValueStructs(unittest.TestCase):
    def test_flat_arrays_pass(self):
        result = embed(
            "typedef struct { float rows[2][8]; } Other; typedef struct { int a, b; } Pair;"
            "typedef struct { float m[12]; Pair pairs[3]; } Args;"
        )
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_arrays_of_arrays_fail(self):
        for types in (
            "typedef struct { float m[3][4]; } Args;",
            "typedef struct { float m[3][4]; } Inner; typedef struct { Inner inner; } Args;",
            "typedef float Row[4]; typedef struct { Row m[3]; } Args;",
        ):
            result = embed(types)
            self.assertNotEqual(result.returncode, 0, types)
            self.assertIn("array of arrays", result.stderr)


if __name__ == "__main__":
    unittest.main()
