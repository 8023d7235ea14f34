#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Trains the network that weighs the flow's matches, and writes kernels/flow/trained.h.

The program bench-flow-cues runs the present build on generated scenes and gives every cell's cues.
The network is then trained through a copy of the fit, to bring that close to the true motion. A
level's cues depend on the fit of the level above, so after a large change, rebuild and train again.

Needs numpy, OpenCV and PyTorch, and uses a GPU if there is one.
"""

import argparse
import subprocess
from dataclasses import dataclass
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import cv2
import flow_scenes
import numpy as np
import torch
from flow_pairs import Pair

# As in kernels/flow/level.h, tuning.h and rays.h.
CELL, CUES, UNITS, OCTAVES = 4, 23, 16, 12
OWN_WEIGHT, SLOPE_RIDGE, SLOPE_FLOOR, ROUNDS = 0.5, 0.01, 0.001, 2
RAYS, RAY_STEPS = 8, 6
QUARTER = np.array(
    [1, 2, 3 + 1j, 5 + 1j, 9 - 1j, 16 + 3j, 1 + 1j, 2 + 2j, 2 + 3j, 3 + 5j, 7 + 6j, 8 + 14j]
)
TAPS = np.concatenate([[0], *(QUARTER * 1j**turns for turns in range(4))])
TAP_X, TAP_Y = np.rint(TAPS.real).astype(int), np.rint(TAPS.imag).astype(int)
# Where the outputs start, as powers of two, in the order of the samples' channels.
FIRST_OUTPUTS = (-1.5, -1.5, 0, -3, -8, -4.5, -4.5, 2, 0, -7)
# Each level is trained for its own error, so it hedges towards the prior and the background. The
# next level gains more from a bolder guess, so their weights are lowered by two octaves afterwards.
BOLDNESS = (0, 0, 0, 0, 0, 0, -2, 0, 0, -2)
# What bench-flow-cues gives for a cell after its cues.
MATCH, PRIOR, BACKGROUND, FIT = (slice(CUES + at, CUES + at + 2) for at in (0, 3, 5, 7))
LUMA, CHANNELS = CUES + 2, CUES + 9
# The cells that are drawn from each level of a scene, which sets how much the level counts.
DRAWS = (900, 900, 450, 180, 50)


@dataclass
class Level:
    index: int
    ray_stride: int
    cells: np.ndarray  # rows, columns, CHANNELS


@dataclass
class Examples:
    cells: np.ndarray  # a row for each cell of the level
    taps: np.ndarray  # for each example, the rows of its taps, or -1
    targets: np.ndarray  # for each example, the true u and v, and its weight in the loss


def draw_examples(pair: Pair, level: Level, random: np.random.Generator) -> Examples:
    """Draws mostly cells that are hard, and weights them so that the loss is the relative error."""
    height, width = level.cells.shape[:2]
    side, cells = CELL << level.index, level.cells.reshape(-1, CHANNELS)
    y = np.minimum(np.arange(height) * side + side // 2, pair.flow.shape[0] - 1)[:, None]
    x = np.minimum(np.arange(width) * side + side // 2, pair.flow.shape[1] - 1)
    # A cell's centre lies between pixels, unless an edge does.
    truth, mean = pair.flow[y, x], (pair.flow[y, x] + pair.flow[y - 1, x - 1]) / 2
    truth = np.where(abs(truth - mean).sum(2, keepdims=True) < 0.5, mean, truth)
    truth, valid = truth.reshape(-1, 2) / (1 << level.index), pair.valid[y, x].ravel()

    fit, prior, match = (np.hypot(*(cells[:, at] - truth).T) for at in (FIT, PRIOR, MATCH))
    odds = valid * (fit + 0.3 * prior + 0.05 * np.minimum(match, 10) + 0.1).astype(float)
    odds /= odds.sum()
    drawn = random.choice(
        len(odds), min(DRAWS[min(level.index, len(DRAWS) - 1)], 4 * len(odds)), p=odds
    )
    weights = 1 / (odds[drawn] * valid.sum() * (fit[valid].mean() + 0.15 / (1 << level.index)))

    tap_x, tap_y = drawn[:, None] % width + TAP_X, drawn[:, None] // width + TAP_Y
    exists = (tap_x >= 0) & (tap_x < width) & (tap_y >= 0) & (tap_y < height)
    exists[:, 1:] &= np.arange(RAYS * RAY_STEPS) % level.ray_stride == 0
    taps = np.where(exists, tap_y * width + tap_x, -1).astype(np.int32)
    return Examples(cells, taps, np.column_stack([truth[drawn], weights]).astype(np.float32))


class Fit(torch.nn.Module):
    """The network and the fit of kernels/flow, on cues with a mean of 0 and a deviation of 1."""

    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self.hidden = torch.nn.Linear(CUES, UNITS)
        self.output = torch.nn.Linear(UNITS, len(FIRST_OUTPUTS))
        self.output.weight.data *= 0.3
        self.output.bias.data = torch.tensor(FIRST_OUTPUTS, dtype=torch.float32)
        self.log_tap_weights = torch.nn.Parameter(torch.zeros(len(QUARTER)))
        self.log_miss_scales = torch.nn.Parameter(torch.full((ROUNDS,), -0.5))
        self.log_miss_growths = torch.nn.Parameter(torch.full((ROUNDS,), -1.5))
        self.to(device)
        basis = np.vstack([np.column_stack([np.ones(len(TAPS)), TAP_X, TAP_Y]), [(1, 0, 0)] * 2])
        self.basis = torch.tensor(basis, dtype=torch.float32, device=device)
        self.products = (self.basis[:, :, None] * self.basis[:, None]).flatten(1)
        self.distances = self.basis[:, 1:].abs().sum(1)

    def forward(self, cells: torch.Tensor, exists: torch.Tensor) -> torch.Tensor:
        """The fitted vectors, from the cells at each example's taps, of which its own is first."""
        sums = self.output(self.hidden(cells[..., :CUES]).relu()).clamp(-OCTAVES, OCTAVES)
        votes, opacities = ((sums[..., :2] * np.log(2)).sigmoid() * exists[..., None]).unbind(2)
        own = sums[:, 0, 3:].exp2().split(1, 1)
        bias, luma, stray, prior_weight, start, tolerance, background_weight = own
        vectors, prior, background = (
            cells[..., MATCH],
            cells[:, :1, PRIOR],
            cells[:, :1, BACKGROUND],
        )

        def get_departure(motion: torch.Tensor) -> torch.Tensor:
            return 1 + bias * (motion - background).abs().sum(2)

        stops = torch.log1p(-opacities[:, 1:]).unflatten(1, (RAYS, RAY_STEPS))
        visible = votes[:, 1:] * (stops.cumsum(2) - stops).exp().flatten(1)
        unlike = luma * (cells[:, 1:, LUMA] - cells[:, :1, LUMA]) ** 2
        unlike = unlike + (sums[:, 1:, 2] - sums[:, :1, 2]) ** 2
        weights = visible * self.log_tap_weights.exp().repeat(4)
        weights = weights * (get_departure(prior) / get_departure(vectors[:, 1:])) ** 2
        weights = weights / ((1 + unlike) * (1 + stray * (vectors[:, 1:] - prior).abs().sum(2)))

        # The prior and the background are two more samples at the cell itself.
        vectors = torch.cat([vectors, prior, background], 1)
        weights = torch.cat([weights, prior_weight, background_weight], 1)
        first = torch.cat([votes[:, :1] * start, weights], 1)
        mean = (first[..., None] * vectors).sum(1) / first.sum(1, keepdim=True)
        model = torch.stack([mean, 0 * mean, 0 * mean], 1)
        weights = torch.cat([votes[:, :1] * OWN_WEIGHT, weights], 1)
        for miss, growth in zip(self.log_miss_scales, self.log_miss_growths, strict=True):
            scales = (tolerance * (miss.exp() + growth.exp() * self.distances)) ** 2
            misses = vectors - self.basis @ model
            agreeing = weights * (scales / (scales + (misses**2).sum(2))) ** 2
            model = model + self.solve(model, agreeing, misses)
        return model[:, 0]

    def solve(
        self, model: torch.Tensor, weights: torch.Tensor, misses: torch.Tensor
    ) -> torch.Tensor:
        """The least-squares change of the model's value and two slopes."""
        total = weights.sum(1, keepdim=True) + 1e-7
        _, x, y, _, xx, xy, _, _, yy = (weights @ self.products / total).split(1, 1)
        value, across, down = (self.basis.T @ ((weights / total)[..., None] * misses)).unbind(1)
        ridge = SLOPE_RIDGE + SLOPE_FLOOR / total
        xx, xy, yy = xx - x * x + ridge, xy - x * y, yy - y * y + ridge
        across = across - value * x - ridge * model[:, 1]
        down = down - value * y - ridge * model[:, 2]
        determinant = (xx * yy - xy * xy).clamp(min=1e-6)
        dx, dy = (yy * across - xy * down) / determinant, (xx * down - xy * across) / determinant
        return torch.stack([value - dx * x - dy * y, dx, dy], 1)


