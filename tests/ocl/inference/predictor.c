/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Classifying on a device, with models whose results can be worked out by hand. */
#include <math.h>

#include "ocl/inference/classification.h"
#include "ocl/inference/decoders/table.h"
#include "ocl/inference/predictor.h"
#include "tests/ocl/inference/options.h"
#include "tests/support/frames.h"
#include "tests/support/models.h"
#include "tests/support/suite.h"

#define PIXELS (TEST_MODEL_WIDTH * TEST_MODEL_HEIGHT)

#define COLOUR_LAYER \
  "layer { name: 'colour' type: 'Pooling' bottom: 'data' top: 'colour'" \
  "  pooling_param { pool: AVE global_pooling: true } }"
#define INPUT(channels) "input: 'data' input_shape { dim: 1 dim: " #channels " dim: 6 dim: 8 }"
#define TRAINING_INPUT(transform) \
  "layer { name: 'data' type: 'Data' top: 'data' top: 'label'" \
  "  transform_param { crop_size: 6 " transform " } }"

static OclContext *context;
static OclStream *stream;
static gchar *folder;

static void
write_models (void)
{
  /* Each plane's value, plus 100 in the first row and column, which a centre crop leaves out. */
  gfloat large[3][TEST_MODEL_HEIGHT + 3][TEST_MODEL_WIDTH + 3];

  for (gint c = 0; c < 3; c++) {
    for (gint y = 0; y < TEST_MODEL_HEIGHT + 3; y++) {
      for (gint x = 0; x < TEST_MODEL_WIDTH + 3; x++)
        large[c][y][x] = (gfloat) (10 * (c + 1) + (x == 0 || y == 0 ? 100 : 0));
    }
  }
  test_model_write (folder, 4);
  test_model_write_array (
      folder, "large.npy", large[0][0], 3, TEST_MODEL_HEIGHT + 3, TEST_MODEL_WIDTH + 3);
  test_model_write_array (folder, "small.npy", (const gfloat[]){ 1, 3, 10, 30, 20, 40 }, 3, 1, 2);
  test_model_write_onnx_identity (folder, "nchw.onnx", FALSE);
  test_model_write_onnx_identity (folder, "nhwc.onnx", TRUE);
  test_model_write_file (folder, "five.txt", "a\nb\nc\nd\ne\n", -1);
  test_model_write_file (folder, "colour.prototxt", INPUT (3) COLOUR_LAYER, -1);
  test_model_write_file (folder, "grey.prototxt", INPUT (1) COLOUR_LAYER, -1);
  test_model_write_file (folder, "one.txt", "cat, Felis\n", -1);
  test_model_write_file (folder, "sigmoid.prototxt",
      INPUT (3) "layer { name: 's' type: 'Sigmoid' bottom: 'data' top: 'data' }" COLOUR_LAYER, -1);
  test_model_write_file (folder, "boxes.prototxt",
      INPUT (3) "layer { name: 'r' type: 'Reshape' bottom: 'data' top: 'list'"
                "  reshape_param { shape { dim: 1 dim: -1 dim: 6 } } }",
      -1);
  test_model_write_file (folder, "two.prototxt", INPUT (2) COLOUR_LAYER, -1);
  test_model_write_file (folder, "values.prototxt",
      TRAINING_INPUT ("mean_value: 10 mean_value: 20 mean_value: 30 scale: 0.5") COLOUR_LAYER, -1);
  test_model_write_file (folder, "moved.prototxt",
      TRAINING_INPUT ("mean_file: 'data/elsewhere/small.npy'") COLOUR_LAYER, -1);
  test_model_write_file (
      folder, "lost.prototxt", TRAINING_INPUT ("mean_file: 'lost.npy'") COLOUR_LAYER, -1);

  g_autofree gchar *found = g_build_filename (folder, "found", NULL);

  g_mkdir_with_parents (found, 0700);
  test_model_write_file (found, "colour.prototxt", INPUT (3) COLOUR_LAYER, -1);
  test_model_write_file (found, "labels.txt", "blue\ngreen\nred\n", -1);
}

