#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Compile the portable and GPU programs under kernels/ to PTX, for device=cuda.

`header` precompiles the built-in functions, which take longer to read than most programs.
`compile` writes one program's variants as C, and `list` the table of ocl/runtime/cuda/ptx.h.
kernels/cuda/variants.ini explains variants.
"""

import argparse
import configparser
import itertools
import re
import subprocess
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

from kernels import Program

VARIANTS = "kernels/cuda/variants.ini"
CAPABILITY = "NVIDIA_CAPABILITY"
OLDEST_CAPABILITY = "50"

# PTX 7.0 is the first with the tensor core instructions of capability 8.0. One header must serve
# all variants, so each is compiled for the oldest GPU, and only its inline PTX may ask for more.
LANGUAGE = [
    *("--target=nvptx64-nvidia-cuda", f"-march=sm_{OLDEST_CAPABILITY}", "-nogpulib", "-O3"),
    *("-Xclang", "-target-feature", "-Xclang", "+ptx70"),
    *("-cl-std=CL1.2", "-cl-no-stdinc", "-D__OPENCL_VERSION__=120", "-DOCL_VECTOR_WIDTH=4"),
    *("-Xclang", "-fdenormal-fp-math-f32=preserve-sign"),
]

# The driver unrolls a loop whose length is a late option, unless it was cut into pieces before.
CODE = ["-fno-verbose-asm", "-Wno-pass-failed", "-mllvm", "-unroll-runtime=false"]

# A program that turns contraction off wants the CPU's results to the bit, so it keeps IEEE's
# division and root. The others get the accuracy that OpenCL C promises.
EXACT = re.compile(r"#\s*pragma\s+OPENCL\s+FP_CONTRACT\s+OFF")
INEXACT = ["-mllvm", "-nvptx-prec-divf32=1", "-mllvm", "-nvptx-prec-sqrtf32=false"]
INEXACT += ["-mllvm", "-nvptx-fma-level=2"]

# BAND() of kernels/cuda/builtins.h reads it.
BAND_PARAMETER = ".param .align 4 .b8 ocl_band[8]"

# clang does not pass on a kernel's group size, by which the driver shares out the registers. So it
# is worked out as a constant of the program.
REQUIRED_GROUP = re.compile(r"reqd_work_group_size\s*(\([^;{#]*?\))\s*\)\)\s*kernel\s+void\s+(\w+)")
GROUP_CONSTANT = re.compile(r"(?m)^\.visible \.const .* ocl_group_(\w+) = (\d+);\n")

Variant = dict[str, str]


def read_variants(root: Path, name: str) -> Iterator[Variant]:
    table = configparser.ConfigParser(interpolation=None)
    table.optionxform = str  # type: ignore[assignment,method-assign]
    table.read_string((root / VARIANTS).read_text("utf-8"))
    for section in table.sections():
        if section.split()[0] != name:
            continue
        axes = [
            [list(zip(names.split(), row.split(), strict=True)) for row in rows.split(",")]
            for names, rows in table[section].items()
        ]
        for choice in itertools.product(*axes):
            yield {option: value for row in choice for option, value in row if value != "*"}


def find_options(source: str) -> tuple[set[str], set[str]]:
    """The names in capitals that a program leaves undefined: as values, and as flags."""
    code = re.sub(r'"[^"\n]*"|#\s*pragma\s+OPENCL.*|\benum\b[^{;]*\{[^}]*\}', "", source)
    name = r"\b[A-Z][A-Z0-9_]+\b"
    defined = set(re.findall(rf"#\s*define\s+({name})", code))
    defined |= set(re.findall(rf"({name})\s*(?:\[|=(?!=))", code))
    defined |= set(re.findall(name, " ".join(re.findall(r"\benum\b[^{;]*\{[^}]*\}", source))))
    flags = set(re.findall(rf"(?:#\s*ifn?def\s+|\bdefined\s*\(?\s*)({name})", code)) - defined
    return set(re.findall(name, code)) - defined - flags, flags


def run(command: list[str], text: str, hint: str = "") -> str:
    result = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode != 0:
        sys.exit(hint or result.returncode)
    return result.stdout


def declare_groups(program: Program) -> list[str]:
    groups = REQUIRED_GROUP.findall(program.source)
    if len(groups) != program.source.count("reqd_work_group_size"):
        sys.exit(f"kernels/{program.name}.cl: put reqd_work_group_size right before `kernel void`")
    constants = [f"constant int ocl_group_{name} = OCL_PRODUCT {sizes};" for sizes, name in groups]
    return ["#define OCL_PRODUCT(x, y, z) ((x) * (y) * (z))", *constants]


def adapt(ptx: str, capability: str) -> str:
    """Make clang's output what ocl/runtime/cuda expects, and drop its comments and indentation."""
    ptx = re.sub(r"\s*\n\s*", "\n", re.sub(r"//.*", "", ptx))
    groups = dict(GROUP_CONSTANT.findall(ptx))

    def open_kernel(match: re.Match[str]) -> str:
        limit = f".maxntid {groups[match[2]]}\n" if match[2] in groups else ""
        return f"{match[1]}, {BAND_PARAMETER})\n{limit}{{\n// start\n"

    ptx = re.sub(r"(\.entry (\w+)\([^)]*)\)\n\{\n", open_kernel, GROUP_CONSTANT.sub("", ptx))
    return re.sub(r"(?m)^\.target .*", f".target sm_{capability}", ptx)


