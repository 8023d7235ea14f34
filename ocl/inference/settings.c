/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/settings.h"

#include "ocl/base/log.h"
#include "ocl/inference/decoders/list.h"
#include "ocl/model/hints/hints.h"

static const OclChoice preprocess_choices[] = {
  [OCL_PREPROCESS_NONE] = { "none", "Pixels in 0...255" },
  [OCL_PREPROCESS_IMAGENET] = { "imagenet", "torchvision's mean and deviation, RGB" },
  [OCL_PREPROCESS_CAFFE] = { "caffe", "Less the mean 104,117,123, BGR" },
  [OCL_PREPROCESS_INCEPTION] = { "inception", "Pixels in -1...1, RGB" },
  { NULL },
};

static const OclChoice channel_order_choices[] = {
  [OCL_CHANNEL_ORDER_AUTO] = { "auto", "That of preprocess, else BGR for Caffe and RGB for ONNX" },
  [OCL_CHANNEL_ORDER_BGR] = { "bgr", "Blue, green, red" },
  [OCL_CHANNEL_ORDER_RGB] = { "rgb", "Red, green, blue" },
  { NULL },
};

static const OclChoice resize_mode_choices[] = {
  [OCL_RESIZE_STRETCH] = { "stretch", "Fill the input with the whole picture" },
  [OCL_RESIZE_CROP] = { "crop", "Keep the shape and cut the edges off" },
  [OCL_RESIZE_LETTERBOX] = { "letterbox", "Keep the shape and add bars" },
  { NULL },
};

static const OclChoice alignment_choices[] = {
  [OCL_ALIGN_CENTRE] = { "center", "Bars on both sides" },
  [OCL_ALIGN_TOP_LEFT] = { "top-left", "A bar to the right or below" },
  { NULL },
};

#define DECODER_CHOICE(name, blurb) { #name, blurb },

/* clang-format off */
static const OclChoice decoder_choices[] = {
  { "auto", "By the file's metadata and the outputs' shapes" },
  OCL_DETECTOR_DECODERS (DECODER_CHOICE)
  { NULL },
};
/* clang-format on */

static const OclChoice query_softmax_choices[] = {
  [OCL_SOFTMAX_AUTO] = { "auto", "By the labels and the number of queries" },
  [OCL_SOFTMAX_ON] = { "on", "A softmax, whose last class is no object" },
  [OCL_SOFTMAX_OFF] = { "off", "A sigmoid for each class" },
  { NULL },
};

static const OclChoice softmax_choices[] = {
  [OCL_SOFTMAX_AUTO] = { "auto", "Add one to a classifier's logits" },
  [OCL_SOFTMAX_ON] = { "on", "Add one" },
  [OCL_SOFTMAX_OFF] = { "off", "Add none" },
  { NULL },
};

static const OclChoice precision_choices[] = {
  [OCL_PRECISION_FP32] = { "fp32", "32-bit floats" },
  [OCL_PRECISION_FP16] = { "fp16", "16-bit floats where the device gains from them" },
  { NULL },
};

static const OclChoice inference_region_choices[] = {
  [OCL_INFERENCE_FRAME] = { "frame", "The whole frame" },
  [OCL_INFERENCE_ROI] = { "roi", "Each region of interest" },
  { NULL },
};

#define FIELD(type, member) OCL_SETTING_##type, G_STRUCT_OFFSET (OclSettings, member)