static OclPredictor *
try_load (OclStream *on, const gchar *model, const gchar *options, GError **error)
{
  g_autoptr (OclSettings) settings = test_resolve (folder, model, options, error);
  g_autoptr (OclInferenceModel) loaded = settings != NULL
      ? ocl_inference_model_new (ocl_stream_get_context (on), settings, error)
      : NULL;

  return loaded != NULL ? ocl_predictor_new (on, loaded, settings, NULL, NULL, error) : NULL;
}

static OclPredictor *
load (OclStream *on, const gchar *model, const gchar *options)
{
  g_autoptr (GError) error = NULL;
  OclPredictor *predictor = try_load (on, model, options, &error);

  ck_assert_no_error (error);
  return predictor;
}

static GPtrArray *
classify_regions (OclPredictor *predictor, TestFrame *frame, const OclRect *regions, guint count)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (OclSettings) settings = ocl_settings_new (OCL_INFERENCE_CLASSIFY);
  OclFrame device_frame = test_frame_upload (frame, stream);

  settings->attach_tensor = TRUE;

  GPtrArray *results =
      ocl_predictor_run (predictor, &device_frame, regions, count, settings, &error);

  ck_assert_no_error (error);
  ck_assert_uint_eq (results->len, count);
  return results;
}

static OclClassification *
classify (OclPredictor *predictor, TestFrame *frame)
{
  g_autoptr (GPtrArray) results = classify_regions (
      predictor, frame, &(OclRect){ 0, 0, frame->layout.width, frame->layout.height }, 1);

  return g_ptr_array_steal_index (results, 0);
}

/* R, G, B = 204, 102, 51 */
static OclClassification *
classify_orange (OclPredictor *predictor)
{
  g_autoptr (TestFrame) frame = test_frame_new_from_rgb (
      &(TestFrameParams){ TEST_FORMAT_RGB, 1, 1 }, (const guint8[]){ 204, 102, 51 });

  return classify (predictor, frame);
}

static void
check_tensor (const OclClassification *result, const gfloat *expected, gsize count)
{
  const gfloat *values = g_bytes_get_data (result->tensor, NULL);

  ck_assert_uint_eq (g_bytes_get_size (result->tensor), count * sizeof (gfloat));
  for (gsize i = 0; i < count; i++)
    ck_assert_float_eq_tol (values[i], expected[i], 1e-4f * MAX (1, fabsf (expected[i])));
}

/* The softmax of 3.2, 1.6, 0.8 and 2. */
#define PROBABILITIES 0.627422f, 0.126674f, 0.056918f, 0.188976f
#define RAW "softmax=off|"