def compile_variant(program: Program, variant: Variant, late: set[str], clang: list[str]) -> str:
    lines = [f"#define {name} {value}" for name, value in variant.items()]
    lines += [f"#ifndef {n}\n#define {n} LATE_OPTION ({n})\n#endif" for n in sorted(late)]
    lines += [program.source, *declare_groups(program)]
    accuracy = [] if EXACT.search(program.source) else INEXACT
    ptx = run(
        [*clang, *LANGUAGE, *CODE, *accuracy, "-x", "cl", "-S", "-", "-o", "-"],
        "\n".join(lines),
        f"kernels/{program.name}.cl does not compile for cuda with {variant}. An option that "
        f"sizes an array or stands in an #if needs its values in {VARIANTS}.",
    )
    if missing := re.findall(r"^\.extern \.func.*?(\w+)\s*(?:\(|$)", ptx, re.MULTILINE):
        sys.exit(f"kernels/{program.name}.cl: kernels/cuda/builtins.h lacks {', '.join(missing)}")
    return adapt(ptx, variant[CAPABILITY])


def embed_variants(root: Path, program: Program, clang: list[str]) -> Iterator[str]:
    late, flags = find_options(program.source) if program.family == "GPU" else (set(), set())
    rows = []
    for index, listed in enumerate(list(read_variants(root, program.name)) or [{}]):
        variant = {CAPABILITY: OLDEST_CAPABILITY} | listed
        ptx = compile_variant(program, variant, late - variant.keys(), clang).encode()
        packed = zlib.compress(ptx, 9)
        escaped = "".join(f"\\{byte:o}" for byte in packed)
        yield f'static const gchar ptx{index}[] = "{escaped}";'
        capability = variant.pop(CAPABILITY)
        fixed = [f"-D{name}={value}" for name, value in variant.items()]
        fixed += [f"-U{name}" for name in sorted(flags - variant.keys())]
        rows.append(
            f'{{ "{" ".join(fixed)}", {capability}, ptx{index}, {len(packed)}, {len(ptx)} }},'
        )
    yield f"const OclPtxVariant ocl_ptx_{program.identifier}[] = {{"
    yield from rows
    yield "{ NULL } };"


def list_programs(names: list[str]) -> Iterator[str]:
    symbols = {name: "ocl_ptx_" + re.sub(r"\W", "_", name) for name in names}
    yield from (f"extern const OclPtxVariant {symbol}[];" for symbol in symbols.values())
    yield "const OclPtxProgram ocl_ptx_programs[] = {"
    yield from (f'{{ "{name}", {symbol} }},' for name, symbol in symbols.items())
    yield "{ NULL } };"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--root", "--output", "--depfile"):
        parser.add_argument(option, type=Path, required=True)
    parser.add_argument("command", choices=["header", "compile", "list"])
    parser.add_argument("--program", action="append", default=[])
    parser.add_argument("--clang", action="append", default=[], help="a word of its command")
    args = parser.parse_args()

    inputs: list[Path] = []
    lines = ["/* Written by build-aux/ptx.py. */", '#include "ocl/runtime/cuda/ptx.h"']
    if args.command == "header":
        inputs += [*args.root.glob("kernels/cuda/*.h"), *args.root.glob("kernels/native/*.h")]
        header = [f"-I{args.root}", str(args.root / "kernels/cuda/builtins.h")]
        output = ["-Xclang", "-emit-pch", "-S", "-o", str(args.output)]
        run([*args.clang, *LANGUAGE, "-x", "cl", *header, *output], "")
    else:
        if args.command == "compile":
            program = Program(args.root, args.program[0])
            inputs += [*program.files, args.root / VARIANTS, Path(__file__).with_name("kernels.py")]
            lines += embed_variants(args.root, program, args.clang)
        else:
            lines += list_programs(args.program)
        args.output.write_text("\n".join(lines) + "\n", "utf-8")
    listed = " ".join(str(path).replace(" ", "\\ ") for path in sorted(inputs))
    args.depfile.write_text(f"{args.output}: {listed}\n", "utf-8")


if __name__ == "__main__":
    main()
