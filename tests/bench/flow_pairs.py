# SPDX-License-Identifier: LGPL-2.1-or-later
"""Frame pairs with true flow: those of a data folder, and hard ones generated from its pictures."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

WIDTH, HEIGHT = 640, 360


@dataclass
class Pair:
    name: str
    first: np.ndarray  # grey
    second: np.ndarray
    flow: np.ndarray  # from first to second
    valid: np.ndarray

    def error(self, flow: np.ndarray) -> float:
        """The mean end-point error."""
        return float(np.linalg.norm(flow - self.flow, axis=2)[self.valid].mean())


def read_grey(path: Path) -> np.ndarray:
    return cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2GRAY)


def read_pairs(folder: Path) -> Iterator[Pair]:
    for truth in sorted(folder.glob("*/flow.png")):
        coded = cv2.imread(str(truth), cv2.IMREAD_UNCHANGED).astype(np.float32)
        first, second = (read_grey(truth.with_name(name)) for name in ("a.png", "b.png"))
        flow = (coded[..., [2, 1]] - 32768) / 64
        yield Pair(truth.parent.name, first, second, flow, coded[..., 0] > 0)


def motion(
    x: float, y: float, zoom: float = 1, degrees: float = 0, tilt: float = 0, about: tuple = ()
) -> np.ndarray:
    """A homography that turns, zooms and tilts about a point, then shifts."""
    centre = np.eye(3)
    centre[:2, 2] = about or (WIDTH / 2, HEIGHT / 2)
    cos, sin = zoom * np.cos(np.radians(degrees)), zoom * np.sin(np.radians(degrees))
    local = np.array([[cos, -sin, x], [sin, cos, y], [0, tilt, 1]])
    return centre @ local @ np.linalg.inv(centre)


@dataclass
class Layer:
    picture: np.ndarray
    move: np.ndarray
    outline: np.ndarray | None = None  # a polygon in the first frame; None covers it all

    def draw(self, canvas: np.ndarray, time: float) -> np.ndarray:
        """Paints the layer as it is at a time from 0 to 1, and returns its coverage."""
        move = np.eye(3) + (self.move - np.eye(3)) * time
        place = np.eye(3)
        place[:2, 2] = (np.array([WIDTH, HEIGHT]) - self.picture.shape[::-1]) / 2 + 0.25
        size = (WIDTH, HEIGHT)
        picture = cv2.warpPerspective(
            self.picture, move @ place, size, None, cv2.INTER_LANCZOS4, cv2.BORDER_REFLECT
        )
        cover = np.ones_like(canvas)
        if self.outline is not None:
            corners = cv2.perspectiveTransform(self.outline[None], move)
            mask = np.zeros(canvas.shape, np.uint8)
            cv2.fillPoly(mask, np.rint(corners * 16).astype(np.int32), 255, cv2.LINE_AA, 4)
            cover = mask.astype(np.float32) / 255
        canvas += (picture - canvas) * cover
        return cover


def render(
    name: str,
    layers: list[Layer],
    shutter: float = 0,
    noise: float = 1,
    effect: Callable[[np.ndarray, int], np.ndarray] = lambda frame, _: frame,
) -> Pair:
    random = np.random.default_rng(1)
    points = np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))).astype(np.float32)
    flow = np.zeros_like(points)
    for layer in layers:
        covered = layer.draw(np.zeros((HEIGHT, WIDTH), np.float32), 0) > 0.5
        flow[covered] = (cv2.perspectiveTransform(points, layer.move) - points)[covered]

    frames = []
    for time in (0, 1):
        exposures = []
        for offset in np.linspace(-shutter / 2, shutter / 2, 9 if shutter else 1):
            exposures.append(np.zeros((HEIGHT, WIDTH), np.float32))
            for layer in layers:
                layer.draw(exposures[-1], time + offset)
        frame = effect(np.mean(exposures, axis=0), time) + random.normal(0, noise, (HEIGHT, WIDTH))
        frames.append(np.clip(np.rint(frame), 0, 255).astype(np.uint8))
    return Pair(name, frames[0], frames[1], flow, np.ones((HEIGHT, WIDTH), bool))


def generate_pairs(folder: Path) -> Iterator[Pair]:
    """Zoom, rotation, a road, occlusion, blur, fog, noise and changing light."""
    random = np.random.default_rng(7)
    paths = sorted(folder.glob("*/b.png"))

    def picture() -> np.ndarray:
        return read_grey(paths[random.integers(len(paths))]).astype(np.float32)

    def scene(background: np.ndarray, things: int, speed: float) -> list[Layer]:
        layers = [Layer(picture(), background)]
        for _ in range(things):
            centre = random.uniform(0.1, 0.9, 2) * (WIDTH, HEIGHT)
            angles = np.sort(random.uniform(0, 2 * np.pi, 12))
            radii = random.uniform(0.4, 1, 12) * random.uniform(40, 130)
            outline = centre + np.column_stack([np.cos(angles), np.sin(angles)]) * radii[:, None]
            x, y = random.uniform(-speed, speed, 2)
            zoom, degrees = 1 + random.normal(0, speed / 800), random.normal(0, speed / 10)
            layers.append(Layer(picture(), motion(x, y, zoom, degrees, 0, tuple(centre)), outline))
        return layers

    def fog(frame: np.ndarray, time: int) -> np.ndarray:
        cloud = np.random.default_rng(3).uniform(0.2, 0.5, (6, 10)).astype(np.float32)
        clear = cv2.resize(cloud, (WIDTH + 20, HEIGHT), interpolation=cv2.INTER_CUBIC)
        return 170 + (frame - 170) * clear[:, 12 * time :][:, :WIDTH]

    def light(frame: np.ndarray, time: int) -> np.ndarray:
        return frame * (1 + time * np.linspace(-0.3, 0.3, WIDTH))

    yield render("zoom", scene(motion(3, -2, zoom=1.15), 1, 10))
    yield render("rotation", scene(motion(-4, 2, degrees=9), 1, 10))
    yield render("road", scene(motion(0, 2, zoom=1.08, tilt=-6e-4), 2, 15))
    yield render("occlusion", scene(motion(6, 1, zoom=1.01), 6, 30))
    yield render("fast things", scene(motion(-15, 6, degrees=1), 4, 70))
    yield render("blur", scene(motion(24, -9, zoom=1.03), 3, 35), shutter=0.5)
    yield render("fog", scene(motion(-7, 3, zoom=1.02), 3, 15), noise=1.5, effect=fog)
    yield render("noise", scene(motion(2.3, 1.2, degrees=0.5), 3, 6), noise=5)
    yield render("light", scene(motion(5, -3, zoom=0.98), 3, 12), effect=light)
    yield render("creep", scene(motion(0.3, -0.2, zoom=1.002), 4, 1.2))
