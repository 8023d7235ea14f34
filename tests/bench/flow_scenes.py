# SPDX-License-Identifier: LGPL-2.1-or-later
"""Seeded frame pairs with true flow, made of moving layers of photos and generated textures.

The method is developed and trained on the part "development". The part "held-out" has other seeds
and other photos, and is only measured. The photos are the samples in Debian's opencv-doc and
python3-imageio.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from flow_pairs import Pair, read_grey

WIDTH, HEIGHT = 640, 288
SIZE = np.array([WIDTH, HEIGHT])
ENLARGEMENT = 1.625
POINTS = np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))).astype(np.float32)
TEXTURE_SIZE = np.array([768, 400])
FOLDERS = (
    Path("/usr/share/doc/opencv-doc/examples/data"),
    Path("/usr/lib/python3/dist-packages/imageio/resources/images"),
)
PHOTOS = {
    "development": "aero1.jpg astronaut.png baboon.jpg basketball1.png board.jpg building.jpg "
    "chelsea.png fruits.jpg graf1.png leuvenA.jpg orange.jpg starry_night.jpg stuff.jpg left.jpg "
    "leuvenB.jpg left01.jpg ela_original.jpg blox.jpg right07.jpg",
    "held-out": "apple.jpg box_in_scene.png butterfly.jpg chicky_512.png home.jpg "
    "messi5.jpg squirrel_cls.jpg",
}


@cache
def read_photo(name: str) -> np.ndarray:
    path = next(folder / name for folder in FOLDERS if (folder / name).exists())
    return read_grey(path).astype(np.float32)


def transform(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    return cv2.perspectiveTransform(points.reshape(1, -1, 2), homography).reshape(points.shape)


def shift(offset: np.ndarray) -> np.ndarray:
    return np.array([[1, 0, offset[0]], [0, 1, offset[1]], [0, 0, 1.0]])


@dataclass
class Layer:
    texture: np.ndarray
    move: np.ndarray  # a homography from the first frame to the second
    outline: list[np.ndarray] = field(default_factory=list)  # polygons; none covers everything
    bends: np.ndarray = field(default_factory=lambda: np.zeros((0, 5), np.float32))
    defocus: float = 0
    gain: float = 1  # in the second frame
    opacity: float = 1  # less for a shadow, a reflection or mist, whose motion is not the truth

    def bend(self, points: np.ndarray) -> np.ndarray:
        """The motion that is not rigid. Each wave is its u, v, two frequencies and a phase."""
        total = np.zeros_like(points)
        for wave in self.bends:
            phase = points[..., 0] * wave[2] + points[..., 1] * wave[3] + wave[4]
            total += np.sin(phase)[..., None] * wave[:2]
        return total

    def follow(self, points: np.ndarray) -> np.ndarray:
        """Where points of the first frame are in the second."""
        there = transform(points, self.move)
        for _ in range(5 if len(self.bends) else 0):
            there = transform(points - self.bend(there), self.move)
        return there

    def find_window(self, time: int, margin: float) -> tuple[slice, slice]:
        if not self.outline:
            return slice(0, HEIGHT), slice(0, WIDTH)
        corners = np.vstack(self.outline).astype(np.float32)
        corners = self.follow(corners) if time else corners
        low = np.clip(corners.min(0) - margin, 0, SIZE - 1).astype(int)
        high = np.clip(corners.max(0) + margin, low + 1, SIZE).astype(int)
        return slice(low[1], high[1]), slice(low[0], high[0])

    def draw(self, canvas: np.ndarray, time: int, shutter: float) -> np.ndarray:
        """Paints the layer into frame 0 or 1, and returns the pixels that it owns."""
        centre = np.vstack(self.outline).mean(0) if self.outline else SIZE / 2
        centre = np.clip(centre, 0, SIZE).astype(np.float32)
        streak = np.clip((self.follow(centre) - centre) * shutter, -40, 40)
        window = self.find_window(time, 12 + abs(streak).max() / 2)
        points = np.ascontiguousarray(POINTS[window])
        if time:
            points = transform(points, np.linalg.inv(self.move)) + self.bend(points)
        # Both frames are resampled, so that neither is the sharper one.
        inset = ((TEXTURE_SIZE - SIZE) / 2 + 0.25).astype(np.float32)
        points = np.clip(points + inset, -2000, 2000)
        paint = cv2.remap(self.texture, points, None, cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT)
        cover = np.ones_like(paint)
        if self.outline:
            mask = np.zeros(self.texture.shape, np.uint8)
            for polygon in self.outline:
                cv2.fillPoly(mask, [((polygon + inset) * 16).astype(np.int32)], 255, cv2.LINE_AA, 4)
            cover = cv2.remap(mask, points, None, cv2.INTER_LINEAR).astype(np.float32) / 255
        owned = np.zeros(canvas.shape, bool)
        owned[window] = (cover > 0.5) & (self.opacity == 1)
        cover *= self.opacity
        paint *= cover * self.gain**time
        paint, cover = (blur(plane, streak, self.defocus) for plane in (paint, cover))
        canvas[window] = canvas[window] * (1 - cover) + paint
        return owned


def blur(plane: np.ndarray, streak: np.ndarray, defocus: float) -> np.ndarray:
    if abs(streak).max() > 1:
        radius = int(abs(streak).max() / 2) + 1
        kernel = np.zeros((2 * radius + 1,) * 2, np.float32)
        steps = np.rint(radius + np.linspace(-0.5, 0.5, 64)[:, None] * streak).astype(int)
        np.add.at(kernel, (steps[:, 1], steps[:, 0]), 1 / 64)
        plane = cv2.filter2D(plane, -1, kernel)
    return cv2.GaussianBlur(plane, (0, 0), defocus) if defocus > 0.3 else plane


class Studio:
    """Draws the parts of one scene at random."""

    def __init__(self, part: str, number: int) -> None:
        self.random = np.random.default_rng([list(PHOTOS).index(part), number])
        self.photos = PHOTOS[part].split()
        self.shutter = self.fog = self.noise = 0.0
        self.exposure = 1.0
        self.flicker = self.spread(0.003, 0.04)
        self.jpeg_quality = 0
        self.first_valid_row = 0

    def spread(self, low: float, high: float) -> float:
        """A number whose logarithm is uniform."""
        return float(low * (high / low) ** self.random.random())

    def chance(self, share: float) -> bool:
        return bool(self.random.random() < share)

    def clouds(self, period: float, shape: tuple[int, int] = (HEIGHT, WIDTH)) -> np.ndarray:
        knots = self.random.standard_normal([int(side / period) + 2 for side in shape], np.float32)
        return cv2.resize(knots, shape[::-1], interpolation=cv2.INTER_CUBIC)

    def photo(self) -> np.ndarray:
        photo = read_photo(self.photos[self.random.integers(len(self.photos))])
        zoom, centre = self.spread(0.5, 2.5), self.random.random(2) * photo.shape[::-1]
        photo = cv2.GaussianBlur(photo, (0, 0), 0.35 / zoom) if zoom < 0.8 else photo
        degrees = self.random.uniform(0, 360) if self.chance(0.5) else self.random.normal(0, 4)
        place = cv2.getRotationMatrix2D(tuple(centre), degrees, zoom)
        place[:, 2] += TEXTURE_SIZE / 2 - centre
        size = tuple(TEXTURE_SIZE)
        return cv2.warpAffine(photo, place, size, None, cv2.INTER_LINEAR, cv2.BORDER_REFLECT)

    def grain(self) -> np.ndarray:
        slope, shape = self.random.uniform(0.1, 0.9), tuple(TEXTURE_SIZE[::-1])
        grain = sum(self.clouds(period, shape) * period**slope for period in (2.5, 7, 18, 50))
        return grain / np.std(grain)

    def pattern(self) -> np.ndarray:
        """Flat shapes and long straight edges, as on things that people make."""
        random = self.random
        pattern = np.full(TEXTURE_SIZE[::-1], random.integers(256), np.uint8)
        for _ in range(int(self.spread(8, 150))):
            start = random.random(2) * TEXTURE_SIZE
            shape = self.limb(start, self.spread(15, 600), self.spread(3, 90))
            cv2.fillPoly(pattern, [shape.astype(np.int32)], int(random.integers(256)), cv2.LINE_AA)
        return cv2.GaussianBlur(pattern.astype(np.float32), (0, 0), 0.6)

    def texture(self, plain: float = 0.25) -> np.ndarray:
        """A photo, a pattern or grain, lit unevenly. The share `plain` of them are faint."""
        random, kind = self.random, self.random.random()
        detail = self.photo() if kind < 0.7 else self.pattern() if kind < 0.9 else 25 * self.grain()
        if self.chance(0.06):
            bars = np.sin(np.arange(TEXTURE_SIZE[0], dtype=np.float32) / self.spread(1, 6))
            detail = 0.6 * detail + 45 * np.clip(3 * bars, -1, 1)
        contrast = self.spread(0.04, 0.35) if self.chance(plain) else random.uniform(0.5, 1.2)
        paint = np.maximum(random.uniform(40, 200) + contrast * (detail - detail.mean()), 5)
        if self.chance(0.5):
            paint *= 1 + self.spread(0.01, 0.08) * self.grain()
        return paint * np.exp(random.uniform(0.05, 0.45) * self.clouds(130, paint.shape))

    def ghost(self, layer: Layer, speed: float, opacity: float) -> Layer:
        """A reflection in a layer, or mist before it."""
        move = layer.move @ self.motion(SIZE / 2, speed, 0.01)
        return Layer(
            self.texture(0), move, layer.outline, defocus=self.spread(0.5, 4), opacity=opacity
        )

    def shadow(self, layer: Layer) -> Layer:
        offset = self.random.normal((0, 40), 40)
        outline = [polygon + offset for polygon in layer.outline]
        move = shift(offset) @ layer.move @ shift(-offset)
        darkness = self.random.uniform(0.15, 0.6)
        return Layer(
            0 * layer.texture, move, outline, defocus=self.spread(0.7, 6), opacity=darkness
        )

    def motion(self, centre: np.ndarray, speed: float, turn: float) -> np.ndarray:
        """A shift by about `speed`, and a turn, zoom, shear and tilt by about the share `turn`."""
        normal = self.random.normal
        angle, zoom = normal(0, turn, 2)
        local = np.eye(3)
        local[:2, :2] += np.array([[zoom, -angle], [angle, zoom]]) + normal(0, turn / 3, (2, 2))
        local[:2, 2] = normal(0, speed, 2) * (1, 0.65)
        local[2, :2] = normal(0, turn / 1500, 2)
        return shift(centre) @ local @ shift(-centre)

    def bends(self, size: float, length: float) -> np.ndarray:
        waves = self.random.normal(0, 1, (3, 5)) * (size, size, 1 / length, 1 / length, 9)
        waves[2] *= (0.2, 0.2, 5, 5, 1)
        steepness = np.hypot(*waves[:, :2].T) * np.hypot(*waves[:, 2:4].T)
        waves[:, :2] *= np.minimum(1, 0.15 / (steepness + 1e-9))[:, None]
        return waves.astype(np.float32)

    def blob(self, centre: np.ndarray, radius: float) -> np.ndarray:
        count = self.random.choice([4, 7, 40, 40])
        angles = np.linspace(0, 2 * np.pi, count, endpoint=False) + self.random.uniform(0, 7)
        radii = 1 + sum(
            self.random.normal(0, 0.25 / k) * np.sin(k * angles + self.random.uniform(0, 7))
            for k in (1, 2, 3, 5, 11)
        )
        return centre + radius * radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])

    def limb(self, start: np.ndarray, length: float, width: float) -> np.ndarray:
        angle = self.random.uniform(0, 2 * np.pi)
        axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        shape = np.array([[0, -1], [0.5, -1.1], [1, -0.6], [1, 0.6], [0.5, 1.1], [0, 1]])
        return start + shape * (length, width / 2) @ axes

    def thing(self, centre: np.ndarray, radius: float, legs: int) -> list[np.ndarray]:
        if self.chance(0.12):
            return self.foliage(centre, radius / 2)
        return [self.blob(centre, radius)] + [
            self.limb(
                centre + self.random.normal(0, radius / 2, 2), 2.2 * radius, self.spread(3, 14)
            )
            for _ in range(legs)
        ]

    def foliage(self, centre: np.ndarray, radius: float) -> list[np.ndarray]:
        starts = centre + self.random.normal(0, radius, (40, 2))
        return [self.limb(start, self.spread(8, 60), self.spread(2, 14)) for start in starts]

    def place(self) -> np.ndarray:
        return self.random.random(2) * SIZE


def through_plane(turn: np.ndarray, travel: np.ndarray, plane: np.ndarray) -> np.ndarray:
    """How the points X with plane . X = 1 move in the picture when the camera turns and travels."""
    lens = np.array([[380, 0, WIDTH / 2], [0, 380, 0.45 * HEIGHT], [0, 0, 1]])
    return (
        lens @ cv2.Rodrigues(turn)[0] @ (np.eye(3) - np.outer(travel, plane)) @ np.linalg.inv(lens)
    )


def build_world(studio: Studio, turn: np.ndarray, travel: np.ndarray, things: int) -> list[Layer]:
    """A far backdrop, the ground 1.6 below the camera, walls beside it and things that stand."""
    random = studio.random

    def face(plane: tuple[float, ...], corners: list[tuple[float, ...]], plain: float) -> Layer:
        space = np.array(corners)
        outline = space[:, :2] / space[:, 2:] * 380 + (WIDTH / 2, 0.45 * HEIGHT)
        return Layer(studio.texture(plain), through_plane(turn, travel, np.array(plane)), [outline])

    layers = [
        Layer(studio.texture(), through_plane(turn, travel, np.array([0, 0, 1 / 60]))),
        face((0, 1 / 1.6, 0), [(-70, 1.6, 60), (70, 1.6, 60), (9, 1.6, 3), (-9, 1.6, 3)], 0.3),
    ]
    for side in (-1, 1):
        x, top, far = side * random.uniform(3.5, 10), -random.uniform(0, 8), random.uniform(15, 60)
        if studio.chance(0.7):
            wall = [(x, 1.6, 3), (x, 1.6, far), (x, top, far), (x, top, 3)]
            layers.append(face((1 / x, 0, 0), wall, 0.2))
    for z in sorted((studio.spread(3.5, 30) for _ in range(things)), reverse=True):
        x = random.choice([-1, 1]) * random.uniform(1.6, 5)
        if studio.chance(0.6):
            top, out, end = random.uniform(-1.2, 0.4), x + np.sign(x) * 1.7, z + 4
            flank = [(x, 1.6, z), (x, 1.6, end), (x, top + 0.3, end), (x, top, z)]
            back = [(x, 1.6, z), (out, 1.6, z), (out, top + 0.2, z), (x, top, z)]
            layers += [face((1 / x, 0, 0), flank, 0.55), face((0, 0, 1 / z), back, 0.3)]
        else:
            out = x + studio.spread(0.1, 0.6)
            pole = [(x, 1.6, z), (out, 1.6, z), (out, -4, z), (x, -4, z)]
            layers.append(face((0, 0, 1 / z), pole, 0.3))
    return layers


def build_drive(studio: Studio) -> list[Layer]:
    random = studio.random
    studio.noise, studio.exposure = random.uniform(0.8, 2), random.uniform(0.7, 1.6)
    studio.first_valid_row = HEIGHT // 3
    turn = random.normal(0, 1, 3) * (0.004, studio.spread(0.003, 0.04), 0.003)
    travel = np.array([random.normal(0, 0.04), 0, random.uniform(0.15, 0.95)])
    layers = build_world(studio, turn, travel, random.integers(2, 7))
    for layer in layers:
        layer.gain = random.normal(1, 0.03)
        layer.bends = studio.bends(studio.spread(0.3, 2), 60)
    for index in range(len(layers), 3, -1):
        if studio.chance(0.4):
            layers.insert(index, studio.ghost(layers[index - 1], 6, random.uniform(0.1, 0.4)))
    return layers


def build_figures(studio: Studio, speed: float, size: float, least_pan: float) -> list[Layer]:
    """Bodies that bend, with limbs of much the same look, before a travelling camera."""
    random = studio.random
    pan = speed * studio.spread(least_pan, 1.3)
    turn, travel = random.normal(0, pan / 450, 3), random.normal(0, pan / 120, 3) * (1, 0.3, 1)
    layers = build_world(studio, turn, np.clip(travel, -0.7, 0.7), random.integers(3))
    layers = layers[:1] if studio.chance(0.35) else layers
    for layer in layers:
        layer.bends = studio.bends(pan / 20, 80)
    backdrop = len(layers)
    for _ in range(random.integers(1, 4)):
        centre = random.uniform(0.15, 0.85, 2) * SIZE
        radius, skin = size * studio.spread(0.5, 2), studio.texture(0.35)
        agility = min(speed / 220, 0.13)
        move = studio.motion(centre, speed, agility)
        outline = studio.thing(centre, radius, random.integers(3))
        layers.append(Layer(skin, move, outline, studio.bends(speed / 6, radius)))
        if studio.chance(0.5):
            layers.insert(backdrop, studio.shadow(layers[-1]))
        for _ in range(random.integers(2, 6)):
            joint = centre + random.normal(0, radius / 2, 2)
            limb = studio.limb(
                joint, radius * random.uniform(1, 2), radius * random.uniform(0.2, 0.7)
            )
            look = np.roll(skin, random.integers(300, size=2), (0, 1)) * random.uniform(0.7, 1.3)
            swing = move @ studio.motion(joint, speed / 8, 1.5 * agility)
            layers.append(Layer(look, swing, [limb], studio.bends(speed / 12, radius)))
    for layer in layers:
        layer.gain = random.normal(1, 0.04 * min(speed / 20, 1))
    studio.exposure = studio.spread(0.3, 1.1)
    return layers


def build_action(studio: Studio) -> list[Layer]:
    return build_figures(studio, studio.spread(1.5, 45), 75, 0.1)


def build_haze(studio: Studio) -> list[Layer]:
    return add_haze(studio, build_figures(studio, studio.spread(6, 55), 75, 0.1))


def build_close_up(studio: Studio) -> list[Layer]:
    layers = build_figures(studio, studio.spread(15, 70), 120, 0.5)
    return add_haze(studio, layers) if studio.chance(0.7) else layers


def add_haze(studio: Studio, layers: list[Layer]) -> list[Layer]:
    studio.shutter = studio.random.uniform(0.2, 0.6)
    studio.fog = studio.random.uniform(0.2, 0.85) if studio.chance(0.5) else 0
    for layer in layers[:4]:
        layer.defocus = studio.spread(0.2, 3)
    if studio.chance(0.5):
        layers.append(studio.ghost(layers[0], 25, studio.spread(0.02, 0.2)))
    return layers


def build_stereo(studio: Studio) -> list[Layer]:
    random = studio.random
    studio.noise, studio.exposure = random.uniform(0.5, 1.5), random.uniform(0.5, 1.1)
    nearest, layers = studio.spread(15, 90), []
    for index, share in enumerate(np.sort(random.uniform(0.3, 1, random.integers(6, 14)))):
        centre, move = studio.place(), np.eye(3)
        move[0] += (*random.normal(0, nearest / 1500, 2) * (1, 1.5), -nearest * share)
        outline = studio.thing(centre, studio.spread(20, 110), random.integers(3)) if index else []
        bends = studio.bends(nearest / 60, 50) * np.array([1, 0, 1, 1, 1], np.float32)
        layers.append(
            Layer(studio.texture(0.35), shift(centre) @ move @ shift(-centre), outline, bends)
        )
    return layers


def build_things(studio: Studio, speed: float, legs: int, plain: float) -> list[Layer]:
    pan = speed * studio.spread(0.05, 0.8)
    layers = [Layer(studio.texture(0.15), studio.motion(SIZE / 2, pan, pan / 500))]
    for _ in range(studio.random.integers(4, 12)):
        centre, own = studio.place(), speed * studio.spread(0.3, 1.5)
        outline = studio.thing(centre, studio.spread(18, 75), studio.random.integers(legs))
        move = layers[0].move @ studio.motion(centre, own, own / 250)
        layers.append(Layer(studio.texture(plain), move, outline))
    return layers


def build_furniture(studio: Studio) -> list[Layer]:
    return build_things(studio, studio.spread(4, 30), 7, 0.6)


def build_creep(studio: Studio) -> list[Layer]:
    studio.noise = studio.random.uniform(0.3, 1.5)
    layers = build_things(studio, studio.spread(0.8, 5), 3, 0.15)
    for layer in layers:
        layer.bends = studio.bends(0.25, 50)
    return layers


def build_camera(studio: Studio) -> list[Layer]:
    """Noise, a codec's damage and steps in exposure."""
    studio.noise, studio.shutter = studio.spread(1, 5), studio.random.uniform(0, 0.4)
    studio.flicker = 0.002
    studio.jpeg_quality = int(studio.random.integers(30, 85)) if studio.chance(0.6) else 0
    layers = build_things(studio, studio.spread(2, 20), 3, 0.25)
    if studio.chance(0.3):
        # A codec leaves faint texture standing where it skips blocks.
        layers.append(
            Layer(120 + 50 * studio.grain(), np.eye(3), opacity=studio.spread(0.005, 0.03))
        )
    if studio.chance(0.3):
        exposure = studio.spread(0.7, 1.4)
        for layer in layers:
            layer.gain = exposure
    return layers


