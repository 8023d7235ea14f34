# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs each recipe as a user would, with a generated clip or a loopback server for the camera."""

import json
import os
import select
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
from rtsp_camera import Camera

RECIPES = Path(__file__).resolve().parents[2] / "pipelines"
WIDTH, HEIGHT, FRAMES = 320, 184, 5
SIDE, STEP, TOP = 64, 6, 60
RAW = ["rawvideoparse", "format=gray8", f"width={WIDTH}", f"height={HEIGHT}", "!", "videoconvert"]
JPEG = ["video/x-raw,format=I420", "!", "jpegenc", "quality=95"]
# Seconds. Only a failure waits for this long, and nothing else depends on the machine's speed.
TIMEOUT = 120


def texture(seed, height, width):
    """Grey noise, smooth over a few pixels."""
    values = np.random.default_rng(seed).uniform(size=(height + 8, width + 8))
    for axis in (0, 1, 0, 1):
        values = sum(np.roll(values, shift, axis) for shift in (-1, 0, 1))
    return np.clip((values[4:-4, 4:-4] - 40.5) * 7 + 110, 0, 200).astype(np.uint8)


def scene(index):
    """A square that moves to the right over a still background."""
    frame = texture(1, HEIGHT, WIDTH)
    left = 40 + STEP * index
    frame[TOP : TOP + SIDE, left : left + SIDE] = texture(2, SIDE, SIDE)
    return frame


def launch(*words, frames=()):
    data = b"".join(frame.tobytes() for frame in frames)
    command = ["gst-launch-1.0", "-q", *map(str, words)]
    return subprocess.check_output(command, input=data, timeout=TIMEOUT)


def read_grey(path):
    """Without decodebin, which now and then never starts on a very short file."""
    pixels = launch("filesrc", f"location={path}", "!", "matroskademux", "!", "vp9dec", "!",
                    "videoconvert", "!", "video/x-raw,format=GRAY8", "!", "fdsink")  # fmt: skip
    return np.frombuffer(pixels, np.uint8).reshape(-1, HEIGHT, WIDTH).astype(int)


def read_sound(path):
    samples = launch("filesrc", f"location={path}", "!", "matroskademux", "!", "opusdec", "!",
                     "audioconvert", "!", "audio/x-raw,format=S8,channels=1", "!",
                     "fdsink")  # fmt: skip
    return np.frombuffer(samples, np.int8)


def encode(frames, *words):
    return launch("fdsrc", "!", *RAW, "!", *words, "!", "fdsink", frames=frames)


def read_flo(path):
    _, width, height = np.fromfile(path, "<i4", 3)
    return np.fromfile(path, "<f4", offset=12).reshape(height, width, 2)


def colourful(pixels):
    return np.ptp(pixels.astype(int), axis=-1) > 60


