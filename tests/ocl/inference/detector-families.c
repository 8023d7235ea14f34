/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each family's layouts, as stand-ins whose boxes are worked out by hand.
 *
 * Unless a case says otherwise the input is 96x64, so the grids of stride 8, 16, 32 and 64 have
 * 12x8, 6x4, 3x2 and 2x1 cells. Row 103 of the joined grids is the cell (1, 1) of stride 16, which
 * is row 7 of that grid. */
#include <glib/gstdio.h>

#include "tests/ocl/inference/detecting.h"
#include "tests/support/suite.h"

#define IMAGE "images:1x3x64x96 > "
#define LN2 "0.693147"
#define THREE "cat\ndog\nbird\n"

/* The distances 1, 0, 2 and 1, in 8 bins and in 16 */
#define BINS8 " 0 50 0 0 0 0 0 0 50 0 0 0 0 0 0 0 0 0 50 0 0 0 0 0 0 50 0 0 0 0 0 0 "
#define GAP " 0 0 0 0 0 0 0 0 0 0 0 0 0 "
#define BINS16 " 0 50 0" GAP "50 0 0" GAP "0 0 50" GAP "0 50 0" GAP

static OclContext *context;
static OclStream *stream;
static gchar *folder;

typedef struct
{
  const gchar *decoder; /* that is chosen; NULL for an error */
  TestStandIn model;
  const gchar *expected; /* the objects, or a part of the error */
  const gchar *labels, *options;
  gint width, height; /* of the frame, if it is not 96x64 */
  const gchar *config; /* the text of a config.json */
} Case;