def build_still(studio: Studio) -> list[Layer]:
    """A few things before a fixed camera, which may look at a blank wall."""
    things = build_camera(studio)[1 : studio.random.integers(1, 5)]
    layers = [Layer(studio.texture(0.4), np.eye(3))]
    if studio.chance(0.5):
        wall = studio.random.uniform(60, 190) + 15 * studio.clouds(400, layers[0].texture.shape)
        layers.append(Layer(wall, np.eye(3), [studio.blob(studio.place(), 250)]))
    studio.flicker = 0
    return layers + [Layer(thing.texture, thing.move, thing.outline) for thing in things]


KINDS: dict[str, Callable[[Studio], list[Layer]]] = {
    "action": build_action,
    "haze": build_haze,
    "close-up": build_close_up,
    "drive": build_drive,
    "stereo": build_stereo,
    "furniture": build_furniture,
    "creep": build_creep,
    "camera": build_camera,
    "still": build_still,
}


def develop(studio: Studio, canvas: np.ndarray) -> np.ndarray:
    """What the sensor and the codec make of a frame."""
    canvas = canvas * studio.exposure + studio.random.normal(0, studio.noise, canvas.shape)
    frame = np.clip(np.rint(canvas), 0, 255).astype(np.uint8)
    if studio.jpeg_quality:
        coded = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, studio.jpeg_quality])[1]
        return cv2.imdecode(coded, cv2.IMREAD_GRAYSCALE)
    return frame


