/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which settings a model gets from the files beside it and from its metadata. */
#include <unistd.h>

#include "ocl/inference/model.h"
#include "tests/ocl/inference/options.h"
#include "tests/ocl/model/encode.h"
#include "tests/support/models.h"
#include "tests/support/suite.h"

#define OPEN ""
#define FIXED "size: 8"
#define LABELS "{\"id2label\": {\"0\": \"red\", \"1\": \"green\", \"2\": \"blue\"}}"
#define PIXELS "{\"image_mean\": [0, 0.2, 0.4], \"image_std\": 1, \"size\": 16, \"crop_size\": 12}"
#define RANGES "[x]\ndir=input\nranges=-255,255\n"
#define ULTRALYTICS \
  "metadata { key: 'task' value: 'classify' } metadata { key: 'imgsz' value: '[6, 4]' } " \
  "metadata { key: 'names' value: 'r,g,b' }"

static OclContext *context;
static gchar *folder;

static void
write_file (const gchar *name, gconstpointer data, gssize size)
{
  g_autofree gchar *path = g_build_filename (folder, name, NULL);
  g_autofree gchar *parent = g_path_get_dirname (path);

  g_mkdir_with_parents (parent, 0700);
  test_model_write_file (folder, name, data, size);
}

/* Its three scores are the means of the channels. */
static void
write_model (const gchar *name, const gchar *side, const gchar *output, const gchar *metadata)
{
  g_autofree gchar *text = g_strdup_printf (
      "ir_version: 8 opset { version: 13 } %s graph { input { name: 'x' type { tensor { element: 1 "
      "shape { dim { size: 1 } dim { size: 3 } dim { %s } dim { %s } } } } } "
      "node { op: 'GlobalAveragePool' input: 'x' output: '%s' } output { name: '%s' } }",
      metadata, side, side, output, output);
  g_autoptr (GByteArray) bytes = encode_onnx (text);

  write_file (name, bytes->data, bytes->len);
}

static void
write_folders (void)
{
  /* As in the hub's cache: links to files that have no names of their own. */
  g_autofree gchar *link = g_build_filename (folder, "hub/onnx/model.onnx", NULL);

  write_model ("blobs/5f3a", OPEN, "logits", ULTRALYTICS);
  write_model ("hub/onnx/model_fp16.onnx", FIXED, "logits", "");
  g_assert_true (symlink ("../../blobs/5f3a", link) == 0);
  write_file ("hub/config.json", LABELS, -1);
  write_file ("hub/preprocessor_config.json", PIXELS, -1);
  write_file ("hub/onnx/model.modelinfo", RANGES, -1);
  write_file ("hub/own.ini", "[model]\nmean=7\n", -1);

  write_model ("info/net.onnx", OPEN, "logits", ULTRALYTICS);
  write_file ("info/net.onnx.modelinfo", RANGES, -1);
  write_model ("tags/net.onnx", FIXED, "logits", "");
  write_file ("tags/config.json",
      "{\"id2label\": {\"1\": \"green\", \"0\": \"\"}, \"problem_type\": "
      "\"multi_label_classification\"}",
      -1);
  write_model ("other/net.onnx", FIXED, "logits", "");
  write_file ("other/config.json", "{\"id2label\": {\"0\": \"cat\", \"1\": \"dog\"}}", -1);
  write_model ("broken/net.onnx", FIXED, "logits", "");
  write_file ("broken/preprocessor_config.json", "{\"size\":", -1);
  write_model ("features/net.onnx", FIXED, "pooler_output", "");
}

