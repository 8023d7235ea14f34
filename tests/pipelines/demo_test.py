# SPDX-License-Identifier: LGPL-2.1-or-later
"""The demo, against a hub on the loopback interface.

usage: demo_test.py BUILD_FOLDER
"""

import json
import os
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

import numpy as np
from model_hub import PICTURE, ROOT, TinyDetr, WithHub
from needs import needs_element

BUILD = Path(sys.argv.pop(1)).resolve()


class Demo(WithHub):
    COMMAND = (ROOT / "pipelines/demo", "--build", BUILD)
    PATTERN = "videotestsrc pattern=ball"

    def make_clip(self):
        clip = self.folder / 'a "clip" ! b.avi'
        self.launch(
            f"{self.PATTERN} num-buffers=12 ! video/x-raw,width=160,height=120 "
            f"! jpegenc ! avimux ! filesink location='{self.folder}/clip'"
        )
        return (self.folder / "clip").rename(clip)

    def download_detector(self):
        """A detector that sees a kite in the middle of any frame, and is quick about it."""
        net = TinyDetr()
        net.run(PICTURE[:32, :32])
        for layer in ("class_labels_classifier", "bbox_predictor.layers.2"):
            net.tensors[f"{layer}.weight"][:] = 0
        net.tensors["class_labels_classifier.bias"][:] = [0, 0, 9, 0]
        net.tensors["bbox_predictor.layers.2.bias"][:] = [0, 0, -1, -1]
        self.publish_model("detector", net.tensors)
        folder = Path(self.download(model="detector"))
        settings = folder / "model.ini"
        settings.write_text(settings.read_text().replace("640x480", "96x64"))
        return folder

    def demo(self, *arguments, expected_status=0):
        done = subprocess.run(
            ["timeout", "-k", "5", "120", *self.COMMAND, *arguments],
            cwd=self.folder,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.assertEqual(done.returncode, expected_status, done.stderr)
        return done.stderr

    def decode_video(self, name):
        video = self.folder / name / "demo.webm"
        return self.launch(f"filesrc location='{video}' ! matroskademux ! vp8dec ! fdsink")

    def read_results(self, name="oclvision-demo"):
        """Returns the JSON lines, having checked that the video has a frame for each."""
        text = (self.folder / name / "demo.jsonl").read_bytes()
        lines, pixels = [json.loads(line) for line in text.splitlines()], self.decode_video(name)
        lines = [line for line in lines if not line.get("end")]
        self.assertEqual(len(pixels), len(lines) * lines[0]["width"] * lines[0]["height"] * 3 // 2)
        return lines

    def test_a_file_with_the_cached_detector(self):
        self.download_detector()
        self.stop_hub()
        said = self.demo("--zones", "all of it:0,0 100%,0 100%,100% 0,100%", self.make_clip())
        lines = self.read_results()
        objects = [[(each["id"], each["type"]) for each in line["regions"]] for line in lines]
        self.assertEqual(objects, [[(1, "kite")]] * 12)
        self.assertEqual(sum("detected" in line for line in lines), 3)
        self.assertIn("all of it", json.dumps([line.get("events") for line in lines]))
        self.assertIn("each of 12 frames", said)

    def test_a_path_may_hold_a_detector_or_a_classifier(self):
        clip = self.make_clip()
        said = self.demo("--frames=2", "--model", self.download_detector(), clip)
        self.assertEqual(self.read_results()[1]["regions"][0]["type"], "kite")
        self.assertIn("visionevents lines=", said)
        self.demo("--frames=2", "--model", self.download(), clip)
        self.assertEqual(len(self.read_results()[1]["classes"]), 3)

    def test_a_file_with_the_cached_classifier(self):
        self.download()
        self.stop_hub()
        said = self.demo("--model=resnet50", self.make_clip())
        lines = self.read_results()
        self.assertEqual([len(line["classes"]) for line in lines], [3] * 12)
        self.assertEqual(lines[5]["flow"]["status"], "ok")
        for part in ("Progress", "oclvision-demo/demo.webm", "oclvision-demo/demo.jsonl"):
            self.assertIn(part, said)

    def test_a_url_without_a_model_still_shows_motion(self):
        self.hub.files = {"/clip.avi": self.make_clip().read_bytes()}
        said = self.demo("--output=else where", "--frames", "7", f"{self.url}/clip.avi")
        lines = self.read_results("else where")
        self.assertEqual(
            [("flow" in line, "classes" in line) for line in lines], [(True, False)] * 7
        )
        self.assertIn("Not Found", said)
        self.assertIn("no classes", said)

    @needs_element("avenc_mpeg4")
    def test_frames_stops_exactly_behind_a_decoder_that_holds_some_back(self):
        self.launch(
            f"{self.PATTERN} num-buffers=40 ! video/x-raw,width=160,height=120,framerate=10/1 "
            f"! avenc_mpeg4 max-bframes=2 ! avimux ! filesink location='{self.folder}/clip'"
        )
        self.demo("--model=none", "--frames=5", "clip")
        times = [line["pts"] for line in self.read_results()]
        self.assertEqual(np.diff(times).tolist(), [100_000_000] * 4)

    def test_a_camera_that_sends_jpegs_over_http(self):
        jpeg = self.launch(f"{self.PATTERN} num-buffers=1 ! jpegenc ! fdsink")
        self.hub.files["/camera"] = [
            b"--frame\r\nContent-Type: image/jpeg\r\n\r\n" + jpeg + b"\r\n"
        ] * 30
        self.assertIn("The video is", self.demo("--model=none", f"{self.url}/camera"))
        self.assertTrue(self.decode_video("oclvision-demo"))

    def test_a_camera_until_ctrl_c(self):
        self.download()
        self.download_detector()
        for name, encoder, model, key in (
            ("raw", "", "detector", "regions"),
            ("mjpeg", "! jpegenc", "resnet50", "classes"),
        ):
            camera = f"{self.PATTERN} is-live=true ! video/x-raw,width=160,height=120 {encoder}"
            results = self.folder / name / "demo.jsonl"
            with subprocess.Popen(
                [*self.COMMAND, "--camera", camera, "--model", model, "--output", results.parent],
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            ) as demo:
                end = time.monotonic() + 120
                while not (results.exists() and b'"kite"' in results.read_bytes()):
                    self.assertIsNone(demo.poll())
                    if time.monotonic() > end:
                        break
                    time.sleep(0.02)
                os.killpg(demo.pid, signal.SIGINT)
                try:
                    demo.wait(30)
                except subprocess.TimeoutExpired:
                    os.killpg(demo.pid, signal.SIGKILL)
            self.assertEqual(demo.returncode, 0)
            self.assertIn("kite", json.dumps(self.read_results(name)[-1][key]))

    def test_mistakes_are_named(self):
        self.assertIn("no file or camera gone.mp4", self.demo("gone.mp4", expected_status=1))
        self.assertIn("no option --colour", self.demo("--colour", expected_status=1))
        said = self.demo("--model", "gone.onnx", self.make_clip(), expected_status=1)
        self.assertRegex(said, "ERROR.*gone.onnx")


if __name__ == "__main__":
    unittest.main(verbosity=2, failfast=True)
