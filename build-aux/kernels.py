#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Turn the OpenCL C programs under kernels/ into parts of the engine.

`embed` writes the C table of ocl/runtime/programs.h: every program's source and signatures.
`compile` builds one program ahead of time, for one instruction set of device=native.
kernels/dialect.h gives the rules that make both possible.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

INCLUDE = re.compile(r'\s*#\s*include\s+"([^"]+)"')
COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
ATTRIBUTE = r"(?:__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)\s*)*"
KERNEL = re.compile(rf"\b(?:__)?kernel\s+{ATTRIBUTE}void\s+{ATTRIBUTE}(\w+)\s*\(([^()]*)\)")
NOT_PORTABLE = re.compile(
    r"\b(u?long\d*|double\d*|barrier|(?:__)?local|atom(?:ic)?_\w+|image[123]d_t)\b"
)
TYPEDEF = re.compile(
    r"\btypedef\s+(struct\b[^{;]*\{.*?\}|[^;{]+?)\s*(\w+)\s*(\[[^;]*)?;", re.DOTALL
)
SCALAR_TYPES = {"int": "OCL_ARG_INT", "uint": "OCL_ARG_UINT", "float": "OCL_ARG_FLOAT"}
MAX_PARAMETERS = 32


@dataclass
class Parameter:
    type: str
    name: str

    @property
    def arg_type(self) -> str:
        if "*" in self.type:
            return "OCL_ARG_BUFFER"
        return SCALAR_TYPES.get(self.type.removeprefix("const "), "OCL_ARG_STRUCT")


@dataclass
class Kernel:
    name: str
    parameters: list[Parameter]


def blank_comments(text: str) -> str:
    """Drop comments, keep the line count, and keep a macro that spans one in one piece."""
    in_macro = re.compile(r"[ \t]*\\\n")

    def blank(match: re.Match[str]) -> str:
        newline = "\\\n" if in_macro.match(text, match.end()) else "\n"
        return " " + newline * match[0].count("\n")

    return COMMENT.sub(blank, text)


def nests_arrays(declarations: str, types: dict[str, tuple[str, str]]) -> bool:
    """Whether C text, or a type that it names, has or could make an array of arrays."""
    named = [types[word] for word in re.findall(r"\w+", declarations) if word in types]
    return bool(re.search(r"\]\s*\[", declarations)) or any(
        extent or nests_arrays(body, types) for body, extent in named
    )


class Program:
    """A .cl file with the dialect and its includes pasted in."""

    def __init__(self, root: Path, name: str) -> None:
        self.name = name
        self.identifier = re.sub(r"\W", "_", name)
        self.family = name.rpartition(".")[2].upper() if "." in name else "PORTABLE"
        self.files: list[Path] = []
        lines = [*self._paste(root, "kernels/dialect.h"), *self._paste(root, f"kernels/{name}.cl")]
        self.source = "\n".join(lines) + "\n"
        self.kernels = [self._parse(match) for match in KERNEL.finditer(self.source)]
        if not self.kernels:
            sys.exit(f"kernels/{name}.cl: no `kernel void name (...)` found")
        types = {name: (body, extent) for body, name, extent in TYPEDEF.findall(self.source)}
        for kernel in self.kernels:
            for parameter in kernel.parameters:
                if parameter.arg_type == "OCL_ARG_STRUCT" and nests_arrays(parameter.type, types):
                    sys.exit(
                        f"kernels/{name}.cl: {kernel.name} takes `{parameter.name}` by value, so "
                        f"{parameter.type} cannot hold an array of arrays or an array's typedef"
                    )

    def _paste(self, root: Path, relative: str) -> Iterator[str]:
        path = root / relative
        if path in self.files:
            return
        self.files.append(path)
        yield f'#line 1 "{relative}"'
        for number, line in enumerate(blank_comments(path.read_text("utf-8")).splitlines(), 1):
            if include := INCLUDE.match(line):
                yield from self._paste(root, include[1])
                yield f'#line {number + 1} "{relative}"'
            elif self.family == "PORTABLE" and (word := NOT_PORTABLE.search(line)):
                sys.exit(f"{relative}:{number}: a portable program cannot use `{word[0]}`")
            else:
                yield "" if line.strip() == "#pragma once" else line.rstrip()

    def _parse(self, match: re.Match[str]) -> Kernel:
        parameters = []
        for text in match[2].split(","):
            parts = re.fullmatch(r"(.*[ *])(\w+)", " ".join(text.split()))
            if parts is None or "#" in text:
                sys.exit(f"kernels/{self.name}.cl: cannot read `{text.strip()}` of {match[1]}")
            parameters.append(Parameter(parts[1].strip(), parts[2]))
        if len(parameters) > MAX_PARAMETERS:
            sys.exit(f"kernels/{self.name}.cl: {match[1]} has over {MAX_PARAMETERS} parameters")
        return Kernel(match[1], parameters)

    def symbol(self, kernel: Kernel, target: str) -> str:
        return f"ocl_native_{self.identifier}_{kernel.name}_{target}"