/* A setting whose range, default or blurb depends on the task has a row for each. */
/* clang-format off */
static const OclSetting table[] = {
  { "model-file", "Model file", "A prototxt, an ONNX file, a model.ini, or a folder that holds one",
    FIELD (PATH, model_file) },
  { "weights-file", "Weights file", "The weights of a Caffe model",
    FIELD (PATH, weights_file) },
  { "labels-file", "Labels file", "The classes' names, one per line or as JSON",
    FIELD (PATH, labels_file) },
  { "mean-file", "Mean file", "A mean image to subtract, as a binaryproto or a NumPy array",
    FIELD (PATH, mean_file) },
  { "mean", "Mean",
    "Subtracted from pixels in 0...255: one value, or one per channel in the net's order, with "
    "commas between",
    FIELD (CHANNEL_VALUES, mean) },
  { "scale", "Scale",
    "Multiplies pixels after the mean is subtracted: one value, or one per channel",
    FIELD (CHANNEL_FACTORS, scale) },
  { "preprocess", "Preprocess", "A named mean, scale and channel order",
    FIELD (CHOICE, preprocess), .choices = preprocess_choices },
  { "channel-order", "Channel order", "The order of the net's input channels",
    FIELD (CHOICE, channel_order), .choices = channel_order_choices },
  { "resize-mode", "Resize mode", "How a picture is fitted to the net's input",
    FIELD (CHOICE, resize_mode), .choices = resize_mode_choices },
  { "crop-fraction", "Crop fraction",
    "How much of the picture's width and height is kept, around its centre, before it is fitted",
    FIELD (FLOAT, crop_fraction), .minimum = OCL_MIN_CROP_FRACTION, .maximum = 1,
    .default_value = 1, .only_for = OCL_INFERENCE_CLASSIFY },
  { "letterbox-align", "Letterbox alignment", "Where resize-mode=letterbox puts the picture",
    FIELD (CHOICE, alignment), .choices = alignment_choices, .only_for = OCL_INFERENCE_DETECT },
  { "letterbox-color", "Letterbox color",
    "The bars' pixels in 0...255: one value, or one per channel in the net's order",
    FIELD (CHANNEL_VALUES, padding), .only_for = OCL_INFERENCE_DETECT },
  { "input-size", "Input size", "WxH, for a net that leaves its size open or allows another",
    FIELD (SIZE, input_size), .minimum = 1, .maximum = OCL_MAX_INPUT_SIZE },
  { "output-name", "Output name", "The blob to report, in place of the net's output",
    FIELD (TEXT, output_name), .only_for = OCL_INFERENCE_CLASSIFY },
  { "output-name", "Output name",
    "The blobs to decode in place of the net's outputs, with commas between",
    FIELD (TEXT, output_name), .only_for = OCL_INFERENCE_DETECT },
  { "decoder", "Decoder", "The family of the model, which says how its outputs become boxes",
    FIELD (CHOICE, decoder), .choices = decoder_choices, .only_for = OCL_INFERENCE_DETECT },
  { "softmax", "Softmax", "How the decoder detr turns logits into scores",
    FIELD (CHOICE, softmax), .choices = query_softmax_choices, .only_for = OCL_INFERENCE_DETECT },
  { "softmax", "Softmax", "Whether to add a softmax; the net's own is never removed or doubled",
    FIELD (CHOICE, softmax), .choices = softmax_choices, .only_for = OCL_INFERENCE_CLASSIFY },
  { "sigmoid", "Sigmoid",
    "Add a sigmoid in place of a softmax, for classes that do not exclude each other",
    FIELD (BOOLEAN, sigmoid), .only_for = OCL_INFERENCE_CLASSIFY },
  { "precision", "Precision", "The arithmetic of the net",
    FIELD (CHOICE, precision), .choices = precision_choices },
  { "batch-size", "Batch size", "How many regions run at once (0 = chosen for the device)",
    FIELD (UINT, batch_size), .maximum = OCL_MAX_BATCH_SIZE },

  { "top-k", "Top k", "How many classes to report at most",
    FIELD (UINT, top_k), .maximum = G_MAXUINT16, .default_value = 5, .is_live = TRUE,
    .only_for = OCL_INFERENCE_CLASSIFY },
  { "threshold", "Threshold", "The lowest score to report (0 = any)",
    FIELD (FLOAT, threshold), .minimum = -G_MAXFLOAT, .maximum = G_MAXFLOAT, .is_live = TRUE,
    .only_for = OCL_INFERENCE_CLASSIFY },
  { "attach-tensor", "Attach tensor", "Also attach the whole output, after any softmax",
    FIELD (BOOLEAN, attach_tensor), .is_live = TRUE, .only_for = OCL_INFERENCE_CLASSIFY },
  { "inference-interval", "Inference interval",
    "Run on every Nth frame, and on new regions; other frames get the last result and its age",
    FIELD (UINT, inference_interval), .minimum = 1, .maximum = G_MAXINT32, .default_value = 1,
    .is_live = TRUE, .only_for = OCL_INFERENCE_CLASSIFY },
  { "inference-region", "Inference region", "What to classify",
    FIELD (CHOICE, inference_region), .choices = inference_region_choices, .is_live = TRUE,
    .only_for = OCL_INFERENCE_CLASSIFY },
  { "roi-type", "Region type",
    "Classify only regions of these types, with commas between (empty = all)",
    FIELD (NAMES, roi_type), .is_live = TRUE, .only_for = OCL_INFERENCE_CLASSIFY },

  { "threshold", "Threshold", "The lowest score to report; until it is set, the family's usual one",
    FIELD (FLOAT, threshold), .maximum = 1, .default_value = 0.3, .is_live = TRUE,
    .only_for = OCL_INFERENCE_DETECT },
  { "iou-threshold", "IoU threshold",
    "Of two boxes of a class that overlap by more than this, only the better is reported (1 = "
    "both); until it is set, the model's own or its family's usual one",
    FIELD (FLOAT, iou_threshold), .maximum = 1, .default_value = 0.5, .is_live = TRUE,
    .only_for = OCL_INFERENCE_DETECT },
  { "max-detections", "Maximum detections", "How many objects to report at most, best first",
    FIELD (UINT, max_detections), .minimum = 1, .maximum = G_MAXINT32, .default_value = 300,
    .is_live = TRUE, .only_for = OCL_INFERENCE_DETECT },
  { "classes", "Classes", "The labels or indices to report, with commas between (empty = all)",
    FIELD (NAMES, classes), .minimum = 1, .is_live = TRUE, .only_for = OCL_INFERENCE_DETECT },
  { "tiles", "Tiles",
    "COLUMNSxROWS of overlapping parts to search as well as the whole frame, for small objects "
    "(empty = 1x1)",
    FIELD (GRID, tiles), .minimum = 1, .maximum = OCL_MAX_TILES, .is_live = TRUE,
    .only_for = OCL_INFERENCE_DETECT },
  { "attach-tensor", "Attach tensor", "Also attach the net's raw outputs, by name",
    FIELD (BOOLEAN, attach_tensor), .is_live = TRUE, .only_for = OCL_INFERENCE_DETECT },
  { "inference-interval", "Inference interval",
    "Run on every Nth frame (0 = on new motion, and when a flowtrack downstream asks)",
    FIELD (UINT, inference_interval), .maximum = G_MAXINT32, .default_value = 1, .is_live = TRUE,
    .only_for = OCL_INFERENCE_DETECT },
  { "inference-region", "Inference region", "Where to look: everywhere, or around the regions",
    FIELD (CHOICE, inference_region), .choices = inference_region_choices, .is_live = TRUE,
    .only_for = OCL_INFERENCE_DETECT },
  { "roi-type", "Region type",
    "Look only around regions of these types, with commas between (empty = all)",
    FIELD (NAMES, roi_type), .is_live = TRUE, .only_for = OCL_INFERENCE_DETECT },

  { "no-block", "No block", "Never hold the stream up; attach the newest finished result",
    FIELD (BOOLEAN, no_block), .is_live = TRUE },
};
/* clang-format on */

