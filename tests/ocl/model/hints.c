/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the descriptions that come with a model mean. */
#include "ocl/model/hints/hints.h"
#include "tests/ocl/model/fixture.h"

/* @path holds lines of key=value. */
static gboolean
read_metadata (OclHints *hints, const gchar *path, GError **error)
{
  g_autoptr (GHashTable) metadata = g_hash_table_new (g_str_hash, g_str_equal);
  g_autofree gchar *text = NULL;

  ck_assert (g_file_get_contents (path, &text, NULL, NULL));
  for (gchar *rest = text, *line; (line = strsep (&rest, "\n")) != NULL;) {
    gchar *key = strsep (&line, "=");
    g_hash_table_insert (metadata, key, line);
  }
  return ocl_hints_read_metadata (hints, metadata, path, error);
}

#define PREPROCESSOR ocl_hints_read_hub_preprocessor
#define CONFIG ocl_hints_read_hub_config
#define MODELINFO ocl_hints_read_modelinfo

#define UNIT "0..1 0..1 0..1 "
#define SIGNED "-1..1 -1..1 -1..1 "
#define RAW "0..255 0..255 0..255 "

/* The JSON here has single quotes, which the reader takes too. */
static const struct
{
  gboolean (*read) (OclHints *hints, const gchar *path, GError **error);
  const gchar *text, *expected;
} files[] = {
  /* Pixels */
  { PREPROCESSOR, "{'image_mean': 0.5, 'image_std': [0.5]}", SIGNED "rgb" },
  { PREPROCESSOR, "{'image_mean': [0, 0.5, 1], 'image_std': [1, 0.25, 2]}",
      "0..1 -2..2 -0.5..0 rgb" },
  { PREPROCESSOR, "{'image_mean': [0, 0.5, 1], 'image_std': 1, 'do_flip_channel_order': true}",
      "-1..0 -0.5..0.5 0..1 bgr" },
  { PREPROCESSOR, "{'image_mean': 0.5, 'image_std': 0.5, 'do_normalize': false}", UNIT "rgb" },
  { PREPROCESSOR, "{'image_mean': 127.5, 'image_std': 127.5, 'do_rescale': false}", SIGNED "rgb" },
  { PREPROCESSOR, "{'rescale_factor': 7.8431372e-03, 'rescale_offset': true}", SIGNED "rgb" },
  { PREPROCESSOR, "{'image_processor_type': 'ViTImageProcessor', 'size': null}", SIGNED "rgb" },
  { PREPROCESSOR, "{'sampling_rate': 16000, 'do_normalize': true}", "" },
  { PREPROCESSOR, "{'image_mean': 0.5, 'image_std': 0}", "!deviation" },
  { PREPROCESSOR, "{'image_mean': [1, 2], 'image_std': 'one'}", "!deviation" },
  { PREPROCESSOR, "{'size': 2", "!not valid JSON" },
  { PREPROCESSOR, "1[1]", "!neither a JSON object" },
  /* Sizes */
  { PREPROCESSOR, "{\n  'size': 224\n}\n", UNIT "rgb 224x224 stretch" },
  { PREPROCESSOR, "{'size': [20, 30]}", UNIT "rgb 30x20 stretch" },
  { PREPROCESSOR, "{'size': {'height': 20, 'width': 30}}", UNIT "rgb 30x20 stretch" },
  { PREPROCESSOR, "{'size': 1e99}", UNIT "rgb stretch" },
  { PREPROCESSOR, "{'size': 224, 'do_resize': false}", UNIT "rgb" },
  { PREPROCESSOR, "{'size': {'shortest_edge': 600, 'longest_edge': 1333}}", UNIT "rgb 800x600" },
  { PREPROCESSOR, "{'size': 224, 'crop_pct': 0.875}", UNIT "rgb 224x224 crop 0.875" },
  { PREPROCESSOR, "{'size': 384, 'crop_pct': 0.875}", UNIT "rgb 384x384 stretch 1" },
  { PREPROCESSOR, "{'size': {'shortest_edge': 256}, 'crop_size': {'height': 224, 'width': 224}}",
      UNIT "rgb 224x224 crop 0.875" },
  { PREPROCESSOR, "{'size': {'height': 256, 'width': 256}, 'crop_size': 224}",
      UNIT "rgb 224x224 stretch 0.875" },
  { PREPROCESSOR, "{'size': 256, 'crop_size': 224, 'do_center_crop': false}",
      UNIT "rgb 256x256 stretch" },
  { PREPROCESSOR,
      "{'feature_extractor_type': 'MobileViTFeatureExtractor', 'size': 288, 'crop_size': 256}",
      UNIT "bgr 256x256 crop 0.889" },

  { CONFIG, "{'id2label': {'1': 'dog', '0': 'cat'}, 'image_size': 32}", "32x32 cat|dog" },
  { CONFIG, "{'id2label': {'1': 'cat', '3': 'dog'}}", "|cat||dog" },
  { CONFIG, "{'id2label': {'0': 'cat'}}", "sigmoid cat" },
  { CONFIG, "{'id2label': {'0': 'age'}, 'problem_type': 'regression'}", "as-it-is age" },
  { CONFIG, "{'problem_type': 'multi_label_classification'}", "sigmoid" },
  { CONFIG,
      "{'label_names': ['cat', 'dog'], 'pretrained_cfg': {'input_size': [3, 20, 30], 'crop_pct': "
      "0.95, "
      "'mean': [0.5, 0.5, 0.5], 'std': [0.5, 0.5, 0.5]}}",
      SIGNED "rgb 30x20 crop 0.95 cat|dog" },
  { CONFIG, "{'port': 8080, 'labels': ['of', 'another', 'program']}", "" },
  { CONFIG, "{'id2label': {'0': 'cat', '999999999': 'dog'}}", "!none for class 1" },

  { MODELINFO,
      "[modelinfo]\nversion=1.0\n[x:0]\ndir=input\ndims=1,20,30,3\nranges=0,255;-1.0, 1.0;0,1\n",
      "0..255 -1..1 0..1 30x20" },
  { MODELINFO,
      "[y]\ndir=output\nid=classification-generic-softmaxed-out\n"
      "[x]\ndir=input\ndims=1,3,-1,-1\nranges=-1,1;\n",
      SIGNED "as-it-is" },
  { MODELINFO, "[x]\ndir=input\nranges=0,1;0,1\n", "!ranges" },
  { MODELINFO, "[x]\ndir=input\nranges=1,1\n", "!ranges" },
  { MODELINFO, "[modelinfo]\nversion=2.0\n", "!version 1" },
  { MODELINFO, "ranges\n", "!not a key file" },

  { read_metadata, "author=Ultralytics\ntask=classify\nimgsz=[20, 30]\nnames={0: 'cat', 1: 'dog'}",
      UNIT "rgb 30x20 crop cat|dog" },
  { read_metadata, "author=Ultralytics\ntask=detect\nnames={0: 'cat'}", "cat" },
  { read_metadata, "Image.BitmapPixelFormat=Bgr8\nImage.NominalPixelRange=NominalRange_0_255",
      RAW "bgr" },
  { read_metadata, "image.nominalpixelrange=normalized_1_1\nlabels=cat, dog", SIGNED "cat|dog" },
  { read_metadata, "classes=80", "" },
};

