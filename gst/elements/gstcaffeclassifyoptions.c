/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/gstcaffeclassifyoptions.h"

/* A model's property may be set at any time too, but then waits for `reload`. */
#define MODEL_FLAGS (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)
#define LIVE_FLAGS (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)

struct _GstCaffeClassifyOptions
{
  GMutex lock;
  GHashTable *values; /* from GParamSpec to GValue, for the properties that have been set */
};

static const GEnumValue preprocess_values[] = {
  { OCL_PREPROCESS_NONE, "Pixels in 0...255", "none" },
  { OCL_PREPROCESS_IMAGENET, "torchvision's mean and deviation, RGB", "imagenet" },
  { OCL_PREPROCESS_CAFFE, "Less the mean 104,117,123, BGR", "caffe" },
  { OCL_PREPROCESS_INCEPTION, "Pixels in -1...1, RGB", "inception" },
  { 0 },
};

static const GEnumValue channel_order_values[] = {
  { OCL_CHANNEL_ORDER_AUTO, "That of preprocess, else BGR for Caffe and RGB for ONNX", "auto" },
  { OCL_CHANNEL_ORDER_BGR, "Blue, green, red", "bgr" },
  { OCL_CHANNEL_ORDER_RGB, "Red, green, blue", "rgb" },
  { 0 },
};

static const GEnumValue resize_mode_values[] = {
  { OCL_RESIZE_STRETCH, "Fill the input with the whole picture", "stretch" },
  { OCL_RESIZE_CROP, "Keep the shape and cut the edges off", "crop" },
  { OCL_RESIZE_LETTERBOX, "Keep the shape and add black bars", "letterbox" },
  { 0 },
};

static const GEnumValue softmax_values[] = {
  { OCL_SOFTMAX_AUTO, "Add one unless output-name is set", "auto" },
  { OCL_SOFTMAX_ON, "Add one", "on" },
  { OCL_SOFTMAX_OFF, "Add none", "off" },
  { 0 },
};

static const GEnumValue precision_values[] = {
  { OCL_PRECISION_FP32, "32-bit floats", "fp32" },
  { OCL_PRECISION_FP16, "16-bit floats where the device gains from them", "fp16" },
  { 0 },
};

static const GEnumValue inference_region_values[] = {
  { OCL_INFERENCE_FRAME, "The whole frame", "frame" },
  { OCL_INFERENCE_ROI, "Each region of interest", "roi" },
  { 0 },
};

/* Called once for each type, as the class is initialised once. */
static GType
register_enum (const gchar *name, const GEnumValue *values)
{
  GType type = g_enum_register_static (name, values);

  gst_type_mark_as_plugin_api (type, 0);
  return type;
}

void
gst_caffe_classify_options_install (GObjectClass *object_class)
{
  GParamSpec *specs[] = {
    NULL,
    g_param_spec_string ("model-file", "Model file",
        "A prototxt, an ONNX file, a model.ini, or a folder that holds one", NULL, MODEL_FLAGS),
    g_param_spec_string (
        "weights-file", "Weights file", "The weights of a Caffe model", NULL, MODEL_FLAGS),
    g_param_spec_string ("labels-file", "Labels file",
        "The classes' names, one per line or as JSON", NULL, MODEL_FLAGS),
    g_param_spec_string ("mean-file", "Mean file",
        "A mean image to subtract, as a binaryproto or a NumPy array", NULL, MODEL_FLAGS),
    g_param_spec_string ("mean", "Mean",
        "Subtracted from pixels in 0...255: one value, or one per channel in the net's order, with "
        "commas between",
        NULL, MODEL_FLAGS),
    g_param_spec_string ("scale", "Scale",
        "Multiplies pixels after the mean is subtracted: one value, or one per channel", NULL,
        MODEL_FLAGS),
    g_param_spec_enum ("preprocess", "Preprocess", "A named mean, scale and channel order",
        register_enum ("GstCaffeClassifyPreprocess", preprocess_values), OCL_PREPROCESS_NONE,
        MODEL_FLAGS),
    g_param_spec_enum ("channel-order", "Channel order", "The order of the net's input channels",
        register_enum ("GstCaffeClassifyChannelOrder", channel_order_values),
        OCL_CHANNEL_ORDER_AUTO, MODEL_FLAGS),
    g_param_spec_enum ("resize-mode", "Resize mode", "How a picture is fitted to the net's input",
        register_enum ("GstCaffeClassifyResizeMode", resize_mode_values), OCL_RESIZE_STRETCH,
        MODEL_FLAGS),
    g_param_spec_string ("input-size", "Input size",
        "WxH, for a net that leaves its size open or allows another", NULL, MODEL_FLAGS),
    g_param_spec_string ("output-name", "Output name",
        "The blob to report, in place of the net's output", NULL, MODEL_FLAGS),
    g_param_spec_enum ("softmax", "Softmax",
        "Whether to add a softmax; the net's own is never removed or doubled",
        register_enum ("GstCaffeClassifySoftmax", softmax_values), OCL_SOFTMAX_AUTO, MODEL_FLAGS),
    g_param_spec_enum ("precision", "Precision", "The arithmetic of the net",
        register_enum ("GstCaffeClassifyPrecision", precision_values), OCL_PRECISION_FP32,
        MODEL_FLAGS),
    g_param_spec_uint ("batch-size", "Batch size",
        "How many regions run at once (0 = chosen for the device)", 0, OCL_MAX_BATCH_SIZE, 0,
        MODEL_FLAGS),
    g_param_spec_uint ("top-k", "Top k", "How many classes to report at most", 0, OCL_MAX_TOP_K,
        OCL_DEFAULT_TOP_K, LIVE_FLAGS),
    g_param_spec_float ("threshold", "Threshold", "The lowest score to report (0 = any)",
        -G_MAXFLOAT, G_MAXFLOAT, 0, LIVE_FLAGS),
    g_param_spec_boolean ("attach-tensor", "Attach tensor",
        "Also attach the whole output, after any softmax", FALSE, LIVE_FLAGS),
    g_param_spec_uint ("inference-interval", "Inference interval",
        "Run on every Nth frame, and on new regions; other frames get the last result and its age",
        1, G_MAXINT32, 1, LIVE_FLAGS),
    g_param_spec_enum ("inference-region", "Inference region", "What to classify",
        register_enum ("GstCaffeClassifyInferenceRegion", inference_region_values),
        OCL_INFERENCE_FRAME, LIVE_FLAGS),
    g_param_spec_string ("roi-type", "Region type",
        "Classify only regions of these types, with commas between (empty = all)", NULL,
        LIVE_FLAGS),
    g_param_spec_boolean ("no-block", "No block",
        "Never hold the stream up; attach the newest finished result", FALSE, LIVE_FLAGS),
  };

  for (guint id = 1; id < G_N_ELEMENTS (specs); id++)
    g_object_class_install_property (object_class, id, specs[id]);
}

