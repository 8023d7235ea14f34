# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the recipes for events, with a camera and an MQTT broker on the loopback interface."""

import contextlib
import json
import os
import select
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import numpy as np
from needs import needs_element
from recipes_test import HEIGHT, JPEG, RECIPES, TIMEOUT, WIDTH, encode, launch, scene
from rtsp_camera import Camera

FRAMES = 24
# The square's middle goes from x = 72 to 210.
LINE = "140,100% 140,0"
STREET = Path("/usr/share/doc/opencv-doc/examples/data/vtest.avi")
MOSQUITTO = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")


def decode(path, *elements):
    words = ["filesrc", f"location={path}", "!", *elements, "jpegdec", "!", "videoconvert", "!"]
    return np.frombuffer(launch(*words, "video/x-raw,format=GRAY8", "!", "fdsink"), np.uint8)


def count_frames(clip):
    return len(decode(clip, "matroskademux", "!")) // (WIDTH * HEIGHT)


def read_line(process):
    if not select.select([process.stdout], [], [], TIMEOUT)[0]:
        raise TimeoutError("no line came")
    return process.stdout.readline()


def wait_until(condition, step=lambda: None):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        step()
        time.sleep(0.05)


class EventRecipes(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.frames = [scene(i) for i in range(FRAMES)]
        # The square goes to and fro for as long as a slow machine needs to see it.
        there_and_back = (cls.frames + cls.frames[::-1]) * 25
        cls.packets = encode(there_and_back, *JPEG, "!", "rtpjpegpay", "!", "rtpstreampay")

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="events {id} 100% ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, *command, **options):
        process = subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0, **options)
        self.addCleanup(process.stdout.close)
        self.addCleanup(process.wait, TIMEOUT)
        self.addCleanup(process.terminate)
        return process

    def count(self, *arguments):
        command = [RECIPES / "count-people", *arguments]
        return subprocess.check_output(command, text=True, timeout=2 * TIMEOUT).splitlines()

    def test_count_people_by_motion(self):
        clip = self.folder / "clip.mkv"
        clip.write_bytes(encode(self.frames + self.frames[::-1], *JPEG, "!", "matroskamux"))
        totals = ["left 0 right 0", "left 0 right 1", "left 1 right 1"]
        self.assertEqual(self.count(clip, LINE, "motion"), totals)

    def test_count_people_shows_warnings(self):
        clip = self.folder / "clip.mkv"
        clip.write_bytes(encode(self.frames[:2], *JPEG, "!", "matroskamux"))
        command = [RECIPES / "count-people", clip, "9000,0 9000,100", "motion"]
        result = subprocess.run(command, capture_output=True, check=True, timeout=TIMEOUT)
        self.assertEqual(result.stdout, b"left 0 right 0\n")
        self.assertIn(b"lies outside the frame", result.stderr)

    @unittest.skipUnless(os.environ.get("OCLVISION_TEST_DATA"), "OCLVISION_TEST_DATA is not set")
    @needs_element("avdec_msmpeg4")
    def test_count_people_in_a_street(self):
        """Ten seconds of PETS09-S2L1 against its true boxes, where nothing hides people."""
        data = Path(os.environ["OCLVISION_TEST_DATA"])
        rows = np.loadtxt(data / "tracks" / "PETS09-S2L1" / "gt.txt", delimiter=",")
        rows = rows[rows[:, 0] <= 100]
        tracks = [rows[rows[:, 1] == person] for person in np.unique(rows[:, 1])]
        steps = np.concatenate([np.diff(1 * (t[:, 2] + t[:, 4] / 2 > 600)) for t in tracks])
        self.assertGreater(np.count_nonzero(steps), 2)

        clip = self.folder / "street.mkv"
        launch("filesrc", f"location={STREET}", "!", "decodebin", "!", "identity", "eos-after=101",
               "!", *JPEG, "!", "matroskamux", "!", "filesink", f"location={clip}")  # fmt: skip
        totals = self.count(clip, "600,100% 600,0", data / "detectors" / "yolox_nano")
        self.assertEqual(totals[-1], f"left {(steps < 0).sum()} right {(steps > 0).sum()}")

    def test_only_a_camera_does_not_wait_for_the_detector(self):
        """A stand-in for gst-launch-1.0 says what it was asked to run, and fails."""
        launcher = self.folder / "gst-launch-1.0"
        launcher.write_text('#!/bin/sh\necho "$@" >&2\nexit 1\n')
        launcher.chmod(0o755)
        environment = os.environ | {"PATH": f"{self.folder}:{os.environ['PATH']}"}
        url = "rtsp://127.0.0.1/live"
        for recipe, source, second, setting in (
            ("count-people", launcher, LINE, b" no-block=false "),
            ("count-people", url, LINE, b" no-block=true "),
            ("rtsp-to-events", url, self.folder, b" no-block=true "),
        ):
            result = subprocess.run([RECIPES / recipe, source, second, "model"], env=environment,
                                    capture_output=True, check=False, timeout=TIMEOUT)  # fmt: skip
            self.assertIn(setting, result.stderr)

    def start_rtsp_to_events(self, patience=TIMEOUT):
        self.camera = Camera(self.packets, TIMEOUT)
        self.addCleanup(self.camera.close)
        settings = {"ZONES": "yard:0,0 100%,0 100%,100% 0,100%", "PATIENCE": str(patience)}
        command = [RECIPES / "rtsp-to-events", self.camera.url, self.folder, "motion"]
        self.recipe = self.start(*command, env=os.environ | settings)

    def list_files(self, kind):
        return sorted(self.folder.glob(f"{kind}/*"))

    def show_visitor(self):
        """Sends frames until the recipe has seen the square and is writing a new clip."""
        clips = set(self.list_files("clips"))

        def is_recording():
            return any(c.stat().st_size > 200_000 for c in set(self.list_files("clips")) - clips)

        wait_until(is_recording, self.camera.send_frame)
        self.assertEqual(json.loads(read_line(self.recipe))["events"][0]["event"], "appear")

    def read_last_leave(self):
        while "end" not in (line := json.loads(read_line(self.recipe))):
            pass
        leave = line["events"][-1]
        self.assertEqual((leave["event"], leave["zones"]), ("leave", ["yard"]))
        self.assertGreater(decode(leave["snapshot"]).std(), 10)

    def test_rtsp_to_events_survives_a_hang_up_and_a_reset(self):
        self.start_rtsp_to_events()
        kept = {}
        for is_reset in (False, True, False):
            with self.camera.accept() as connection:
                self.assertEqual({path: path.read_bytes() for path in kept}, kept)
                kept = {path: path.read_bytes() for path in self.folder.glob("*/*")}
                self.show_visitor()
                linger = struct.pack("ii", is_reset, 0)
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
            self.read_last_leave()
        self.camera.close()
        self.recipe.terminate()
        self.recipe.wait(TIMEOUT)

        self.assertEqual([count_frames(c) > 3 for c in self.list_files("clips")], [True] * 3)
        lines = (self.folder / "events.jsonl").read_text().splitlines()
        kinds = [event["event"] for line in lines for event in json.loads(line)["events"]]
        self.assertEqual(kinds.count("appear"), kinds.count("leave"))
        self.assertEqual(kinds.count("appear"), len(self.list_files("snapshots")))

    def test_rtsp_to_events_survives_silence_and_ends_in_order(self):
        self.start_rtsp_to_events(patience=3)
        with self.camera.accept():
            self.show_visitor()
            self.read_last_leave()
        with self.camera.accept():
            self.show_visitor()
            self.recipe.send_signal(signal.SIGTERM)
            self.read_last_leave()

    def test_a_clip_plays_after_a_kill(self):
        self.start_rtsp_to_events()
        with self.camera.accept():
            self.show_visitor()
            children = Path(f"/proc/{self.recipe.pid}/task/{self.recipe.pid}/children")
            for child in children.read_text().split()[::-1]:
                os.kill(int(child), signal.SIGKILL)
            self.recipe.terminate()
            self.recipe.wait(TIMEOUT)
        (clip,) = self.list_files("clips")
        self.assertGreaterEqual(count_frames(clip), clip.read_bytes().count(b"\xff\xd8\xff") - 1)

    def test_rtsp_to_events_ends_at_a_wrong_zone(self):
        camera = Camera(b"", TIMEOUT)
        self.addCleanup(camera.close)
        command = [RECIPES / "rtsp-to-events", camera.url, self.folder, "motion"]
        result = subprocess.run(command, env=os.environ | {"ZONES": "door:1,1 9,x"}, check=False,
                                stderr=subprocess.PIPE, timeout=TIMEOUT)  # fmt: skip
        self.assertNotEqual(result.returncode, 0)
        self.assertIn(b"9,>>>x", result.stderr)

    def start_broker(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        settings = self.folder / "mosquitto.conf"
        settings.write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\nlog_dest none\n")
        self.start(MOSQUITTO, "-c", settings)

        def is_listening():
            with (
                contextlib.suppress(ConnectionError),
                socket.create_connection(("127.0.0.1", port)),
            ):
                return True
            return False

        wait_until(is_listening)
        return str(port)

    @unittest.skipUnless(MOSQUITTO, "mosquitto is not installed")
    def test_events_to_mqtt(self):
        port = self.start_broker()
        # The broker keeps the messages for a persistent MQTT client until it connects again.
        session = ["mosquitto_sub", "-h", "127.0.0.1", "-p", port, "-t", "yard", "-q", "1"]
        session += ["-c", "-i", "test"]
        subprocess.run([*session, "-E"], check=True, timeout=TIMEOUT)
        subscriber = self.start(*session)

        analysis = [
            "patchmatchflow",
            "!",
            "motionregions",
            "!",
            "visionevents",
            f"lines=gate:{LINE}",
        ]
        lines = encode(self.frames, *analysis, "!", "visionjsonenc", "source=yard")
        command = [RECIPES / "events-to-mqtt", "127.0.0.1", "yard", "-p", port]
        subprocess.run(command, input=lines, check=True, timeout=TIMEOUT)

        events = [json.loads(read_line(subscriber)) for _ in range(3)]
        self.assertEqual([event["event"] for event in events], ["appear", "cross", "leave"])
        crossing = {"line": "gate", "direction": "right", "type": "motion", "source": "yard"}
        self.assertEqual({key: events[1][key] for key in crossing}, crossing)


if __name__ == "__main__":
    unittest.main(verbosity=2, failfast=True)