/* clang-format off */
static const Case cases[] = {
  /* YOLOX: raw, with one class, with a fourth grid, transposed, decoded, and as maps */
  { "yolox", { IMAGE "o:1x126x8", "@824 0.5 0.5 " LN2 " 0 0.9 0.1 1 0.2" }, "1 0.90 8,16,40,32" },
  { "yolox", { IMAGE "o:1x126x6", "@618 0.5 0.5 0 0 0.9 1" }, "object 0.90 16,16,32,32" },
  { "yolox", { IMAGE "o:1x128x8", "@1016 0 0.5 0 0 1 0 0 0.8" }, "bird 0.80 32,0,96,64", THREE },
  { "yolox", { IMAGE "o:1x8x126", "/126 @103 0.5 0.5 0 0 0.9 1" }, "cat 0.90 16,16,32,32", THREE },
  { "yolox", { IMAGE "o:1x126x8", "@824 40 30 20 12 0.9 1" }, "0 0.90 30,24,50,36" },
  { "yolox", { IMAGE "a:1x8x8x12 b:1x8x4x6 c:1x8x2x3", "=-9;=-9 /24 @7 0.5 0.5 0 0 9 -9 2;=-9" },
    "dog 0.88 16,16,32,32", THREE },

  /* YOLOv5: three rows a cell */
  { "yolov5", { IMAGE "o:1x378x8", "@80 40 30 20 12 0.5 0 0 0.9" }, "2 0.45 30,24,50,36" },
  { "yolov5", { IMAGE "o:1x384x6", "@60 40 30 20 12 1 0.9" }, "object 0.90 30,24,50,36" },
  { "yolov5", { IMAGE "o:1x8x378", "/378 @9 40 30 20 12 1 0.9" }, "0 0.90 30,24,50,36" },
  { "yolov5", { IMAGE "o:1x378x8", "@80 0.5 0.5 0.25 0.5 1 0.9" }, "0 0.90 36,16,60,48" },
  { "yolov5", { IMAGE "a:1x3x8x12x8 b:1x3x4x6x8 c:1x3x2x3x8 o:1x378x8", "=9;=9;=9;40 30 20 12 1 0.9" },
    "0 0.90 30,24,50,36" },
  /* The second anchor of stride 8 is 16x30. */
  { "yolov5", { IMAGE "a:1x3x8x12x8 b:1x3x4x6x8 c:1x3x2x3x8", "=-9 @1080 0 0 0 0 9 2;=-9;=-9" },
    "0 0.88 20,13,36,43" },
  { "yolov5", { IMAGE "c:1x24x2x3 b:1x24x4x6 a:1x24x8x12", "=-9;=-9;=-9 /96 @807 0 0 0 0 9 2" },
    "cat 0.88 20,13,36,43", THREE },
  { "yolov5", { IMAGE "o:1x126x8", "@80 40 30 20 12 1 0.9" }, "0 0.90 30,24,50,36", NULL, "decoder=yolov5" },

  /* YOLOv8: no objectness */
  { "yolov8", { IMAGE "o:1x7x126", "/126 @5 40 30 20 12 0.1 0.9" }, "1 0.90 30,24,50,36" },
  { "yolov8", { IMAGE "o:1x5x128", "/128 @5 40 30 20 12 0.9" }, "object 0.90 30,24,50,36" },
  { "yolov8", { IMAGE "o:1x126x84", "@84 40 30 20 12 0.9" }, "0 0.90 30,24,50,36" },
  { "yolov8", { IMAGE "o:1x126x7", "@7 40 30 20 12 0.9" }, "cat 0.90 30,24,50,36", THREE },
  { "yolov8", { IMAGE "o:1x126x8", "@8 40 30 20 12 0.9", "author=Ultralytics" }, "0 0.90 30,24,50,36" },
  { "yolov8", { IMAGE "a:1x67x8x12 b:1x67x4x6 c:1x67x2x3", "=-9;=-9 /24 @7" BINS16 "-9 2;=-9" },
    "dog 0.88 8,24,56,40", THREE },
  { "yolov8", { IMAGE "a:1x64x8x12 b:1x3x8x12 c:1x64x4x6 d:1x3x4x6", ";=-9;/24 @7" BINS16 ";=-9 @7 2" },
    "0 0.88 8,24,56,40" },

  /* The net's last operations tell YOLOv8 from YOLOv6, and both from nets with key points. */
  { "yolov8", { IMAGE "b:1x4x126 c:1x3x126", "/126 5 4 2 1;=-9 2", NULL, "xs" }, "0 0.88 32,28,48,36" },
  { "yolov5", { IMAGE "b:1x4x126 o:1x1x126 c:1x3x126", "/126 5 4 2 1;=20;=-9 2", NULL, "xss" }, "0 0.88 32,28,48,36" },
  { NULL, { IMAGE "b:1x4x126 c:1x1x126 xy:1x2x126 seen:1x1x126", "", NULL, "xsxs" }, "No decoder knows" },
  { NULL, { IMAGE "b:1x4x126 c:1x2x126 xy:1x50x126 seen:1x1x126", "", NULL, "xsxs" }, "No decoder knows" },
  { NULL, { IMAGE "b:1x4x126 c:1x1x126 xy:1x10x126", "", NULL, "xsx" }, "No decoder knows" },
  { NULL, { IMAGE "o:1x56x126", "" }, "has 1 labels", "person\n" },

  /* NanoDet, PicoDet with its fourth grid, and NanoDet-Plus */
  { "nanodet", { IMAGE "a:1x96x3 b:1x24x3 c:1x6x3 d:1x96x32 e:1x24x32 f:1x6x32", ";@22 0.9;;;@224" BINS8 },
    "1 0.90 8,24,56,40" },
  { "nanodet", { "image:1x3x64x96 > a:1x96x32 b:1x96x1 c:1x24x32 d:1x24x1 e:1x6x32 f:1x6x1 g:1x2x32 h:1x2x1",
      ";;;;;;" BINS8 ";0.9" }, "object 0.90 0,32,96,64" },
  { "nanodet", { IMAGE "a:1x96x32 b:1x24x32 c:1x96x32 d:1x24x32", ";@229 0.9;;@224" BINS8 }, "5 0.90 8,24,56,40" },
  { "nanodet", { IMAGE "o:1x128x35", "@3605 0 0 0.9" BINS8 }, "bird 0.90 0,16,48,32", THREE },
  { "nanodet", { IMAGE "o:1x128x112", "@11536 0.9 @11616" BINS8 }, "0 0.90 0,16,48,32" },

  { "yunet", { IMAGE "a:1x96x1 b:1x24x1 c:1x96x1 d:1x24x1 e:1x96x4 f:1x24x4 g:1x96x10 h:1x24x10",
      ";@7 0.64;;@7 1;;@28 0.5 0.5 0 0;;@70 0 0 1 0 0.5 0.5 0 1 1 1" },
    "face 0.80 16,16,32,32 16,16 32,16 24,24 16,32 32,32" },

  { "ssd", { IMAGE "o:1x1x5x7", "0 2 0.9 0.25 0.25 0.5 1" }, "bird 0.90 24,16,48,64", THREE },

  /* DETR: a softmax with "no object" last, sigmoids, and Ultralytics' RT-DETR */
  { "detr", { IMAGE "logits:1x10x4 pred_boxes:1x10x4", "0 4 0 0 0 0 0 9;0.5 0.5 0.25 0.5 0.2 0.2 0.1 0.1" },
    "1 0.95 36,16,60,48" },
  { "detr", { IMAGE "a:1x300x4 b:1x300x3", "0.5 0.5 0.25 0.5;=-9 -9 -9 2" }, "2 0.88 36,16,60,48" },
  { "detr", { IMAGE "logits:1x10x3 boxes:1x10x4", "=-9 2;0.5 0.5 0.25 0.5" }, "cat 0.88 36,16,60,48", THREE },
  { "detr", { IMAGE "logits:1x10x3 boxes:1x10x4", "=-9 2;0.5 0.5 0.25 0.5" }, "0 0.88 36,16,60,48", NULL, "softmax=off" },
  { "detr", { IMAGE "logits:1x2x4 boxes:1x2x4", "4 0 0 0 5;0.5 0.5 0.25 0.5 0.5 0.5 0.25 0.53125" },
    "cat 0.98 36,15,60,49", THREE },
  { "detr", { "pixel_values:1x3x64x96 pixel_mask:1x64x96 > logits:1x2x4 boxes:1x2x4", "3;0.5 0.5 0.25 0.5" },
    "cat 0.95 36,16,60,48", THREE },
  /* A label fewer than columns means a softmax, unless the names or the configuration know better. */
  { NULL, { IMAGE "dets:1x300x4 labels:1x300x4", "" }, "has 3 labels, but the model has 4", THREE },
  { "detr", { IMAGE "dets:1x10x4 labels:1x10x3", "0.5 0.5 0.25 0.5;=-9 -9 -9 2" }, "2 0.88 36,16,60,48" },
  { "detr", { IMAGE "logits:1x300x3 boxes:1x300x4", "=-9 -9 -9 2;0.5 0.5 0.25 0.5" }, "2 0.88 36,16,60,48",
    .config = "{\"model_type\": \"rf_detr\", \"id2label\": {\"0\": \"cat\", \"1\": \"dog\"}}" },
  { "detr", { IMAGE "logits:1x300x4 boxes:1x300x4", "0 4;0.5 0.5 0.25 0.5" }, "1 0.95 36,16,60,48",
    .config = "{\"model_type\": \"detr\"}" },
  { "detr", { IMAGE "o:1x300x7", "0.5 0.5 0.25 0.5 0 0.9", "author=Ultralytics head=RTDETRDecoder" },
    "1 0.90 36,16,60,48" },
  { "detr", { IMAGE "o:1x300x7", "0.5 0.5 0.25 0.5 0 0.9", "author=Ultralytics task=detect" },
    "dog 0.90 36,16,60,48", THREE },
  { "detr", { IMAGE "o:1x300x6", "0.5 0.5 0.25 0.5 0.9 2", "author=Ultralytics head=RTDETRDecoder" },
    "bird 0.90 36,16,60,48", THREE },

  /* Corners: UltraFace, scores by class, and lists, whose overlaps the net has meant */
  { "boxes", { IMAGE "scores:1x50x2 boxes:1x50x4", "0.1 0.9 1 0;0.25 0.25 0.5 1 0 0 1 1" }, "face 0.90 24,16,48,64" },
  { "boxes", { IMAGE "boxes:1x126x4 scores:1x3x126", "@4 10 20 30 40;@253 0.9" }, "2 0.90 10,20,30,40" },
  { "boxes", { IMAGE "o:1x300x6", "10 20 30 40 0.9 2 10 20 30 41 0.8 2" }, "2 0.90 10,20,30,40; 2 0.80 10,20,30,41" },
  { "boxes", { IMAGE "o:1x300x6", "10 20 30 40 0.9 2 10 20 30 41 0.8 2" }, "2 0.90 10,20,30,40", NULL, "iou-threshold=0.5" },
  { "yolov8", { IMAGE "o:1x300x6", "10 20 30 40 0.9 2" }, "bird 0.90 10,20,30,40", THREE, "decoder=yolov8" },
  { "boxes", { IMAGE "o:1x126x6", "10 20 30 40 0.9 2", "author=Ultralytics end2end=True" }, "2 0.90 10,20,30,40" },
  { "boxes", { IMAGE "o:20x7", "0 10 20 30 40 2 0.9" }, "2 0.90 10,20,30,40" },
  { "boxes", { IMAGE "dets:1x20x5 labels:1x20", "10 20 30 40 0.9;2" }, "2 0.90 10,20,30,40" },
  { "boxes", { IMAGE "num:1x1 b:1x20x4 scores:1x20 classes:1x20", "1;10 20 30 40;0.9;2" }, "2 0.90 10,20,30,40" },
  { "boxes", { "images:1x3x64x96 orig_target_sizes:1x2 > labels:1x20 boxes:1x20x4 scores:1x20", "-62;10 20 30 40;0.9" },
    "2 0.90 10,20,30,40" },
  { "boxes", { "image:1x3x64x96 scale_factor:1x2 > o:20x6 n:1", "1 0.9 10 20 30 40;1" }, "2 0.90 10,20,30,40" },

  /* Each family's way of fitting a frame of another shape, and others on request */
  { "yolox", { IMAGE "o:1x126x6", "@618 0.5 0.5 0 0 0.9 1" }, "object 0.90 32,32,64,64", NULL, NULL, 192, 64 },
  { "yolov8", { IMAGE "o:1x5x126", "/126 40 30 20 12 0.9" }, "object 0.90 60,16,100,40", NULL, NULL, 192, 64 },
  { "yolov8", { IMAGE "o:1x5x126", "/126 40 30 20 12 0.9" }, "object 0.90 60,24,100,36", NULL, "resize-mode=stretch", 192, 64 },
  { "yolov8", { IMAGE "o:1x5x126", "/126 40 20 20 12 0.9" }, "object 0.90 60,28,100,52", NULL, "letterbox-align=top-left", 192, 64 },
  { "yolov8", { IMAGE "o:1x5x126", "/126 40 8 20 12 0.9" }, "", NULL, NULL, 192, 64 },

  /* What is reported */
#define CROWD { IMAGE "o:1x126x7", "20 20 20 20 0.9 0 0 21 20 20 20 0.8 0 0 21 20 20 20 0.4 0.7 0 70 40 8 8 0 0 0.2" }
  { "yolov8", CROWD, "cat 0.90 10,10,30,30; dog 0.70 11,10,31,30", THREE },
  { "yolov8", CROWD, "cat 0.90 10,10,30,30", THREE, "max-detections=1" },
  { "yolov8", CROWD, "cat 0.90 10,10,30,30; cat 0.80 11,10,31,30", THREE, "iou-threshold=0.95|classes=Cat" },
  { "yolov8", CROWD, "dog 0.70 11,10,31,30; bird 0.20 66,36,74,44", THREE, "threshold=0.15|classes=dog, 2" },
  { "boxes", { IMAGE "o:1x9x6", "10 20 30 40 0.9 2 0 0 9 9 0.8 1" }, "dog 0.80 0,0,9,9", THREE, "classes=dog" },

  /* Values that make no box, and boxes outside the frame */
  { "yolox", { IMAGE "o:1x126x6", "=nan" }, "" },
  { "yolox", { IMAGE "o:1x126x6", "nan 0 0 0 1 1 0 0 -1e30 0 1 1 1e30 0 0 0 1 1" }, "" },
  { "yolov8", { IMAGE "o:1x5x126", "/126 40 30 inf 1e30 1e30 @1 -50 30 20 20 0.9 @2 90 60 20 20 0.8" },
    "object 1.00 0,0,96,64; object 0.80 80,50,96,64" },
  { "boxes", { IMAGE "o:1x9x6", "0 0 9 9 1 nan 0 0 9 9 1 -1 0 0 9 9 1 3 0 0 9 9 1 1e30 9 9 0 0 1 0" }, "", THREE },

  { NULL, { IMAGE "a:1x7x11 b:1x13", "" }, "\"a\" (1x7x11), \"b\" (1x13). Set decoder to the model's family, or "
    "use a model that one of these reads: yolox, yolov5, yolov8, nanodet, yunet, ssd, detr, boxes." },
  { NULL, { IMAGE "prob:1x1000", "" }, "looks like a classifier" },
  { NULL, { IMAGE "o:1x56x126", "", "author=Ultralytics task=pose" }, "No decoder knows" },
  { NULL, { IMAGE "o:1x300x7", "", "author=Ultralytics task=obb end2end=True" }, "No decoder knows", THREE },
  { NULL, { IMAGE "o:1x126x8", "" }, "Set decoder to yolox.", NULL, "decoder=yunet" },
  { NULL, { IMAGE "o:1x126x8", "" }, "no class \"cow\"", THREE, "classes=cat,cow" },
  { NULL, { IMAGE "o:1x378x9", "" }, "3 labels", THREE },
  { NULL, { "images:1x3x64x96 text:1x2 > o:1x126x8", "" }, "takes \"text\" beside the image" },
  { NULL, { IMAGE "o:1x126x8", "" }, "such as 3x2", NULL, "tiles=0x2" },
};
/* clang-format on */

