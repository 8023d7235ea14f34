/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What describes one setting, and the types that its value can have. */
#pragma once

#include <glib.h>

#define OCL_MAX_INPUT_SIZE 8192

/* What a model is run for. Each has an element, and its own settings and decoders. */
typedef enum
{
  OCL_INFERENCE_CLASSIFY = 1 << 0,
  OCL_INFERENCE_DETECT = 1 << 1,
} OclInferenceTask;

typedef struct
{
  guint count; /* 0 if not given, 1 for all channels, or 3 */
  gfloat values[3];
} OclChannelValues;

typedef struct
{
  gint width, height; /* 0 if not given */
} OclInputSize;

/* With the C type of each. From OCL_SETTING_TEXT on, a property is a string, and an empty one means
 * "not given". */
typedef enum
{
  OCL_SETTING_BOOLEAN, /* gboolean */
  OCL_SETTING_UINT, /* guint */
  OCL_SETTING_FLOAT, /* gfloat */
  OCL_SETTING_CHOICE, /* an enum that counts from 0 */
  OCL_SETTING_TEXT, /* gchar * */
  OCL_SETTING_PATH, /* gchar * */
  OCL_SETTING_NAMES, /* GStrv */
  OCL_SETTING_CHANNEL_VALUES, /* OclChannelValues */
  OCL_SETTING_CHANNEL_FACTORS, /* OclChannelValues, none of them zero */
  OCL_SETTING_SIZE, /* OclInputSize */
  OCL_SETTING_GRID, /* OclInputSize, in columns and rows */
} OclSettingType;

typedef struct
{
  const gchar *name, *blurb;
} OclChoice;

typedef struct
{
  const gchar *name, *nick, *blurb; /* as in a GParamSpec */
  OclSettingType type;
  gsize offset; /* of its field in OclSettings */
  gdouble minimum, maximum; /* of a number, or of each side of a size */
  gdouble default_value; /* of the types before OCL_SETTING_TEXT */
  const OclChoice *choices; /* in the enum's order, up to one without a name */
  gboolean is_live; /* it applies from the next frame on, without a reload */
  guint only_for; /* the OclInferenceTask flags that have it; 0 for all */
} OclSetting;

/* Each @value below points to the C type of @setting, and holds a value or zeroes. */

void ocl_setting_set_default (const OclSetting *setting, gpointer value);
void ocl_setting_copy (const OclSetting *setting, gpointer value, gconstpointer from);

/* On failure @value is left alone, and the error says what @setting takes. */
gboolean ocl_setting_parse (
    const OclSetting *setting, const gchar *text, gpointer value, GError **error);

/* As a user would write it. */
gchar *ocl_setting_format (const OclSetting *setting, gconstpointer value);
