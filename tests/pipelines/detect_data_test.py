# SPDX-License-Identifier: LGPL-2.1-or-later
"""visiondetect with trained models on real pictures, beside OpenCV and COCO's annotations."""

import re
import sys
import tempfile
import unittest

from classify_data_test import DATA, cv2, np, run_pipeline

try:
    import coco
    import onnx
    from onnx import helper, numpy_helper
except ImportError:
    print("skipped: this needs onnx")
    sys.exit(77)

DETECTORS = DATA / "detectors"
STREET = "/usr/share/doc/opencv-doc/examples/data/vtest.avi"
FILM = "/usr/share/doc/opencv-doc/examples/data/Megamind.avi"


def read_frames(path, numbers):
    video = cv2.VideoCapture(path)
    frames = (video.read()[1] for _ in range(max(numbers) + 1))
    return [frame for number, frame in enumerate(frames) if number in numbers]


def detect(frames, model, properties=""):
    """For each frame, its regions."""
    lines = run_pipeline(frames, f"visiondetect model-file={DETECTORS / model} {properties}")
    return [line.get("regions", []) for line in lines]


def corners(region):
    return np.array(
        [region["x"], region["y"], region["x"] + region["w"], region["y"] + region["h"]]
    )


def overlap(box, other):
    return coco.get_overlap(
        [*box[:2], *(box[2:] - box[:2])], {"bbox": [*other[:2], *(other[2:] - other[:2])]}
    )


class Accuracy(unittest.TestCase):
    def test_ap_is_that_of_the_models(self):
        for name, reference in coco.REFERENCE.items():
            with self.subTest(name):
                ap = coco.measure(DATA, f"model-file={DETECTORS / name}")
                self.assertAlmostEqual(ap, reference, delta=1.5)

    def test_the_face_detectors_agree(self):
        frames = read_frames(FILM, [30, 110])
        found = {
            name: detect(frames, name) for name in ("yunet_s_640", "ultraface_rfb_320", "res10_ssd")
        }
        for number, faces in enumerate(found["yunet_s_640"]):
            face = max(faces, key=lambda region: region["w"])
            for name, others in found.items():
                self.assertEqual({region["type"] for region in others[number]}, {"face"}, name)
                best = max(overlap(corners(face), corners(region)) for region in others[number])
                self.assertGreater(best, 0.5, name)

            points = np.reshape(face["landmarks"], (5, 2))
            self.assertTrue(
                (points > corners(face)[:2]).all() and (points < corners(face)[2:]).all()
            )
            # Two eyes, the nose and the corners of the mouth
            self.assertTrue(points[:2, 1].max() < points[2, 1] < points[3:, 1].min())


class Ssd(unittest.TestCase):
    """OpenCV's face detector, and the same weights under other settings of its last layers."""

    def check(self, *edits):
        folder = DETECTORS / "res10_ssd"
        text = (folder / "res10_ssd.prototxt").read_text()
        for old, new in edits:
            text, count = re.subn(old, new, text)
            self.assertGreater(count, 0, old)
        frames = [cv2.resize(frame, (300, 300)) for frame in read_frames(FILM, [30, 110])]

        with tempfile.NamedTemporaryFile("w", suffix=".prototxt") as file:
            # OpenCV does not parse the fields that only affect the display.
            shown = "visualize: false save_output_param { output_format: 'VOC' } keep_top_k"
            file.write(text.replace("keep_top_k", shown))
            file.flush()
            weights = str(folder / "res10_ssd.caffemodel")
            found = detect(frames, file.name, f"weights-file={weights} threshold=0.1")
        peer = cv2.dnn.readNetFromCaffe(
            np.frombuffer(text.encode(), np.uint8), np.fromfile(weights, np.uint8)
        )

        for frame, regions in zip(frames, found, strict=True):
            peer.setInput(cv2.dnn.blobFromImage(frame, mean=(104, 177, 123)))
            rows = peer.forward()[0, 0]
            boxes = np.clip(rows[:, 3:] * 300, 0, 300)
            visible = (rows[:, 2] >= 0.1) & (boxes[:, 2:] - boxes[:, :2] >= 1).all(axis=1)
            self.assertGreater(visible.sum(), 0)
            np.testing.assert_allclose([r["score"] for r in regions], rows[visible, 2], atol=1e-3)
            np.testing.assert_allclose([corners(r) for r in regions], boxes[visible], atol=1)

    def test_as_published(self):
        self.check()

    def test_other_priors_and_codes(self):
        self.check(
            ("clip: false", "clip: true"), (r"step: \d+", ""), ("offset: 0.5", "offset: 0.3")
        )
        self.check(("CENTER_SIZE", "CORNER"), ("variance: 0.[12]", "variance: 0.02"))

    def test_limits(self):
        self.check(
            ("keep_top_k: 200", "keep_top_k: 5"),
            ("top_k: 400", "top_k: 30"),
            ("nms_threshold: 0.45", "nms_threshold: 0.8"),
        )