def generate_pair(part: str, number: int) -> Pair:
    studio, kind = Studio(part, number), list(KINDS)[number % len(KINDS)]
    layers = KINDS[kind](studio)
    mist, drift = studio.clouds(120), studio.random.integers(-12, 13)
    vignette = 1 - studio.spread(0.01, 0.3) * ((POINTS / SIZE - 0.5) ** 2).sum(2)
    canvases, owners = [], []
    for time in (0, 1):
        canvas, owner = np.zeros((HEIGHT, WIDTH), np.float32), np.zeros((HEIGHT, WIDTH), np.uint8)
        for index, layer in enumerate(layers):
            # Things speed up and slow down, so their streaks differ between the frames.
            owner[layer.draw(canvas, time, studio.shutter * studio.spread(0.6, 1.4))] = index
            if studio.fog and index == len(layers) // 2:
                density = studio.fog + 0.04 * np.roll(mist, time * drift, 1)
                canvas += (200 - canvas) * np.clip(density, 0, 0.97)
        # Shading and the lens's falloff do not follow the surface.
        canvas *= vignette
        canvas *= 1 + time * studio.flicker * studio.clouds(studio.spread(20, 100))
        canvases.append(canvas)
        owners.append(owner)

    there = POINTS.copy()
    for index in np.unique(owners[0]):
        there[owners[0] == index] = layers[index].follow(POINTS[owners[0] == index])
    valid = (POINTS[..., 1] >= studio.first_valid_row) & (abs(there - POINTS).max(2) < 200)

    # Larger frames have faster motion, softer detail and one more level.
    zoom = ENLARGEMENT if studio.chance(0.3) else 1

    def enlarge(plane: np.ndarray, method: int = cv2.INTER_NEAREST_EXACT) -> np.ndarray:
        return cv2.resize(plane, None, None, zoom, zoom, method)

    frames = (develop(studio, enlarge(canvas, cv2.INTER_CUBIC)) for canvas in canvases)
    return Pair(
        f"{kind}-{number}",
        *frames,
        zoom * enlarge(there - POINTS),
        enlarge(valid.astype(np.uint8)) > 0,
    )


def generate_pairs(part: str, count: int) -> Iterator[Pair]:
    return (generate_pair(part, number) for number in range(count))