static gchar *
describe (const OclHints *hints)
{
  static const gchar *const orders[] = { "", "rgb ", "bgr " };
  static const gchar *const fits[] = { "", "stretch ", "crop ", "letterbox " };
  static const gchar *const scorings[] = { "", "sigmoid ", "as-it-is " };
  g_autofree gchar *labels =
      hints->labels != NULL ? g_strjoinv ("|", hints->labels) : g_strdup ("");
  GString *text = g_string_new (NULL);

  for (guint c = 0; c < 3 && hints->has_normalisation; c++)
    g_string_append_printf (text, "%.3g..%.3g ", (0 - hints->mean[c]) * hints->scale[c],
        (255 - hints->mean[c]) * hints->scale[c]);
  g_string_append (text, orders[hints->order]);
  if (hints->width > 0)
    g_string_append_printf (text, "%dx%d ", hints->width, hints->height);
  g_string_append (text, fits[hints->fit]);
  if (hints->crop_fraction > 0)
    g_string_append_printf (text, "%.3g ", hints->crop_fraction);
  g_string_append_printf (text, "%s%s", scorings[hints->scoring], labels);
  return g_strchomp (g_string_free (text, FALSE));
}

START_TEST (descriptions_read)
{
  const gchar *path = fixture_write ("description", files[_i].text, -1);
  g_autoptr (GError) error = NULL;
  g_auto (OclHints) hints = { 0 };

  fixture_offer_seed ("hints", path, NULL);
  ck_assert_int_eq (files[_i].read (&hints, path, &error), *files[_i].expected != '!');
  if (error != NULL) {
    fixture_check_error (error, files[_i].expected + 1);
    return;
  }

  g_autofree gchar *found = describe (&hints);
  ck_assert_str_eq (found, files[_i].expected);
}
END_TEST

int
main (void)
{
  TCase *tests = fixture_new_case ("hints");

  tcase_add_loop_test (tests, descriptions_read, 0, G_N_ELEMENTS (files));
  return test_run ("hints", tests);
}