static const struct
{
  const gchar *model, *options;
  gsize count;
  gfloat expected[4];
  const gchar *warning;
} outcomes[] = {
  /* Softmax */
  { "$", "", 4, { PROBABILITIES } },
  { "$", "softmax=on", 4, { PROBABILITIES } },
  { "$", "softmax=off", 4, { PROBABILITIES } },
  { "$", "output-name=logits", 4, { 3.2f, 1.6f, 0.8f, 2 } },
  { "$", "output-name=logits|softmax=on", 4, { PROBABILITIES } },
  { "$", "output-name=colour", 3, { 0.8f, 0.4f, 0.2f }, "without labels" },
  { "$/colour.prototxt", "scale=1/51", 3, { 0.042010f, 0.114195f, 0.843795f } },
  { "$/grey.prototxt", "labels-file=$/one.txt", 1, { 126.684f } },
  { "$/sigmoid.prototxt", "mean=102|scale=1/51", 3, { 0.268941f, 0.5f, 0.880797f } },
  { "$/sigmoid.prototxt", "mean=102|scale=1/51|sigmoid=true", 3, { 0.268941f, 0.5f, 0.880797f } },
  { "$/colour.prototxt", "mean=102|scale=1/51|sigmoid=true", 3, { 0.268941f, 0.5f, 0.880797f } },
  /* Mean, scale and channel order */
  { "$/colour.prototxt", RAW, 3, { 51, 102, 204 }, "Set preprocess" },
  { "$/colour.prototxt", RAW "preprocess=none", 3, { 51, 102, 204 } },
  { "$/colour.prototxt", RAW "channel-order=rgb", 3, { 204, 102, 51 } },
  { "$/colour.prototxt", RAW "mean=1,2,4|scale=1,2,3", 3, { 50, 200, 600 } },
  { "$/colour.prototxt", RAW "preprocess=caffe", 3, { -53, -15, 81 } },
  { "$/colour.prototxt", RAW "preprocess=caffe|channel-order=rgb", 3, { 81, -15, -53 } },
  { "$/colour.prototxt", RAW "preprocess=caffe|scale=2", 3, { -106, -30, 162 } },
  { "$/colour.prototxt", RAW "preprocess=inception", 3, { 0.6f, -0.2f, -0.6f } },
  { "$/colour.prototxt", RAW "preprocess=imagenet", 3,
      { (0.8f - 0.485f) / 0.229f, (0.4f - 0.456f) / 0.224f, (0.2f - 0.406f) / 0.225f } },
  { "$/grey.prototxt", RAW "mean=100", 1, { 0.299f * 204 + 0.587f * 102 + 0.114f * 51 - 100 } },
  { "$/colour.prototxt", RAW "mean-file=$/large.npy", 3, { 41, 82, 174 } },
  { "$/colour.prototxt", RAW "mean-file=$/small.npy", 3, { 49, 82, 174 } },
  /* What a train_val file says */
  { "$/values.prototxt", RAW, 3, { 20.5f, 41, 87 } },
  { "$/values.prototxt", RAW "mean=0", 3, { 25.5f, 51, 102 } },
  { "$/moved.prototxt", RAW, 3, { 49, 82, 174 } },
  { "$/lost.prototxt", RAW "mean=1", 3, { 50, 101, 203 } },
  /* Sizes */
  { "$/colour.prototxt", RAW "scale=1|resize-mode=letterbox", 3, { 38.25f, 76.5f, 153 } },
  { "$/grey.prototxt", "output-name=data|input-size=2x1|scale=1/126.684", 2, { 1, 1 } },
};

START_TEST (settings_shape_the_result)
{
  g_autoptr (OclSettings) settings =
      test_resolve (folder, outcomes[_i].model, outcomes[_i].options, NULL);
  g_autoptr (OclInferenceModel) model = ocl_inference_model_new (context, settings, NULL);

  ck_assert_ptr_nonnull (model);

  g_autoptr (OclPredictor) predictor =
      ocl_predictor_new (stream, model, settings, NULL, NULL, NULL);
  g_autoptr (OclClassification) result = classify_orange (predictor);

  check_tensor (result, outcomes[_i].expected, outcomes[_i].count);
  ck_assert_uint_eq (model->warnings->len, outcomes[_i].warning != NULL);
  if (outcomes[_i].warning != NULL)
    ck_assert_ptr_nonnull (strstr (model->warnings->pdata[0], outcomes[_i].warning));
}
END_TEST

static const struct
{
  const gchar *model, *options, *says[2];
} refusals[] = {
  { "$", "labels-file=$/five.txt", { " 5 ", " 4 " } },
  { "$", "labels-file=$/none.txt", { "none.txt" } },
  { "$", "mean-file=$/none.npy", { "none.npy" } },
  { "$/boxes.prototxt", "", { "looks like a detector", "visiondetect" } },
  { "$", "output-name=fc9", { "fc9" } },
  { "$/none.onnx", "", { "none.onnx" } },
  { "$/two.prototxt", "", { "two.prototxt", "1 or 3 channels" } },
  { "$/grey.prototxt", "preprocess=imagenet", { "takes 1 channel", "preprocess" } },
  { "$/grey.prototxt", "preprocess=imagenet|mean=1", { "takes 1 channel", "preprocess" } },
  { "$/grey.prototxt", "scale=1,2,3", { "takes 1 channel", "Set scale" } },
  { "$/lost.prototxt", "", { "lost.npy", "mean-file" } },
};