def train(examples: list[Examples], steps: int, batch: int) -> dict[str, np.ndarray]:
    """Returns the tables of trained.h."""
    torch.manual_seed(0)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")

    def join(arrays: list[np.ndarray]) -> torch.Tensor:
        return torch.cat([torch.from_numpy(array).to(device) for array in arrays])

    cells, taps = join([part.cells for part in examples]), join([part.taps for part in examples])
    targets = join([part.targets for part in examples])
    starts = np.cumsum([0] + [len(part.cells) for part in examples[:-1]])
    starts = join([np.repeat(starts, [len(part.taps) for part in examples])])
    drawn = cells[starts + taps[:, 0], :CUES]
    mean, deviation = drawn.mean(0), drawn.std(0)
    cells[:, :CUES] = (cells[:, :CUES] - mean) / deviation

    fit = Fit(device)
    optimiser = torch.optim.Adam(fit.parameters(), betas=(0.9, 0.99), fused=True)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = 0.03 * min(1, 1.5 * (1 - step / steps))
        chosen = torch.randint(len(taps), (batch,), device=device)
        around, target = taps[chosen], targets[chosen]
        vectors = fit(cells[starts[chosen, None] + around.clamp(min=0)], around >= 0)
        errors = (((vectors - target[:, :2]) ** 2).sum(1) + 1e-4).sqrt()
        # Small weights extrapolate more calmly to footage that is unlike the scenes.
        size = fit.hidden.weight.square().sum() + fit.output.weight.square().sum()
        optimiser.zero_grad()
        ((errors * target[:, 2]).mean() + 1e-4 * size).backward()
        torch.nn.utils.clip_grad_norm_(fit.parameters(), 0.3)
        optimiser.step()

    tables = {
        "unit_weights": fit.hidden.weight / deviation,
        "unit_biases": fit.hidden.bias - fit.hidden.weight @ (mean / deviation),
        "output_weights": fit.output.weight.T,
        "output_biases": fit.output.bias + torch.tensor(BOLDNESS, device=device),
        "tap_weights": fit.log_tap_weights.exp(),
        "miss_scales": fit.log_miss_scales.exp(),
        "miss_growths": fit.log_miss_growths.exp(),
    }
    return {name: table.detach().cpu().numpy().ravel() for name, table in tables.items()}