def c_string(text: str) -> str:
    escaped = (re.sub(r'([\\"?])', r"\\\1", line) for line in text.splitlines())
    return "\n".join(f'  "{line}\\n"' for line in escaped)


def embed_program(program: Program, targets: list[str]) -> Iterator[str]:
    rows = []
    for kernel in program.kernels:
        stem = f"{program.identifier}_{kernel.name}"
        listed = ", ".join(f'{{ "{p.name}", {p.arg_type} }}' for p in kernel.parameters)
        yield f"static const OclParameter {stem}_parameters[] = {{ {listed} }};"
        native = "NULL"
        if targets and program.family != "GPU":
            symbols = [program.symbol(kernel, target) for target in targets]
            for symbol in symbols:
                yield f"void {symbol} (const gconstpointer *, guint32, guint32, guint32, guint32);"
            native = f"{stem}_native"
            yield f"static const OclNativeFunc {native}[] = {{ {', '.join(symbols)} }};"
        rows.append(f'{{ "{kernel.name}", {len(kernel.parameters)}, {stem}_parameters, {native} }}')
    yield f"static const OclSignature {program.identifier}_kernels[] = {{ {', '.join(rows)} }};"
    yield f"static const gchar {program.identifier}_source[] =\n{c_string(program.source)};"


def embed(programs: list[Program], targets: list[str]) -> Iterator[str]:
    yield "/* Written by build-aux/kernels.py. */"
    yield '#include "ocl/runtime/programs.h"'
    for program in programs:
        yield from embed_program(program, targets)
    yield "const OclProgramSource ocl_program_sources[] = {"
    for p in programs:
        yield (
            f'  {{ "{p.name}", OCL_FAMILY_{p.family}, {p.identifier}_source, '
            f"{len(p.kernels)}, {p.identifier}_kernels }},"
        )
    yield "  { NULL },\n};"
    names = "".join(f'"{target}", ' for target in targets)
    yield f"const gchar *const ocl_native_targets[] = {{ {names}NULL }};"


def native_entry(program: Program, kernel: Kernel, target: str) -> Iterator[str]:
    """An OclNativeFunc: unpacks the arguments once, then runs a row of work-items."""
    yield f"void {program.symbol(kernel, target)}"
    yield "(const void *const *args, uint first_x, uint end_x, uint y, uint z) {"
    for index, parameter in enumerate(kernel.parameters):
        plain = re.sub(r"\b(__)?restrict\b", "", parameter.type)
        yield f"  {plain} arg{index} = *({plain} *) args[{index}];"
    arguments = "".join(f", arg{index}" for index in range(len(kernel.parameters)))
    yield "  for (uint x = first_x; x < end_x; x++)"
    yield f"    kernel_{kernel.name} (x, y, z{arguments});\n}}"


def compile_native(program: Program, target: str, command: list[str], output: Path) -> None:
    def as_function(match: re.Match[str]) -> str:
        newlines = "\n" * (match[0].count("\n") - match[2].count("\n"))
        return f"INLINE void{newlines} kernel_{match[1]} (OCL_WORK_ITEM, {match[2]})"

    lines = ['#include "kernels/native/builtins.h"', KERNEL.sub(as_function, program.source)]
    lines.append('#line 1 "entry points"')
    for kernel in program.kernels:
        lines += native_entry(program, kernel, target)
    language = ["-x", "cl", "-cl-std=CL1.2", "-cl-no-stdinc", "-DOCL_NATIVE", "-Wno-psabi"]
    command = [*command, *language, "-fvisibility=hidden", "-c", "-", "-o", str(output)]
    if status := subprocess.run(command, input="\n".join(lines), text=True, check=False).returncode:
        sys.exit(status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--root", "--output", "--depfile"):
        parser.add_argument(option, type=Path, required=True)
    commands = parser.add_subparsers(dest="command", required=True)
    embedding = commands.add_parser("embed")
    embedding.add_argument("--target", action="append", default=[])
    embedding.add_argument("programs", nargs="+")
    compiling = commands.add_parser("compile")
    compiling.add_argument("programs", nargs=1)
    compiling.add_argument("target")
    compiling.add_argument("compiler", nargs="+")
    args = parser.parse_args()

    programs = [Program(args.root, name) for name in args.programs]
    inputs = {path for program in programs for path in program.files}
    if args.command == "embed":
        args.output.write_text("\n".join(embed(programs, args.target)) + "\n", "utf-8")
    else:
        inputs.update((args.root / "kernels/native").glob("*.h"))
        compile_native(programs[0], args.target, [*args.compiler, f"-I{args.root}"], args.output)
    listed = " ".join(str(path).replace(" ", "\\ ") for path in sorted(inputs))
    args.depfile.write_text(f"{args.output}: {listed}\n", "utf-8")


if __name__ == "__main__":
    main()