class Exports(unittest.TestCase):
    """YOLOX with the tails that other exports have. Each must give the boxes of the plain model."""

    @classmethod
    def setUpClass(cls):
        cls.frames = read_frames(STREET, [100])
        cls.expected = detect(cls.frames, "yolox_nano")[0]

    def setUp(self):
        self.model = onnx.load(DETECTORS / "yolox_nano" / "yolox_nano.onnx")
        cells = [(x, y, s) for s in (8, 16, 32) for y in range(416 // s) for x in range(416 // s)]
        grid, stride = np.split(np.array([cells], np.float32), [2], axis=2)
        offsets, sizes, self.objectness, self.classes = (
            self.add("Slice", "output", [start], [end], [2])
            for start, end in ((0, 2), (2, 4), (4, 5), (5, 85))
        )
        self.centres = self.add("Mul", self.add("Add", offsets, grid), stride)
        self.sizes = self.add("Mul", self.add("Exp", sizes), stride)
        half = self.add("Mul", self.sizes, np.float32(0.5))
        edges = [self.add(side, self.centres, half) for side in ("Sub", "Add")]
        self.corners = self.add("Concat", *edges, axis=2)
        self.scores = self.add("Mul", self.classes, self.objectness)

    def add(self, operator, *inputs, n_outputs=1, **attributes):
        graph, names = self.model.graph, []
        for value in inputs:
            names.append(value if isinstance(value, str) else f"constant{len(graph.initializer)}")
            if not isinstance(value, str):
                graph.initializer.append(numpy_helper.from_array(np.array(value), names[-1]))
        outputs = [f"tail{len(graph.node)}_{i}" for i in range(n_outputs)]
        graph.node.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs if n_outputs > 1 else outputs[0]

    def check(self, *outputs, properties=""):
        del self.model.graph.output[:]
        self.model.graph.output.extend(helper.make_tensor_value_info(o, 1, None) for o in outputs)
        with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
            onnx.save(self.model, file.name)
            found = detect(self.frames, file.name, properties)[0]
        self.assertGreater(len(self.expected), 3)
        self.assertEqual([r["index"] for r in found], [r["index"] for r in self.expected])
        np.testing.assert_allclose(
            list(map(corners, found)), list(map(corners, self.expected)), atol=1
        )

    def test_decoded(self):
        self.check(
            self.add("Concat", self.centres, self.sizes, self.objectness, self.classes, axis=2)
        )

    def test_transposed(self):
        self.check(self.add("Transpose", "output", perm=[0, 2, 1]))

    def test_corners_and_scores(self):
        self.check(self.corners, self.scores)

    def test_end_to_end(self):
        best = self.add("ReduceMax", self.scores, axes=[2])
        chosen = self.add("Cast", self.add("ArgMax", self.scores, axis=2), to=1)
        rows = self.add("Concat", self.corners, best, chosen, axis=2)
        _, order = self.add("TopK", self.add("Reshape", best, [-1]), [300], n_outputs=2)
        self.check(self.add("Gather", rows, order, axis=1), properties="iou-threshold=0.5")

    def test_suppression_inside(self):
        best = self.add("Transpose", self.scores, perm=[0, 2, 1])
        limits = [100], np.float32([0.5]), np.float32([0.05])
        kept = self.add("NonMaxSuppression", self.corners, best, *limits)
        rows = self.add("Gather", kept, np.int64(2), axis=1)
        self.check(self.add("Gather", self.corners, rows, axis=1), kept)


class Tiles(unittest.TestCase):
    def test_people_in_a_4k_mosaic_are_found_once(self):
        numbers = list(range(20, 780, 38))
        frames = read_frames(STREET, numbers)
        mosaic = np.vstack([np.hstack(frames[row : row + 5]) for row in range(0, 20, 5)])[:2160]
        rows = np.loadtxt(DATA / "tracks/PETS09-S2L1/gt.txt", delimiter=",")
        truth = [
            np.array([x, y, x + w, y + h]) + np.tile([768 * (place % 5), 576 * (place // 5)], 2)
            for place, number in enumerate(numbers)
            for x, y, w, h in rows[rows[:, 0] == number + 1, 2:6]
        ]
        truth = [box for box in truth if box[3] <= 2160]

        def count_hits(properties):
            """For each true box, the detections that match it best."""
            hits = np.zeros(len(truth))
            for region in detect([mosaic], "yolox_nano", f"classes=person {properties}")[0]:
                overlaps = [overlap(corners(region), box) for box in truth]
                hits[np.argmax(overlaps)] += max(overlaps) > 0.25
            return hits

        self.assertLess(np.mean(count_hits("") > 0), 0.1)
        hits = count_hits("tiles=6x4")
        self.assertGreater(np.mean(hits > 0), 0.8)

        # The tiles are 768x636, and overlap in these bands.
        seams = [np.linspace(0, 3840 - 768, 6)[1:], np.linspace(0, 2160 - 636, 4)[1:]]
        boxes, on_seam = np.array(truth), np.zeros(len(truth), bool)
        for axis, width in enumerate((154, 128)):
            for start in seams[axis]:
                on_seam |= (boxes[:, axis] < start + width) & (boxes[:, axis + 2] > start)
        self.assertGreater(on_seam.sum(), 30)
        self.assertEqual(hits[on_seam].max(), 1)


if __name__ == "__main__":
    unittest.main(verbosity=2)