def write_header(tables: dict[str, np.ndarray], path: Path) -> None:
    lines = [
        "/* SPDX-License-Identifier: LGPL-2.1-or-later */",
        "/* The numbers of the network and the fit. Written by tests/bench/flow_train.py. */",
        "/* clang-format off */",
    ]
    for name, table in tables.items():
        lines.append(f"TABLE float {name}[{len(table)}] = {{")
        for row in range(0, len(table), 10):
            lines.append(" " + "".join(f" {value:.4f}f," for value in table[row : row + 10]))
        lines.append("};")
    path.write_text("\n".join(lines) + "\n")


def shrink(pair: Pair, factor: int) -> Pair:
    def resize(plane: np.ndarray, method: int) -> np.ndarray:
        return cv2.resize(plane, None, None, 1 / factor, 1 / factor, method)

    first, second = (resize(frame, cv2.INTER_AREA) for frame in (pair.first, pair.second))
    flow = resize(pair.flow, cv2.INTER_NEAREST_EXACT) / factor
    return Pair(pair.name, first, second, flow, np.ones(first.shape, bool))


def observe_scene(program: Path, number: int) -> list[Examples]:
    cv2.setNumThreads(1)
    pair = flow_scenes.generate_pair("development", number)
    # Small frames have few levels, or only one.
    if number % 5 == 4:
        pair = shrink(pair, (2, 4, 8, 16)[number // 20 % 4])
    quality = ("best", "balanced", "balanced", "fast")[number % 4]
    output = subprocess.run(
        [program, quality, *map(str, pair.first.shape[::-1])],
        input=pair.first.tobytes() + pair.second.tobytes(),
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
    values, random, examples = np.frombuffer(output, np.float32), np.random.default_rng(number), []
    while len(values):
        index, ray_stride, width, height = map(int, values[:4])
        cells, values = np.split(values[4:], [width * height * CHANNELS])
        level = Level(index, ray_stride, cells.reshape(height, width, CHANNELS).copy())
        examples.append(draw_examples(pair, level, random))
    return examples


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program", type=Path, help="bench-flow-cues in the build folder")
    parser.add_argument("header", type=Path, help="the file to write")
    parser.add_argument("--scenes", type=int, default=720)
    parser.add_argument("--steps", type=int, default=3500)
    parser.add_argument("--batch", type=int, default=2048)
    args = parser.parse_args()

    with Pool() as pool:
        scenes = pool.map(partial(observe_scene, args.program), range(args.scenes), 4)
    examples = [level for scene in scenes for level in scene]
    write_header(train(examples, args.steps, args.batch), args.header)


if __name__ == "__main__":
    main()
