#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes the installed onnx package's operator cases into a folder, for onnx-standard.c."""

import sys
import warnings
from pathlib import Path

import numpy as np
import onnx
from onnx.backend.test.case import node


def to_tensor(value):
    if isinstance(value, onnx.TensorProto):
        return value
    return onnx.numpy_helper.from_array(np.asarray(value))


def write_case(case, folder):
    data = folder / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    onnx.save(case.model, folder / "model.onnx")
    for side, values in zip(("input", "output"), case.data_sets[0], strict=True):
        for index, value in enumerate(values):
            onnx.save_tensor(to_tensor(value), data / f"{side}_{index}.pb")


def main():
    warnings.simplefilter("ignore")  # some cases overflow on purpose
    for case in node.collect_testcases(None):
        ports = [*case.model.graph.input, *case.model.graph.output]
        if all(port.type.HasField("tensor_type") for port in ports):
            write_case(case, Path(sys.argv[1]) / case.name)


if __name__ == "__main__":
    main()