static OclDetections *
detect (const Case *test, const gchar **decoder, GError **error)
{
  g_autofree gchar *labels = g_build_filename (folder, "labels.txt", NULL);
  TestFrameParams size = { TEST_FORMAT_RGB, test->width > 0 ? test->width : 96,
    test->height > 0 ? test->height : 64 };
  g_autoptr (TestFrame) frame = test_frame_new_random (&size, 1);
  TestDetection job = { stream, folder, test->options != NULL ? test->options : "", frame };

  test_detector_write_stand_in (folder, &test->model);
  test_model_write_file (folder, "config.json", test->config != NULL ? test->config : "{}", -1);
  g_remove (labels);
  if (test->labels != NULL)
    test_model_write_file (folder, "labels.txt", test->labels, -1);

  OclDetections *found = test_detect (&job, error);

  *decoder = job.decoder;
  return found;
}

START_TEST (a_layout_gives_its_boxes)
{
  const Case *test = &cases[_i];
  const gchar *decoder = NULL;
  g_autoptr (GError) error = NULL;
  g_autoptr (OclDetections) found = detect (test, &decoder, &error);

  if (test->decoder == NULL) {
    ck_assert_error_says (error, test->expected);
    return;
  }
  ck_assert_no_error (error);

  g_autofree gchar *text = test_describe_detections (found);

  ck_assert_str_eq (decoder, test->decoder);
  ck_assert_str_eq (text, test->expected);
}
END_TEST