START_TEST (unusable_settings_are_refused)
{
  g_autoptr (GError) error = NULL;

  ck_assert_ptr_null (try_load (stream, refusals[_i].model, refusals[_i].options, &error));
  for (guint i = 0; i < 2 && refusals[_i].says[i] != NULL; i++)
    ck_assert_error_says (error, refusals[_i].says[i]);
  ck_assert_uint_eq (ocl_context_get_usage (context).bytes_in_use, 0);
}
END_TEST

START_TEST (an_onnx_net_gets_rgb_less_the_mean_image_in_its_own_layout)
{
  g_autofree gfloat *mean = test_random_floats (1, (gsize) 3 * PIXELS, 0, 255);
  g_autoptr (TestFrame) frame = test_frame_new_random (
      &(TestFrameParams){ TEST_FORMAT_BGRX, TEST_MODEL_WIDTH, TEST_MODEL_HEIGHT }, 2);
  gfloat expected[3 * PIXELS];

  for (gint i = 0; i < 3 * PIXELS; i++) {
    gint c = i / PIXELS, pixel = i % PIXELS;

    expected[_i ? 3 * pixel + c : i] =
        test_frame_get_component (frame, c, pixel % TEST_MODEL_WIDTH, pixel / TEST_MODEL_WIDTH) -
        mean[i];
  }
  test_model_write_array (folder, "exact.npy", mean, 3, TEST_MODEL_HEIGHT, TEST_MODEL_WIDTH);

  g_autoptr (OclPredictor) predictor =
      load (stream, _i ? "$/nhwc.onnx" : "$/nchw.onnx", RAW "mean-file=$/exact.npy");
  g_autoptr (OclClassification) result = classify (predictor, frame);

  check_tensor (result, expected, G_N_ELEMENTS (expected));
}
END_TEST

START_TEST (regions_run_in_batches_of_any_size)
{
  static const guint8 pixels[] = { 255, 0, 0, 0, 255, 0, 0, 0, 255, 9, 9, 9 };
  static const gchar *const names[] = { "red", "green", "blue", "dark" };
  g_autoptr (TestFrame) frame =
      test_frame_new_from_rgb (&(TestFrameParams){ TEST_FORMAT_RGB, 4, 1 }, pixels);
  g_autofree gchar *options = g_strdup_printf ("inference-region=roi|batch-size=%d", _i * 3);
  g_autoptr (OclPredictor) predictor = load (stream, "$", options);

  for (guint count = 0; count <= 7; count++) {
    OclRect regions[7];

    for (guint i = 0; i < count; i++)
      regions[i] = (OclRect){ (gint) (i + count / 2) % 4, 0, 1, 1 };

    g_autoptr (GPtrArray) results = classify_regions (predictor, frame, regions, count);

    for (guint i = 0; i < count; i++)
      ck_assert_str_eq (ocl_classification_get_label (results->pdata[i], 0), names[regions[i].x]);
  }
}
END_TEST

START_TEST (a_second_stream_adds_only_its_own_memory)
{
  const gchar *options = "mean-file=$/large.npy";
  g_autoptr (OclPredictor) first = load (stream, "$", options);
  g_autoptr (OclStream) other = ocl_stream_new (context, "other", OCL_STREAM_DEFAULT, NULL);
  guint64 before = ocl_context_get_usage (context).allocations;
  g_autoptr (OclPredictor) second = load (other, "$/./model.ini", options);

  ck_assert_uint_eq (ocl_context_get_usage (context).allocations - before,
      ocl_account_get_usage (ocl_stream_get_account (other)).allocations);

  g_autoptr (OclClassification) one = classify_orange (first);
  g_clear_pointer (&first, ocl_predictor_free);
  g_autoptr (OclClassification) two = classify_orange (second);

  ck_assert (g_bytes_equal (one->tensor, two->tensor));
}
END_TEST