G_STATIC_ASSERT (G_N_ELEMENTS (table) <= OCL_MAX_SETTINGS);

static const gchar *const origin_names[] = {
  [OCL_ORIGIN_DEFAULT] = "default",
  [OCL_ORIGIN_DECODER] = "decoder",
  [OCL_ORIGIN_MODEL_FILE] = "model file",
  [OCL_ORIGIN_METADATA] = "ONNX metadata",
  [OCL_ORIGIN_MODELINFO] = ".modelinfo",
  [OCL_ORIGIN_HUB_CONFIG] = "config.json",
  [OCL_ORIGIN_HUB_PREPROCESSOR] = "preprocessor_config.json",
  [OCL_ORIGIN_PRESET] = "preprocess",
  [OCL_ORIGIN_FOLDER] = "model folder",
  [OCL_ORIGIN_MODEL_INI] = "model.ini",
  [OCL_ORIGIN_ELEMENT] = "element",
};

/* The row of @task that follows @row, or its first for NULL. */
static const OclSetting *
next_row (OclInferenceTask task, const OclSetting *row)
{
  for (row = row != NULL ? row + 1 : table; row < table + G_N_ELEMENTS (table); row++) {
    if (row->only_for == 0 || (row->only_for & task) != 0)
      return row;
  }
  return NULL;
}

