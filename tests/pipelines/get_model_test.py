# SPDX-License-Identifier: LGPL-2.1-or-later
"""gst-oclvision-get-model, against a hub on the loopback interface."""

import hashlib
import json
import os
import shutil
import sys
import unittest
from pathlib import Path

import numpy as np
from model_hub import EXPECTED, PICTURE, ROOT, TinyDetr, WithHub

sys.path.insert(0, str(ROOT / "tools"))
from get_model import builtin, cache

WEIGHTS = builtin.MODELS["resnet50"].weights
WEIGHTS_PATH = f"/{WEIGHTS.repository}/resolve/{WEIGHTS.revision}/{WEIGHTS.name}"
WEIGHTS_ON_MAIN = WEIGHTS_PATH.replace(WEIGHTS.revision, "main")


class Download(WithHub):
    def test_the_converted_model_computes_what_the_original_does(self):
        (self.folder / "picture").write_bytes(PICTURE.tobytes())
        line = self.launch(
            f"filesrc location='{self.folder}/picture' "
            "! rawvideoparse format=rgb width=224 height=224 "
            f"! caffeclassify model-file='{self.download()}' attach-tensor=true "
            "! visionjsonenc ! fdsink"
        )
        result = json.loads(line)
        np.testing.assert_allclose(result["tensor"], EXPECTED, rtol=1e-4)
        labels = {entry["index"]: entry["label"] for entry in result["classes"]}
        self.assertEqual(labels, {0: "tench", 1: "grüner Kakadu", 2: "kite"})

    def test_it_downloads_once_and_again_after_damage(self):
        weights = Path(self.download()) / "weights.caffemodel"
        whole, count = weights.read_bytes(), len(self.hub.requests)
        self.assertEqual(self.download(), str(self.models / "resnet50"))
        self.assertEqual(len(self.hub.requests), count)
        weights.write_bytes(whole[:-1])
        self.download()
        self.assertEqual(weights.read_bytes(), whole)

    def test_a_repair_keeps_what_the_user_wrote(self):
        folder = Path(self.download())
        written = {"model.ini": "[model]\nlabels-file=german.txt\n", "german.txt": "Schleie\n"}
        for name, text in written.items():
            (folder / name).write_text(text)
        (folder / "weights.caffemodel").unlink()
        self.download()
        self.assertTrue(cache.is_intact(folder))
        self.assertEqual({name: (folder / name).read_text() for name in written}, written)

    def test_another_file_is_refused_and_nothing_is_kept(self):
        right = self.hub.files[WEIGHTS_PATH]
        for wrong in (right[:-1] + b"\1", right[:100], right + b"\0", b"<html>Log in</html>"):
            self.hub.files[WEIGHTS_PATH] = wrong
            self.assertIn("SHA-256", self.download(1))
            self.assertEqual([path.name for path in self.models.iterdir()], [".resnet50.lock"])

    def test_failures_name_the_cause(self):
        del self.hub.files[WEIGHTS_PATH]
        self.assertIn(f"{WEIGHTS_ON_MAIN}: Not Found", self.download(1))
        self.stop_hub()
        self.assertIn("Check the network", self.download(1))
        os.environ["XDG_CACHE_HOME"] = f"{self.models}/.resnet50.lock"
        self.assertIn("XDG_CACHE_HOME", self.download(1))

    def test_main_stands_in_for_the_commit_with_the_same_hash(self):
        right = self.hub.files.pop(WEIGHTS_PATH)
        self.hub.files[WEIGHTS_ON_MAIN] = right[:-1] + b"\1"
        self.assertIn("SHA-256", self.download(1))
        self.hub.files[WEIGHTS_ON_MAIN] = right
        self.assertTrue(cache.is_intact(Path(self.download())))


class Detector(WithHub):
    def test_the_converted_model_finds_what_the_original_does_at_any_size(self):
        net = TinyDetr()
        for width, height in (96, 64), (52, 100):
            picture = PICTURE[:height, :width]
            scores, boxes = net.run(picture)
            self.publish_model("detector", net.tensors)
            (self.folder / "picture").write_bytes(picture.tobytes())
            line = self.launch(
                f"filesrc location='{self.folder}/picture' "
                f"! rawvideoparse format=rgb width={width} height={height} "
                f"! visiondetect model-file='{self.download(model='detector')}' threshold=0.001 "
                f"iou-threshold=1 input-size={width}x{height} ! visionjsonenc ! fdsink"
            )
            regions = json.loads(line)["regions"]
            best = scores[:, :-1].max(1)
            order = np.argsort(-best)
            np.testing.assert_allclose([each["score"] for each in regions], best[order], rtol=1e-4)
            for region, query in zip(regions, order, strict=True):
                self.assertEqual(region["index"], scores[query, :-1].argmax())
                corner = np.maximum(boxes[query, :2] - boxes[query, 2:] / 2, 0) * [width, height]
                np.testing.assert_allclose([region["x"], region["y"]], corner, atol=1)