START_TEST (weights_that_changed_are_read_again)
{
  g_autofree gchar *own = g_build_filename (folder, "changing", NULL);

  test_model_write (own, 4);
  g_autoptr (OclPredictor) first = load (stream, own, "output-name=logits");
  test_model_write (own, 8);
  g_autoptr (OclPredictor) second = load (stream, own, "output-name=logits");
  g_autoptr (OclClassification) old = classify_orange (first);
  g_autoptr (OclClassification) new = classify_orange (second);

  check_tensor (old, (const gfloat[]){ 3.2f, 1.6f, 0.8f, 2 }, 4);
  check_tensor (new, (const gfloat[]){ 6.4f, 3.2f, 1.6f, 4 }, 4);
}
END_TEST

static const struct
{
  const gchar *model, *options, *says[5];
} explanations[] = {
  { "$", "top-k=2",
      { "top-k=2 (element)", "channel-order=rgb (model.ini)", "softmax=off (decoder)",
          "batch-size=0 (default)" } },
  { "$", "preprocess=caffe|input-size=8x6|roi-type=a, b",
      { "mean=104,117,123 (preprocess)", "channel-order=bgr (preprocess)",
          "input-size=8x6 (element)", "roi-type=a,b (element)" } },
  { "$/values.prototxt", "scale=2",
      { "mean=10,20,30 (model file)", "scale=2 (element)", "softmax=on (decoder)" } },
  { "$/found", "", { "found/labels.txt (model folder)" } },
};

START_TEST (each_setting_knows_where_it_came_from)
{
  g_autoptr (OclSettings) settings =
      test_resolve (folder, explanations[_i].model, explanations[_i].options, NULL);
  g_autoptr (OclInferenceModel) model = ocl_inference_model_new (context, settings, NULL);
  g_autoptr (GString) all = g_string_new (NULL);
  const OclSetting *setting;

  for (guint i = 0; (setting = ocl_settings_describe (settings->task, i)) != NULL; i++) {
    g_autofree gchar *text = ocl_settings_explain (model->settings, setting);

    g_string_append_printf (all, "%s\n", text);
  }
  for (const gchar *const *text = explanations[_i].says; *text != NULL; text++)
    ck_assert_msg (strstr (all->str, *text) != NULL, "no %s in\n%s", *text, all->str);
}
END_TEST

START_TEST (crop_fraction_keeps_the_centre)
{
  guint8 pixels[4][4][3] = { 0 };

  for (guint i = 0; i < 4; i++)
    pixels[1 + i / 2][1 + i % 2][0] = 200;

  g_autoptr (TestFrame) frame =
      test_frame_new_from_rgb (&(TestFrameParams){ TEST_FORMAT_RGB, 4, 4 }, pixels[0][0]);
  g_autoptr (OclPredictor) predictor = load (stream, "$/colour.prototxt", RAW "crop-fraction=0.5");
  g_autoptr (OclClassification) result = classify (predictor, frame);

  check_tensor (result, (const gfloat[]){ 0, 0, 200 }, 3);
}
END_TEST

/* A decoder that reads one value of each item from the device, and keeps the item's mapping. */

typedef struct
{
  OclResult parent;
  gfloat value;
  OclTensorMapping mapping;
} Probe;

typedef struct
{
  OclDecoderParams params;
  gfloat values[2];
} Prober;

static gpointer
create_prober (const OclDecoderParams *params, GError **error)
{
  return g_memdup2 (&(Prober){ *params }, sizeof (Prober));
}

static void
queue_probes (gpointer state, guint batch, const OclSettings *settings)
{
  Prober *prober = state;
  const OclNetTensor *output = ocl_net_runner_get_output (prober->params.runner, 0);

  for (guint i = 0; i < batch; i++)
    ocl_stream_read (prober->params.stream, output->buffer,
        (output->offset + i * output->batch_stride) * sizeof (gfloat), &prober->values[i],
        sizeof (gfloat));
}

static OclResult *
decode_probe (
    gpointer state, const OclDecoderItem *item, const OclSettings *settings, GError **error)
{
  Probe *probe = ocl_result_new (sizeof (Probe), NULL);

  probe->value = ((const Prober *) state)->values[item->index];
  probe->mapping = item->mapping;
  return &probe->parent;
}