START_TEST (weak_objects_follow_the_confident_ones)
{
  const gchar *decoder = NULL;
  g_autoptr (OclDetections) found = detect (&(Case){ "", CROWD, "", THREE }, &decoder, NULL);

  ck_assert_uint_eq (found->n_confident, 2);
  ck_assert_uint_eq (found->objects->len, 3);
  ck_assert_float_eq (g_array_index (found->objects, OclDetection, 2).score, 0.2f);
}
END_TEST

/* Each row has a box of its own, and the best rows come last. */
START_TEST (of_100000_candidates_the_best_are_kept)
{
  g_autoptr (GString) values = g_string_new (NULL);
  const gchar *decoder = NULL;

  for (gint i = 0; i < 100000; i++)
    g_string_append_printf (
        values, "%d %d 2 2 1 %de-6 ", 4 + i % 400 * 2, 4 + i / 400 * 2, 500000 + i);

  Case test = { .model = { "images:1x3x512x832 > o:1x100000x6", values->str },
    .options = "decoder=yolov5|max-detections=1000000",
    .width = 832,
    .height = 512 };
  g_autoptr (OclDetections) found = detect (&test, &decoder, NULL);

  ck_assert_uint_eq (found->n_confident, OCL_MAX_CANDIDATES);
  for (guint i = 0; i < OCL_MAX_CANDIDATES; i++)
    ck_assert_float_eq_tol (
        g_array_index (found->objects, OclDetection, i).score, (599999 - i) * 1e-6, 2e-7);
}
END_TEST