def with_external_weights(name):
    """The bytes by which a tensor of an ONNX file names another file."""
    return b"\x0a\x08location\x12" + bytes([len(name)]) + name.encode()


class Repository(WithHub):
    COMMIT = "c0ffee"

    def publish_repository(self, files, listed=True):
        revision = self.COMMIT if listed else "main"
        self.hub.files = {f"/some/net/resolve/{revision}/{name}": files[name] for name in files}
        if listed:
            siblings = [
                {
                    "rfilename": name,
                    "lfs": {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()},
                }
                for name, data in files.items()
            ]
            listing = json.dumps({"sha": self.COMMIT, "siblings": siblings})
            self.hub.files["/api/models/some/net?blobs=true"] = listing.encode()

    def test_the_model_comes_with_its_weights_and_descriptions_and_nothing_else(self):
        wanted = {
            "onnx/model.onnx": with_external_weights("weights.bin"),
            "onnx/weights.bin": b"1234",
            "config.json": b"{}",
            "preprocessor_config.json": b"{ }",
        }
        for listed in True, False:
            others = {"onnx/model_fp16.onnx": b"16", "model.safetensors": b"32"}
            self.publish_repository(wanted | others, listed)
            folder = Path(self.download(model="some/net"))
            files = {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*.*")}
            self.assertIn(b'model-file="onnx/model.onnx"', files.pop("model.ini"))
            self.assertEqual(files, wanted)
            self.hub.files = {}
            self.assertEqual(self.download(model="some/net"), str(folder))
            shutil.rmtree(folder)

    def test_the_nearest_descriptions_lie_where_the_elements_look(self):
        files = {
            "small/net.onnx": b"net",
            "small/labels.txt": b"near",
            "labels.txt": b"far",
            "small/preprocessor_config.json": b"near",
            "preprocessor_config.json": b"far",
            "config.json": b"root",
        }
        for listed in True, False:
            self.publish_repository(files, listed)
            folder = Path(self.download(model="some/net/small/net.onnx"))
            found = {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*.*")}
            self.assertIn(b'labels-file="small/labels.txt"', found.pop("model.ini"))
            wanted = {name: data for name, data in files.items() if name.startswith("small/")}
            self.assertEqual(found, wanted | {"small/config.json": b"root"})
            shutil.rmtree(folder)

    def test_labels_beside_a_configuration_are_used(self):
        self.publish_repository({"model.onnx": b"net", "config.json": b"{}", "labels.txt": b"cat"})
        settings = Path(self.download(model="some/net"), "model.ini").read_text()
        self.assertIn('labels-file="labels.txt"', settings)

    def test_a_repository_named_like_a_file_has_its_own_folder(self):
        self.publish_repository({"model.onnx": b"plain"}, listed=False)
        self.hub.files["/some/net.onnx/resolve/main/model.onnx"] = b"other"
        for name, content in ("some/net", b"plain"), ("some/net.onnx", b"other"):
            self.assertEqual(Path(self.download(model=name), "model.onnx").read_bytes(), content)

    def test_a_path_that_model_ini_would_take_for_the_home_is_refused(self):
        self.publish_repository({"~/model.onnx": b"net"})
        self.assertIn("no place", self.download(1, "some/net"))

    def test_one_of_several_files_has_to_be_named(self):
        self.publish_repository({"a.onnx": b"a", "small/b.onnx": b"b"})
        self.assertIn("some/net/small/b.onnx", self.download(1, "some/net"))
        folder = Path(self.download(model="some/net/small/b.onnx"))
        self.assertEqual((folder / "small/b.onnx").read_bytes(), b"b")

    def test_without_an_onnx_file_it_says_how_to_export_one(self):
        for listed in True, False:
            self.publish_repository({"config.json": b"{}", "model.safetensors": b"32"}, listed)
            self.assertIn("optimum-cli export onnx --model some/net", self.download(1, "some/net"))

    def test_nothing_is_kept_of_a_damaged_or_misplaced_file(self):
        self.publish_repository({"model.onnx": b"right"})
        self.hub.files[f"/some/net/resolve/{self.COMMIT}/model.onnx"] = b"wrong"
        self.assertIn("SHA-256", self.download(1, "some/net"))
        for name in "../outside", f"{self.models}/outside":
            self.publish_repository({"model.onnx": with_external_weights(name), name: b"1"})
            self.assertIn("no place", self.download(1, "some/net"))
        self.assertEqual([path.name for path in self.models.iterdir()], [".some--net.lock"])


if __name__ == "__main__":
    unittest.main()