START_TEST (a_decoder_works_on_the_device_and_can_map_back_to_the_frame)
{
  static const OclDecoder prober = {
    .create = create_prober, .destroy = g_free, .queue = queue_probes, .decode = decode_probe
  };
  static const guint8 pixels[] = { 0, 0, 10, 0, 0, 20, 0, 0, 20, 0, 0, 40 };
  static const OclRect regions[] = { { 0, 0, 1, 1 }, { 1, 0, 2, 1 }, { 3, 0, 1, 1 } };
  static const OclRect targets[] = { { 1, 0, 6, 6 }, { 0, 1, 8, 4 }, { 1, 0, 6, 6 } };
  static const gfloat blues[] = { 10 * 6 / 8.f, 20 * 4 / 6.f, 40 * 6 / 8.f };
  g_autoptr (TestFrame) frame =
      test_frame_new_from_rgb (&(TestFrameParams){ TEST_FORMAT_RGB, 4, 1 }, pixels);
  g_autoptr (OclSettings) settings = test_resolve (
      folder, "$/colour.prototxt", "resize-mode=letterbox|inference-region=roi|batch-size=2", NULL);
  g_autoptr (OclInferenceModel) model = ocl_inference_model_new (context, settings, NULL);

  model->decoder = &prober;

  g_autoptr (OclPredictor) predictor =
      ocl_predictor_new (stream, model, settings, NULL, NULL, NULL);
  g_autoptr (GPtrArray) results = classify_regions (predictor, frame, regions, 3);

  for (guint i = 0; i < results->len; i++) {
    const Probe *probe = results->pdata[i];

    ck_assert_float_eq_tol (probe->value, blues[i], 1e-3f);
    ck_assert (memcmp (&probe->mapping.source, &regions[i], sizeof (OclRect)) == 0);
    ck_assert (memcmp (&probe->mapping.target, &targets[i], sizeof (OclRect)) == 0);
  }
}
END_TEST

START_TEST (a_net_without_a_decoder_has_its_outputs_listed)
{
  g_autoptr (OclSettings) settings = test_resolve (folder, "$", "", NULL);
  g_autoptr (OclShared) net = ocl_shared_net_acquire (context, settings, NULL);
  g_autoptr (GError) error = NULL;
  OclSettings of_no_task = { .model_file = settings->model_file };

  ck_assert_str_eq (
      ocl_decoder_find (&(OclModelFacts){ ocl_shared_get (net), settings }, NULL)->name, "top-k");
  ck_assert_ptr_null (
      ocl_decoder_find (&(OclModelFacts){ ocl_shared_get (net), &of_no_task }, &error));
  ck_assert_error_says (error, "\"prob\" (1x4)");
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("predictor");

  context = test_context_new (NULL);
  stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, NULL);
  folder = test_folder_new ();
  write_models ();

  tcase_add_test (cases, crop_fraction_keeps_the_centre);
  tcase_add_loop_test (cases, settings_shape_the_result, 0, G_N_ELEMENTS (outcomes));
  tcase_add_loop_test (cases, unusable_settings_are_refused, 0, G_N_ELEMENTS (refusals));
  tcase_add_loop_test (cases, an_onnx_net_gets_rgb_less_the_mean_image_in_its_own_layout, 0, 2);
  tcase_add_loop_test (cases, regions_run_in_batches_of_any_size, 0, 2);
  tcase_add_test (cases, a_second_stream_adds_only_its_own_memory);
  tcase_add_test (cases, weights_that_changed_are_read_again);
  tcase_add_loop_test (
      cases, each_setting_knows_where_it_came_from, 0, G_N_ELEMENTS (explanations));
  tcase_add_test (cases, a_decoder_works_on_the_device_and_can_map_back_to_the_frame);
  tcase_add_test (cases, a_net_without_a_decoder_has_its_outputs_listed);

  int status = test_run ("predictor", cases);

  test_folder_remove (folder);
  g_free (folder);
  ocl_stream_free (stream);
  ocl_context_unref (context);
  return status;
}
