/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a classifier is told: the keys of model.ini, which are also caffeclassify's properties. */
#pragma once

#include "ocl/image/tensor.h"
#include "ocl/net/net.h"

#define OCL_DEFAULT_TOP_K 5
#define OCL_MAX_TOP_K 65535
#define OCL_MAX_BATCH_SIZE 256
#define OCL_MAX_INPUT_SIZE 8192

typedef enum
{
  OCL_PREPROCESS_NONE,
  OCL_PREPROCESS_IMAGENET,
  OCL_PREPROCESS_CAFFE,
  OCL_PREPROCESS_INCEPTION,
} OclPreprocess;

typedef enum
{
  OCL_CHANNEL_ORDER_AUTO,
  OCL_CHANNEL_ORDER_BGR,
  OCL_CHANNEL_ORDER_RGB,
} OclChannelOrder;

typedef enum
{
  OCL_SOFTMAX_AUTO,
  OCL_SOFTMAX_ON,
  OCL_SOFTMAX_OFF,
} OclSoftmax;

typedef enum
{
  OCL_INFERENCE_FRAME,
  OCL_INFERENCE_ROI,
} OclInferenceRegion;

typedef struct
{
  guint count; /* 0 if not given, 1 for all channels, or 3 */
  gfloat values[3];
} OclChannelValues;

typedef struct
{
  gint width, height; /* 0 if not given */
} OclInputSize;

/* Each field means what the property of its name does. A text that is not given is NULL. */
typedef struct
{
  gchar *model_file, *weights_file, *labels_file, *mean_file;
  OclChannelValues mean, scale;
  OclPreprocess preprocess;
  OclChannelOrder channel_order;
  OclResizeMode resize_mode;
  OclInputSize input_size;
  gchar *output_name;
  OclSoftmax softmax;
  OclPrecision precision;
  guint batch_size;

  /* These may change without a new classifier. */
  guint top_k;
  gfloat threshold;
  gboolean attach_tensor;
  guint inference_interval;
  OclInferenceRegion inference_region;
  gchar *roi_type;
  gboolean no_block;

  gboolean preprocess_given; /* even as `none`, which says that raw pixels are meant */
} OclClassifierSettings;

/* The defaults, which name no model. */
OclClassifierSettings *ocl_classifier_settings_new (void);
void ocl_classifier_settings_free (OclClassifierSettings *settings);

/* Sets the key @name from its text. An empty text withdraws a path, a name or a list of numbers. A
 * relative path is taken from @folder, or from the working directory if that is NULL. */
gboolean ocl_classifier_settings_set (OclClassifierSettings *settings, const gchar *name,
    const gchar *text, const gchar *folder, GError **error);

/* The settings for a model as a user names it. @options maps keys to texts. Its `model-file` is a
 * model, a model.ini, or a folder that holds either; its other keys win over the model.ini's. In
 * the result, model_file is the prototxt or ONNX file, and every path is absolute. */
OclClassifierSettings *ocl_classifier_settings_resolve (GHashTable *options, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclClassifierSettings, ocl_classifier_settings_free)