static gboolean
loads_as_classifier (const gchar *path, GError **error)
{
  g_autoptr (OclSettings) given = test_resolve (folder, path, "", NULL);
  g_autoptr (OclInferenceModel) model = ocl_inference_model_new (context, given, error);

  return model != NULL;
}

START_TEST (a_short_list_is_no_classifier)
{
  g_autoptr (GError) error = NULL;

  if (_i == 0)
    test_detector_write_stand_in (folder, &(TestStandIn){ IMAGE "o:1x10x6", "" });
  else
    test_detector_write_colours (folder);
  ck_assert (!loads_as_classifier ("$/model.onnx", &error));
  ck_assert_error_says (error, "looks like a detector");
}
END_TEST

/* Each gives 12 scores, and needs no weights. */
static const gchar *const last_layers[] = {
  "type: 'Pooling' pooling_param { pool: AVE global_pooling: true }",
  "type: 'Softmax'",
  "type: 'Sigmoid'",
};

START_TEST (small_heads_in_the_shape_of_a_list_are_a_classifier)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *path = g_build_filename (folder, "heads.prototxt", NULL);
  g_autofree gchar *text = g_strdup_printf (
      "input: 'data' input_shape { dim: 1 dim: 3 dim: 4 dim: 4 }"
      "layer { name: 'a' type: 'Reshape' bottom: 'data' top: 'a'"
      "  reshape_param { shape { dim: 1 dim: 12 dim: 2 dim: 2 } } }"
      "layer { name: 'b' type: 'Pooling' bottom: 'a' top: 'b' pooling_param { kernel_size: 2 } }"
      "layer { name: 'c' bottom: 'b' top: 'c' %s }"
      "layer { name: 'd' type: 'Reshape' bottom: 'c' top: 'd'"
      "  reshape_param { shape { dim: 1 dim: 2 dim: 6 } } }",
      last_layers[_i]);

  test_model_write_file (folder, "heads.prototxt", text, -1);
  loads_as_classifier (path, &error);
  g_remove (path);
  ck_assert_no_error (error);
}
END_TEST