#define OCL_SETTINGS_FOR_EACH(row, task) \
  for (const OclSetting *row = next_row (task, NULL); (row) != NULL; (row) = next_row (task, row))

const OclSetting *
ocl_settings_describe (OclInferenceTask task, guint index)
{
  OCL_SETTINGS_FOR_EACH (row, task) {
    if (index-- == 0)
      return row;
  }
  return NULL;
}

static const OclSetting *
find_field (const OclSettings *settings, gconstpointer field)
{
  OCL_SETTINGS_FOR_EACH (row, settings->task) {
    if (OCL_SETTINGS_FIELD (settings, row) == field)
      return row;
  }
  return NULL;
}

static const OclSetting *
find_name (OclInferenceTask task, const gchar *name, GError **error)
{
  OCL_SETTINGS_FOR_EACH (row, task) {
    if (g_str_equal (row->name, name))
      return row;
  }

  g_autoptr (GString) known = g_string_new (NULL);

  OCL_SETTINGS_FOR_EACH (row, task)
    g_string_append_printf (known, "%s%s", known->len > 0 ? ", " : "", row->name);
  g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
      "There is no setting \"%s\". The settings are: %s.", name, known->str);
  return NULL;
}

static void
reset_all (gpointer data)
{
  OclSettings *settings = data;

  OCL_SETTINGS_FOR_EACH (row, settings->task)
    ocl_setting_set_default (row, OCL_SETTINGS_FIELD (settings, row));
}

OclSettings *
ocl_settings_new (OclInferenceTask task)
{
  OclSettings *settings = g_atomic_rc_box_new0 (OclSettings);

  settings->task = task;
  reset_all (settings);
  return settings;
}

OclSettings *
ocl_settings_copy (const OclSettings *settings)
{
  OclSettings *copy = ocl_settings_new (settings->task);

  ocl_settings_override (copy, settings);
  return copy;
}

OclSettings *
ocl_settings_ref (OclSettings *settings)
{
  return g_atomic_rc_box_acquire (settings);
}

void
ocl_settings_unref (OclSettings *settings)
{
  /* No default holds memory. */
  g_atomic_rc_box_release_full (settings, reset_all);
}

OclOrigin
ocl_settings_get_origin (const OclSettings *settings, gconstpointer field)
{
  const OclSetting *row = find_field (settings, field);

  g_return_val_if_fail (row != NULL, OCL_ORIGIN_DEFAULT);
  return settings->origins[row - table];
}

void
ocl_settings_set_origin (OclSettings *settings, gconstpointer field, OclOrigin origin)
{
  const OclSetting *row = find_field (settings, field);

  g_return_if_fail (row != NULL);
  settings->origins[row - table] = origin;
}

