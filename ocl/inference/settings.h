/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a model is loaded and run: the elements' model properties, which are also the keys of
 * model.ini. One table describes them all, and each value remembers where it came from.
 *
 * To add a setting, give OclSettings a field and the table in settings.c a row. */
#pragma once

#include "ocl/image/tensor.h"
#include "ocl/inference/setting.h"
#include "ocl/net/net.h"

#define OCL_MAX_BATCH_SIZE 256
#define OCL_MAX_TILES 16 /* along a side */

/* Room for the rows of the table. */
#define OCL_MAX_SETTINGS 48

/* Where a value came from. Those that a user can write stand last, in rising precedence. */
typedef enum
{
  OCL_ORIGIN_DEFAULT,
  OCL_ORIGIN_DECODER, /* what is usual for the model's family */
  OCL_ORIGIN_MODEL_FILE,
  OCL_ORIGIN_METADATA, /* this and the next three are in published.h */
  OCL_ORIGIN_MODELINFO,
  OCL_ORIGIN_HUB_CONFIG,
  OCL_ORIGIN_HUB_PREPROCESSOR,
  OCL_ORIGIN_PRESET, /* what `preprocess` stands for */
  OCL_ORIGIN_FOLDER, /* a file that was found beside the model */
  OCL_ORIGIN_MODEL_INI,
  OCL_ORIGIN_ELEMENT,
} OclOrigin;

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

/* Each field means what the property of its name does. A text or list that is not given is NULL.
 * Counted by reference; once there is a second one, it is only read, and then by any thread. */
typedef struct
{
  OclInferenceTask task;

  gchar *model_file, *weights_file, *labels_file, *mean_file;
  OclChannelValues mean, scale;
  OclPreprocess preprocess;
  OclChannelOrder channel_order;
  OclResizeMode resize_mode;
  gfloat crop_fraction;
  OclAlignment alignment;
  OclChannelValues padding;
  OclInputSize input_size;
  gchar *output_name;
  OclSoftmax softmax;
  gboolean sigmoid;
  OclPrecision precision;
  guint batch_size;
  guint decoder; /* 0 for auto, and then the rows of decoders/list.h */

  guint top_k;
  gfloat threshold, iou_threshold;
  guint max_detections;
  GStrv classes;
  OclInputSize tiles;
  gboolean attach_tensor;
  guint inference_interval;
  OclInferenceRegion inference_region;
  GStrv roi_type;
  gboolean no_block;

  guint8 origins[OCL_MAX_SETTINGS]; /* private */
} OclSettings;

/* The settings that @task has, from 0 on; NULL past the last. */
const OclSetting *ocl_settings_describe (OclInferenceTask task, guint index);

/* The defaults, which name no model. */
OclSettings *ocl_settings_new (OclInferenceTask task);
OclSettings *ocl_settings_copy (const OclSettings *settings);
OclSettings *ocl_settings_ref (OclSettings *settings);
void ocl_settings_unref (OclSettings *settings);

/* The field that holds @setting. */
#define OCL_SETTINGS_FIELD(settings, setting) G_STRUCT_MEMBER_P ((settings), (setting)->offset)

/* In these, @field is the address of a member of @settings, such as &settings->mean. Whoever
 * writes a field also sets its origin. */
OclOrigin ocl_settings_get_origin (const OclSettings *settings, gconstpointer field);
void ocl_settings_set_origin (OclSettings *settings, gconstpointer field, OclOrigin origin);
void ocl_settings_reset (OclSettings *settings, gpointer field);

/* Whether nothing has set @field yet; it then counts as set by @origin. */
gboolean ocl_settings_claim (OclSettings *settings, gconstpointer field, OclOrigin origin);

/* Whether the element or model.ini has set @field. */
static inline gboolean
ocl_settings_is_from_user (const OclSettings *settings, gconstpointer field)
{
  return ocl_settings_get_origin (settings, field) >= OCL_ORIGIN_MODEL_INI;
}

/* Sets the setting @name from what a user wrote, or leaves it alone and says what it takes. */
gboolean ocl_settings_parse (
    OclSettings *settings, const gchar *name, const gchar *text, OclOrigin origin, GError **error);

/* Takes over each value of @upper that is not a mere default; or only those that are live. */
void ocl_settings_override (OclSettings *settings, const OclSettings *upper);
void ocl_settings_override_live (OclSettings *settings, const OclSettings *upper);

/* Takes relative paths from @folder, or from the working directory if that is NULL. */
void ocl_settings_make_paths_absolute (OclSettings *settings, const gchar *folder);
gchar *ocl_settings_make_path_absolute (const gchar *path, const gchar *folder);

/* One setting in words, such as "scale=0.017 (model.ini)". */
gchar *ocl_settings_explain (const OclSettings *settings, const OclSetting *setting);

/* Logs each setting that differs from @previous in value or origin; all if that is NULL. */
void ocl_settings_log (const OclSettings *settings, const OclSettings *previous);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclSettings, ocl_settings_unref)