/* Each family's pixels, as the settings that it leaves. */
static const struct
{
  const gchar *ports, *options, *expected;
} inputs[] = {
  { IMAGE "o:1x126x85", "", "mean= scale= channel-order=bgr letterbox-color=114" },
  { IMAGE "o:1x84x126", "", "mean= scale=0.00392157 channel-order=rgb letterbox-color=114" },
  { IMAGE "o:1x84x126", "preprocess=none", "mean= scale= channel-order=rgb" },
  { IMAGE "o:1x126x85", "preprocess=inception", "mean=127.5 channel-order=rgb" },
  { IMAGE "o:1x84x126", "scale=2|letterbox-color=1,2,3", "scale=2 letterbox-color=1,2,3" },
  { IMAGE "o:1x128x112", "", "mean=103.53,116.28,123.675 channel-order=bgr resize-mode=letterbox" },
  { IMAGE "o:1x128x112", "channel-order=rgb", "mean=123.675,116.28,103.53" },
  { "image:1x3x64x96 > a:1x96x3 b:1x96x32 c:1x24x3 d:1x24x32", "",
      "mean=123.675,116.28,103.53 channel-order=rgb resize-mode=stretch" },
  { IMAGE "scores:1x50x2 boxes:1x50x4", "", "mean=127 scale=0.0078125 resize-mode=stretch" },
  { IMAGE "logits:1x100x92 boxes:1x100x4", "", "mean=123.675,116.28,103.53 threshold=0.7" },
  { "images:1x3x640x640 > logits:1x300x80 boxes:1x300x4", "", "mean= scale=0.00392157" },
};