void
ocl_settings_reset (OclSettings *settings, gpointer field)
{
  const OclSetting *row = find_field (settings, field);

  g_return_if_fail (row != NULL);
  ocl_setting_set_default (row, field);
  settings->origins[row - table] = OCL_ORIGIN_DEFAULT;
}

gboolean
ocl_settings_claim (OclSettings *settings, gconstpointer field, OclOrigin origin)
{
  if (ocl_settings_get_origin (settings, field) != OCL_ORIGIN_DEFAULT)
    return FALSE;
  ocl_settings_set_origin (settings, field, origin);
  return TRUE;
}

gboolean
ocl_settings_parse (
    OclSettings *settings, const gchar *name, const gchar *text, OclOrigin origin, GError **error)
{
  const OclSetting *row = find_name (settings->task, name, error);

  if (row == NULL || !ocl_setting_parse (row, text, OCL_SETTINGS_FIELD (settings, row), error))
    return FALSE;
  settings->origins[row - table] = origin;
  return TRUE;
}

static void
override (OclSettings *settings, const OclSettings *upper, gboolean only_live)
{
  OCL_SETTINGS_FOR_EACH (row, settings->task) {
    if (upper->origins[row - table] == OCL_ORIGIN_DEFAULT || (only_live && !row->is_live))
      continue;
    ocl_setting_copy (row, OCL_SETTINGS_FIELD (settings, row), OCL_SETTINGS_FIELD (upper, row));
    settings->origins[row - table] = upper->origins[row - table];
  }
}

void
ocl_settings_override (OclSettings *settings, const OclSettings *upper)
{
  override (settings, upper, FALSE);
}

void
ocl_settings_override_live (OclSettings *settings, const OclSettings *upper)
{
  override (settings, upper, TRUE);
}

/* Joined, not canonical: ".." after a symbolic link is for the file system to follow. */
gchar *
ocl_settings_make_path_absolute (const gchar *path, const gchar *folder)
{
  if (g_path_is_absolute (path))
    return g_strdup (path);
  /* No shell expands this in a model.ini, nor after `model-file=` in every shell. */
  if (g_str_has_prefix (path, "~/"))
    return g_build_filename (g_get_home_dir (), path + 2, NULL);

  g_autofree gchar *current = g_get_current_dir ();

  return g_build_filename (folder != NULL ? folder : current, path, NULL);
}

void
ocl_settings_make_paths_absolute (OclSettings *settings, const gchar *folder)
{
  OCL_SETTINGS_FOR_EACH (row, settings->task) {
    gchar **path = OCL_SETTINGS_FIELD (settings, row);

    if (row->type == OCL_SETTING_PATH && *path != NULL) {
      g_autofree gchar *written = *path;

      *path = ocl_settings_make_path_absolute (written, folder);
    }
  }
}

gchar *
ocl_settings_explain (const OclSettings *settings, const OclSetting *setting)
{
  g_autofree gchar *value = ocl_setting_format (setting, OCL_SETTINGS_FIELD (settings, setting));

  return g_strdup_printf (
      "%s=%s (%s)", setting->name, value, origin_names[settings->origins[setting - table]]);
}

void
ocl_settings_log (const OclSettings *settings, const OclSettings *previous)
{
  if (!ocl_log_is_enabled (OCL_LOG_MODEL, OCL_LOG_LEVEL_INFO))
    return;

  g_autofree gchar *model = g_path_get_basename (settings->model_file);

  OCL_SETTINGS_FOR_EACH (row, settings->task) {
    g_autofree gchar *text = ocl_settings_explain (settings, row);
    g_autofree gchar *before = previous != NULL ? ocl_settings_explain (previous, row) : NULL;

    if (g_strcmp0 (text, before) != 0)
      OCL_INFO (OCL_LOG_MODEL, "%s: %s", model, text);
  }
}