class Recipes(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="recipes 100% ")
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.clip = cls.folder / "clip.avi"
        cls.frames = [scene(i) for i in range(FRAMES)]
        launch("fdsrc", "!", *RAW, "!", *JPEG, "!", "avimux", "!", "filesink",
               f"location={cls.clip}", frames=cls.frames)  # fmt: skip

    def run_recipe(self, name, *arguments, check=True):
        screen = "video/x-raw,format=RGB ! fdsink sync=false"
        return subprocess.run(
            [RECIPES / name, *arguments],
            env=os.environ | {"SCREEN": screen},
            stdout=subprocess.PIPE,
            stderr=None if check else subprocess.PIPE,
            check=check,
            timeout=TIMEOUT,
        )

    def watch(self, name, *arguments, shape=(HEIGHT, WIDTH)):
        """The last picture that a recipe shows."""
        pixels = np.frombuffer(self.run_recipe(name, *arguments).stdout, np.uint8)
        return pixels.reshape(FRAMES, *shape, 3)[-1]

    def test_webcam(self):
        picture = self.watch("webcam", self.clip)
        red, green, _ = picture[TOP + SIDE // 2, 40 + STEP * FRAMES + SIDE // 2].astype(int)
        self.assertGreater(red, green + 100)
        self.assertFalse(colourful(picture[:40]).any())

    def test_what_moved(self):
        row = colourful(self.watch("what-moved", self.clip)[TOP + SIDE // 2])
        left = 40 + STEP * (FRAMES - 1)
        np.testing.assert_allclose(np.flatnonzero(row)[[0, -1]], [left, left + SIDE], atol=10)

    def test_stabilize_keeps_the_sound_and_every_frame(self):
        world = texture(1, HEIGHT + 8, WIDTH + 8)
        shaky = [world[y : y + HEIGHT, x : x + WIDTH] for x, y in [(0, 6), (7, 1), (2, 3)] * 4]
        clip, steady = self.folder / "shaky.avi", self.folder / "steady.mkv"
        launch("fdsrc", "!", *RAW, "!", *JPEG, "!", "avimux", "name=mux", "!", "filesink",
               f"location={clip}", "audiotestsrc", "num-buffers=12", "samplesperbuffer=1920", "!",
               "audio/x-raw,rate=48000,channels=1", "!", "mux.", frames=shaky)  # fmt: skip
        self.assertIn(b"%", self.run_recipe("stabilize", clip, steady, check=False).stderr)

        frames = read_grey(steady)
        self.assertEqual(len(frames), len(shaky))
        self.assertLess(np.abs(np.diff(frames, axis=0)).mean(), 5)
        self.assertAlmostEqual(len(read_sound(steady)), 12 * 1920, delta=960)

        # This takes no encoder or parser beyond those that every installation has.
        self.run_recipe("stabilize", clip, mp4 := self.folder / "steady.mp4", check=False)
        self.assertIn(b"vmhd", mp4.read_bytes())
        self.assertIn(b"smhd", mp4.read_bytes())

        self.assertEqual(self.run_recipe("stabilize", steady, steady, check=False).returncode, 1)

    def test_a_repeated_timestamp_loses_no_frame(self):
        """The second and third frames both get the time of tick 5000 of 90 kHz, rounded down."""
        clip, steady = self.folder / "repeats.mkv", self.folder / "repeats.webm"
        launch("fdsrc", "!", *RAW, "!", *JPEG, "!", "matroskamux", "timecodescale=55555555", "!",
               "filesink", f"location={clip}", frames=self.frames)  # fmt: skip
        self.run_recipe("stabilize", clip, steady, "zoom=1", check=False)

        frames = read_grey(steady)
        self.assertEqual(len(frames), FRAMES)
        self.assertLess(np.abs(frames - self.frames).mean(), 5)

    def test_slow_motion_keeps_the_sound_in_step(self):
        clip, slow = self.folder / "fast.avi", self.folder / "slow.mkv"
        frames = [np.roll(self.frames[0], 4 * i, axis=1) for i in range(10)]
        time, tone = np.arange(19200) / 48000, self.folder / "tone.raw"
        (9000 * np.sin(3000 * time) * ((time > 0.2) & (time < 0.3))).astype("<i2").tofile(tone)
        launch("fdsrc", "!", *RAW, "!", *JPEG, "!", "avimux", "name=mux", "!", "filesink",
               f"location={clip}", "filesrc", f"location={tone}", "!", "rawaudioparse",
               "sample-rate=48000", "num-channels=1", "!", "mux.", frames=frames)  # fmt: skip
        self.assertIn(b"%", self.run_recipe("slow-motion", clip, slow, "0.5", check=False).stderr)

        new, sound = read_grey(slow), read_sound(slow)
        self.assertEqual(len(new), 2 * len(frames))
        self.assertLess(np.abs(new[9] - np.roll(new[8], 2, axis=1)).mean(), 4)
        self.assertAlmostEqual(len(sound) / 48000, 0.8, delta=0.03)
        loud = np.flatnonzero(np.abs(sound) > 20) / 48000
        # Stretching repeats pieces of the sound, which spreads a note by a tenth of a second.
        self.assertAlmostEqual(loud.mean(), 0.5, delta=0.08)

        self.assertEqual(self.run_recipe("slow-motion", clip, slow, "0", check=False).returncode, 1)

    def test_mosaic(self):
        picture = colourful(self.watch("mosaic", *[self.clip] * 4, shape=(720, 1280)))
        tiles = picture.reshape(2, 360, 2, 640).sum(axis=(1, 3))
        np.testing.assert_allclose(tiles, (2 * SIDE) ** 2, rtol=0.5)

    def test_video_to_flo(self):
        self.run_recipe("video-to-flo", self.clip, self.folder / "flow")
        fields = [read_flo(path) for path in sorted((self.folder / "flow").iterdir())]
        self.assertEqual([field.shape for field in fields], [(HEIGHT, WIDTH, 2)] * FRAMES)
        self.assertTrue((fields[0] == 1e10).all())
        np.testing.assert_allclose(fields[1][TOP + SIDE // 2, 40 + SIDE // 2], [STEP, 0], atol=0.3)

    def test_match_photos(self):
        photo, other = self.folder / "photo.png", self.folder / "other.png"
        width, height = 160, 64
        png = ["videocrop", f"right={WIDTH - width}", f"bottom={HEIGHT - height}", "!", "pngenc"]
        pixels = self.frames[0][:height, :width]
        rolled = self.frames[0].copy()
        rolled[:height, :width] = np.roll(pixels, 50, axis=1)
        photo.write_bytes(encode([self.frames[0]], *png))
        other.write_bytes(encode([rolled], *png))
        self.run_recipe("match-photos", photo, other, self.folder)

        def read(name):
            words = ["filesrc", f"location={self.folder / name}", "!", "pngdec", "!", "fdsink"]
            return np.frombuffer(launch(*words), np.uint8).reshape(height, width, 3)

        self.assertGreater((read("rebuilt.png")[..., 1] == pixels).mean(), 0.9)
        self.assertTrue(colourful(read("lines.png")).any())
        np.testing.assert_equal(read_flo(self.folder / "matches.flo")[30, 70], [-50, 0])

    def start_rtsp_to_json(self, patience):
        """Returns the camera, and a function that sends it a frame and gives that frame's line."""
        camera = Camera(encode(self.frames, *JPEG, "!", "rtpjpegpay", "!", "rtpstreampay"), TIMEOUT)
        self.addCleanup(camera.close)
        recipe = subprocess.Popen(
            [RECIPES / "rtsp-to-json", camera.url, "front door"],
            env=os.environ | {"PATIENCE": str(patience)},
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.addCleanup(recipe.communicate, timeout=TIMEOUT)
        self.addCleanup(recipe.terminate)

        def step():
            camera.send_frame()
            self.assertTrue(select.select([recipe.stdout], [], [], TIMEOUT)[0], "no line came")
            return json.loads(recipe.stdout.readline())

        return camera, step

    def test_rtsp_to_json_is_unbuffered_and_survives_a_hang_up(self):
        camera, step = self.start_rtsp_to_json(patience=10 * TIMEOUT)
        for _ in range(2):
            with camera.accept():
                lines = [step() for _ in range(FRAMES)]
            self.assertEqual([line["frame"] for line in lines], list(range(FRAMES)))
            self.assertEqual((lines[-1]["source"], lines[-1]["width"]), ("front door", WIDTH))
            self.assertEqual(len(lines[-1]["regions"]), 1)
            self.assertIn("utc", lines[-1])

    def test_rtsp_to_json_survives_silence(self):
        camera, step = self.start_rtsp_to_json(patience=0.1)
        for _ in range(2):
            self.addCleanup(camera.accept().close)
            self.assertEqual(step()["frame"], 0)

    def test_wrong_arguments(self):
        for name in ("mosaic", "match-photos", "rtsp-to-json", "video-to-flo"):
            result = self.run_recipe(name, check=False)
            self.assertEqual(result.returncode, 2)
            self.assertIn(f"  {name} ", result.stderr.decode())
        result = self.run_recipe("webcam", self.folder / "absent", check=False)
        self.assertIn(b"There is no camera or readable file", result.stderr)


if __name__ == "__main__":
    unittest.main(verbosity=2, failfast=True)