START_TEST (a_family_brings_its_preprocessing)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GString) all = g_string_new (" ");
  g_auto (GStrv) expected = g_strsplit (inputs[_i].expected, " ", -1);
  const OclSetting *row;

  test_detector_write_stand_in (folder, &(TestStandIn){ inputs[_i].ports, "" });

  g_autoptr (OclSettings) given =
      test_resolve_for (OCL_INFERENCE_DETECT, folder, "$/model.onnx", inputs[_i].options, NULL);
  g_autoptr (OclInferenceModel) model = ocl_inference_model_new (context, given, &error);

  ck_assert_no_error (error);
  ck_assert_uint_eq (model->warnings->len, 0);
  for (guint i = 0; (row = ocl_settings_describe (OCL_INFERENCE_DETECT, i)) != NULL; i++) {
    g_autofree gchar *text = ocl_settings_explain (model->settings, row);

    g_string_append_printf (all, "%s ", text);
  }
  for (gchar **part = expected; *part != NULL; part++) {
    g_autofree gchar *word = g_strdup_printf (" %s ", *part);

    ck_assert_msg (strstr (all->str, word) != NULL, "no%sin%s", word, all->str);
  }
}
END_TEST

int
main (void)
{
  TCase *all = tcase_create ("families");

  context = test_context_new (NULL);
  stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, NULL);
  folder = test_folder_new ();
  tcase_add_loop_test (all, a_family_brings_its_preprocessing, 0, G_N_ELEMENTS (inputs));
  tcase_add_loop_test (all, a_layout_gives_its_boxes, 0, G_N_ELEMENTS (cases));
  tcase_add_loop_test (all, a_short_list_is_no_classifier, 0, 2);
  tcase_add_loop_test (
      all, small_heads_in_the_shape_of_a_list_are_a_classifier, 0, G_N_ELEMENTS (last_layers));
  tcase_add_test (all, weak_objects_follow_the_confident_ones);
  tcase_add_test (all, of_100000_candidates_the_best_are_kept);

  int status = test_run ("detector-families", all);

  test_folder_remove (folder);
  g_free (folder);
  ocl_stream_free (stream);
  ocl_context_unref (context);
  return status;
}
