# SPDX-License-Identifier: LGPL-2.1-or-later
"""What becomes of a new GPU program on device=cuda. The arguments are clang and its built-ins."""

import re
import subprocess
import sys
import tempfile
import unittest
import zlib
from pathlib import Path

TOOL = Path(__file__).parents[2] / "build-aux" / "ptx.py"
CLANG, BUILTINS = sys.argv[1], Path(sys.argv[2]).resolve()


def compile_body(body, variants="", head=""):
    """The PTX of each variant, and the errors."""
    with tempfile.TemporaryDirectory() as folder:
        kernels = Path(folder, "kernels")
        (kernels / "cuda").mkdir(parents=True)
        (kernels / "cuda" / "variants.ini").write_text(variants)
        (kernels / "dialect.h").touch()
        (kernels / "a.gpu.cl").write_text(f"{head} kernel void a (global float *out) {{ {body} }}")
        options = ["--root", folder, "--output", "a.c", "--depfile", "a.d", "--program", "a.gpu"]
        options += [f"--clang={word}" for word in (CLANG, "-include-pch", BUILTINS)]
        result = subprocess.run(
            [sys.executable, "-B", TOOL, "compile", *options],
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )
        table = Path(folder, "a.c").read_text() if result.returncode == 0 else ""
    packed = [text.split("\\")[1:] for text in re.findall(r'\[\] = "(.*)";', table)]
    ptx = [zlib.decompress(bytes(int(byte, 8) for byte in one)).decode() for one in packed]
    return ptx, result.stderr


class NewPrograms(unittest.TestCase):
    def test_an_option_in_an_expression_needs_no_variant(self):
        ptx, errors = compile_body("enum { FIRST, NEXT }; out[NEXT] = GAIN * M_PI_F;")
        self.assertEqual(len(ptx), 1, errors)
        self.assertEqual(re.findall(r"OCL_OPTION_(\w+)", ptx[0]), ["GAIN"])

    def test_an_option_that_sizes_an_array_needs_its_values(self):
        body = "local float room[SIZE]; room[get_local_id (0)] = 1; barrier (1); *out = room[1];"
        self.assertIn("needs its values in kernels/cuda/variants.ini", compile_body(body)[1])

        ptx, errors = compile_body(body, "[a.gpu]\nSIZE = 8, 24")
        sizes = [re.findall(r"room\[(\d+)\]", text) for text in ptx]
        self.assertEqual(sizes, [["32"], ["96"]], errors)

    def test_the_driver_is_told_the_size_of_a_group(self):
        head = "__attribute__ ((reqd_work_group_size (WIDTH / (1 + 1), (3), 1)))"
        ptx, errors = compile_body("*out = 1;", "[a.gpu]\nWIDTH = 64", head)
        self.assertIn(".maxntid 96\n", ptx[0], errors)

    def test_a_function_that_the_driver_would_lack_is_named(self):
        self.assertIn(
            "lacks absent", compile_body("float absent (float); *out = absent (*out);")[1]
        )

    def test_local_memory_is_read_again_after_a_barrier(self):
        ptx, errors = compile_body(
            "local float room[2]; room[get_local_id (0)] = *out; barrier (1);"
            "float first = room[1]; barrier (1); *out = first * room[1];"
        )
        self.assertEqual(ptx[0].count("ld.shared"), 2, errors)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
