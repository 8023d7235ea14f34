# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times a GStreamer pipeline for the benchmarks, through the bench-pipeline program.

The build is OCLVISION_BUILD, by default `build` in the repository. BENCH_PIPELINE names the program
where there is no build tree; the plugin must then be on GStreamer's own path.
"""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

BUILD = Path(os.environ.get("OCLVISION_BUILD", Path(__file__).resolve().parents[2] / "build"))
WARM_UP = 3


@dataclass
class Timing:
    """Times in milliseconds."""

    device: str
    first: float  # from the start of the process to the first buffer
    intervals: list[float]  # between buffers, after the warm-up

    @property
    def median(self) -> float:
        return statistics.median(self.intervals)

    @property
    def mean(self) -> float:
        return statistics.fmean(self.intervals)


def run(description: str, warm_up: int = WARM_UP, env: dict[str, str] | None = None) -> Timing:
    """Runs a pipeline whose sink has name=sink, and whose analyser has name=subject."""
    environment = os.environ | (env or {})
    program = os.environ.get("BENCH_PIPELINE")
    if program is None:
        program = str(BUILD / "tests" / "bench" / "bench-pipeline")
        environment["GST_PLUGIN_PATH_1_0"] = str(BUILD / "gst" / "elements")

    result = subprocess.run(
        [program, description], env=environment, capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        raise RuntimeError(f"{description}: {result.stderr.strip()}")

    report = json.loads(result.stdout)
    arrivals = report["arrivals"]
    intervals = [later - earlier for earlier, later in pairwise(arrivals[warm_up:])]
    return Timing(report["device"], arrivals[0], intervals)


def still_source(path: Path, caps: str, frames: int) -> str:
    return (
        f'filesrc location="{path}" blocksize={path.stat().st_size} ! rawvideoparse {caps} '
        f"! imagefreeze num-buffers={frames}"
    )


def time_calls(call: Callable[[], object], count: int) -> float:
    times = []
    for _ in range(WARM_UP + count):
        start = time.perf_counter()
        call()
        times.append((time.perf_counter() - start) * 1e3)
    time.sleep(0.1)  # for the peer's threads to stop spinning
    return statistics.median(times[WARM_UP:])