static void
free_value (gpointer value)
{
  g_value_unset (value);
  g_free (value);
}

GstCaffeClassifyOptions *
gst_caffe_classify_options_new (void)
{
  GstCaffeClassifyOptions *self = g_new0 (GstCaffeClassifyOptions, 1);

  g_mutex_init (&self->lock);
  self->values = g_hash_table_new_full (NULL, NULL, NULL, free_value);
  return self;
}

void
gst_caffe_classify_options_free (GstCaffeClassifyOptions *self)
{
  g_hash_table_unref (self->values);
  g_mutex_clear (&self->lock);
  g_free (self);
}

static gboolean
is_live (const GParamSpec *spec)
{
  return (spec->flags & GST_PARAM_MUTABLE_PLAYING) != 0;
}

void
gst_caffe_classify_options_set (
    GstCaffeClassifyOptions *self, GParamSpec *spec, const GValue *value)
{
  g_mutex_lock (&self->lock);
  if (G_VALUE_HOLDS_STRING (value) && g_value_get_string (value) == NULL && !is_live (spec)) {
    /* Leaves it to model.ini again. */
    g_hash_table_remove (self->values, spec);
  } else {
    GValue *copy = g_value_init (g_new0 (GValue, 1), G_VALUE_TYPE (value));

    g_value_copy (value, copy);
    g_hash_table_insert (self->values, spec, copy);
  }
  g_mutex_unlock (&self->lock);
}

void
gst_caffe_classify_options_get (GstCaffeClassifyOptions *self, GParamSpec *spec, GValue *value)
{
  g_mutex_lock (&self->lock);
  const GValue *stored = g_hash_table_lookup (self->values, spec);
  g_value_copy (stored != NULL ? stored : g_param_spec_get_default_value (spec), value);
  g_mutex_unlock (&self->lock);
}

/* As a model.ini would have it. */
static gchar *
to_text (const GValue *value)
{
  if (!G_VALUE_HOLDS_STRING (value))
    return gst_value_serialize (value);
  return g_strdup (g_value_get_string (value) != NULL ? g_value_get_string (value) : "");
}

static GHashTable *
collect_texts (GstCaffeClassifyOptions *self, gboolean only_live)
{
  GHashTable *texts = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  GHashTableIter iterator;
  gpointer spec = NULL, value = NULL;

  g_mutex_lock (&self->lock);
  g_hash_table_iter_init (&iterator, self->values);
  while (g_hash_table_iter_next (&iterator, &spec, &value)) {
    if (!only_live || is_live (spec))
      g_hash_table_insert (texts, (gpointer) g_param_spec_get_name (spec), to_text (value));
  }
  g_mutex_unlock (&self->lock);
  return texts;
}

OclClassifierSettings *
gst_caffe_classify_options_resolve (GstCaffeClassifyOptions *self, GError **error)
{
  g_autoptr (GHashTable) texts = collect_texts (self, FALSE);

  return ocl_classifier_settings_resolve (texts, error);
}

/* GObject has checked the value's range, which is the setting's. */
static void
apply_text (gpointer name, gpointer text, gpointer settings)
{
  ocl_classifier_settings_set (settings, name, text, NULL, NULL);
}

void
gst_caffe_classify_options_refresh (GstCaffeClassifyOptions *self, OclClassifierSettings *settings)
{
  g_autoptr (GHashTable) texts = collect_texts (self, TRUE);

  g_hash_table_foreach (texts, apply_text, settings);
}