/* In @says, a bar stands between parts of the settings, labels and warnings. */
static const struct
{
  const gchar *model, *options, *says;
} outcomes[] = {
  { "$/hub", "",
      "onnx/model.onnx (model folder)|mean=0,51,102 (preprocessor_config.json)|"
      "input-size=12x12 (pre|resize-mode=crop (pre|crop-fraction=0.75 (pre|(config.json)|"
      "[red][green][blue]" },
  { "$/hub/onnx/model_fp16.onnx", "", "mean=0,51,102 (pre|input-size= (default)|[red]" },
  { "$/hub/own.ini", "", "mean=7 (model.ini)|scale=0.00392|[red]" },
  { "$/hub", "channel-order=bgr|input-size=5x4|resize-mode=stretch|labels-file=",
      "mean=102,51,0 (pre|input-size=5x4 (element)|crop-fraction=1 (default)|no labels" },
  { "$/hub", "preprocess=caffe", "mean=104,117,123 (preprocess)|channel-order=bgr (preprocess)" },
  { "$/hub", "preprocess=none", "mean= (default)|scale= (default)" },
  { "$/info", "",
      "mean=127.5 (.modelinfo)|scale=2 (.modelinfo)|resize-mode=crop (ONNX metadata)|"
      "[r][g][b]|takes 4x6" },
  { "$/tags", "scale=1", "softmax=off (config.json)|sigmoid=true (config.json)|[0][green][2]" },
  { "$/tags", "scale=1|softmax=off", "sigmoid=false (default)" },
  { "$/other", "scale=1", "no labels|Warning: The 2 labels in" },
  { "$/broken", "scale=1", "Warning: |is not valid JSON" },
  { "$/features", "scale=1", "softmax=off (decoder)|Warning: |holds features" },
};

static gchar *
describe (const OclInferenceModel *model)
{
  const OclSharedNet *net = ocl_shared_get (model->net);
  GString *text = g_string_new (model->labels == NULL ? "no labels" : "");
  const OclSetting *setting;

  for (guint i = 0; model->labels != NULL && i < model->labels->len; i++)
    g_string_append_printf (text, "[%s]", (const gchar *) model->labels->pdata[i]);
  g_string_append_printf (text, "\ntakes %dx%d\n", net->width, net->height);
  for (guint i = 0; (setting = ocl_settings_describe (model->settings->task, i)) != NULL; i++) {
    g_autofree gchar *line = ocl_settings_explain (model->settings, setting);

    g_string_append_printf (text, "%s\n", line);
  }
  for (guint i = 0; i < model->warnings->len; i++)
    g_string_append_printf (text, "Warning: %s\n", (const gchar *) model->warnings->pdata[i]);
  return g_string_free (text, FALSE);
}

START_TEST (each_source_has_its_rank)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (OclSettings) settings =
      test_resolve (folder, outcomes[_i].model, outcomes[_i].options, &error);

  ck_assert_no_error (error);
  g_autoptr (OclInferenceModel) model = ocl_inference_model_new (context, settings, &error);

  ck_assert_no_error (error);
  g_autofree gchar *text = describe (model);
  g_auto (GStrv) parts = g_strsplit (outcomes[_i].says, "|", -1);

  for (gchar **part = parts; *part != NULL; part++)
    ck_assert_msg (strstr (text, *part) != NULL, "no %s in\n%s", *part, text);
  ck_assert_uint_eq (model->warnings->len, strstr (outcomes[_i].says, "Warning") != NULL);
}
END_TEST

START_TEST (a_classifier_is_no_detector)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (OclSettings) settings = ocl_settings_new (OCL_INFERENCE_DETECT);
  g_autofree gchar *path = g_build_filename (folder, "tags/net.onnx", NULL);

  ck_assert (ocl_settings_parse (settings, "model-file", path, OCL_ORIGIN_ELEMENT, NULL));
  ck_assert_ptr_null (ocl_inference_model_new (context, settings, &error));
  ck_assert_ptr_nonnull (strstr (error->message, "Use caffeclassify"));
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("published");

  context = test_context_new (NULL);
  folder = test_folder_new ();
  write_folders ();

  tcase_add_loop_test (cases, each_source_has_its_rank, 0, G_N_ELEMENTS (outcomes));
  tcase_add_test (cases, a_classifier_is_no_detector);

  int status = test_run ("published", cases);

  test_folder_remove (folder);
  g_free (folder);
  ocl_context_unref (context);
  return status;
}
