/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstoclvisionmodelproperties.h"

#include "ocl/base/lock.h"
#include "ocl/inference/resolve.h"

/* A string property as it was set. */
typedef struct
{
  gchar *text;
  GError *error; /* why it cannot be parsed, or NULL */
  gboolean is_reported;
} Written;

struct _GstOclVisionModelProperties
{
  OclInferenceTask task;

  GMutex lock;
  OclSettings *given;
  Written written[OCL_MAX_SETTINGS]; /* by the setting's index */
};

static GType
register_enum (GObjectClass *object_class, const OclSetting *setting)
{
  g_autoptr (GString) name = g_string_new (G_OBJECT_CLASS_NAME (object_class));
  GArray *values = g_array_new (TRUE, TRUE, sizeof (GEnumValue));

  for (const gchar *c = setting->name; *c != '\0'; c++) {
    if (*c != '-')
      g_string_append_c (name, c == setting->name || c[-1] == '-' ? g_ascii_toupper (*c) : *c);
  }
  for (gint i = 0; setting->choices[i].name != NULL; i++) {
    GEnumValue value = { i, setting->choices[i].blurb, setting->choices[i].name };

    g_array_append_val (values, value);
  }

  /* The type keeps the values for good. */
  GType type = g_enum_register_static (name->str, (GEnumValue *) g_array_free (values, FALSE));

  gst_type_mark_as_plugin_api (type, 0);
  return type;
}

static GParamSpec *
create_spec (GObjectClass *object_class, const OclSetting *setting)
{
  const gchar *name = setting->name, *nick = setting->nick, *blurb = setting->blurb;
  /* One that is not live may be set at any time too, but then waits for `reload`. */
  GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS |
      (setting->is_live ? GST_PARAM_MUTABLE_PLAYING : GST_PARAM_MUTABLE_READY);

  switch (setting->type) {
    case OCL_SETTING_BOOLEAN:
      return g_param_spec_boolean (name, nick, blurb, setting->default_value != 0, flags);
    case OCL_SETTING_UINT:
      return g_param_spec_uint (name, nick, blurb, (guint) setting->minimum,
          (guint) setting->maximum, (guint) setting->default_value, flags);
    case OCL_SETTING_FLOAT:
      return g_param_spec_float (name, nick, blurb, (gfloat) setting->minimum,
          (gfloat) setting->maximum, (gfloat) setting->default_value, flags);
    case OCL_SETTING_CHOICE:
      return g_param_spec_enum (name, nick, blurb, register_enum (object_class, setting),
          (gint) setting->default_value, flags);
    default:
      return g_param_spec_string (name, nick, blurb, NULL, flags);
  }
}

void
gst_ocl_vision_model_properties_install (GObjectClass *object_class, OclInferenceTask task)
{
  const OclSetting *setting;

  for (guint i = 0; (setting = ocl_settings_describe (task, i)) != NULL; i++)
    g_object_class_install_property (object_class, i + 1, create_spec (object_class, setting));
}

GstOclVisionModelProperties *
gst_ocl_vision_model_properties_new (OclInferenceTask task)
{
  GstOclVisionModelProperties *self = g_new0 (GstOclVisionModelProperties, 1);

  g_mutex_init (&self->lock);
  self->task = task;
  self->given = ocl_settings_new (task);
  return self;
}

void
gst_ocl_vision_model_properties_free (GstOclVisionModelProperties *self)
{
  for (guint i = 0; i < G_N_ELEMENTS (self->written); i++) {
    g_free (self->written[i].text);
    g_clear_error (&self->written[i].error);
  }
  ocl_settings_unref (self->given);
  g_mutex_clear (&self->lock);
  g_free (self);
}

static void
set_text (OclSettings *given, const OclSetting *setting, Written *written, const gchar *text)
{
  g_free (written->text);
  g_clear_error (&written->error);
  *written = (Written){ g_strdup (text) };

  /* NULL leaves it to model.ini again, which only a reload reads. */
  if (text == NULL && !setting->is_live)
    ocl_settings_reset (given, OCL_SETTINGS_FIELD (given, setting));
  else
    ocl_settings_parse (
        given, setting->name, text != NULL ? text : "", OCL_ORIGIN_ELEMENT, &written->error);
}

void
gst_ocl_vision_model_properties_set (
    GstOclVisionModelProperties *self, guint id, const GValue *value)
{
  OCL_SCOPED_LOCK (&self->lock);
  const OclSetting *setting = ocl_settings_describe (self->task, id - 1);
  gpointer field = OCL_SETTINGS_FIELD (self->given, setting);

  switch (setting->type) {
    case OCL_SETTING_BOOLEAN:
      *(gboolean *) field = g_value_get_boolean (value);
      break;
    case OCL_SETTING_UINT:
      *(guint *) field = g_value_get_uint (value);
      break;
    case OCL_SETTING_FLOAT:
      *(gfloat *) field = g_value_get_float (value);
      break;
    case OCL_SETTING_CHOICE:
      *(gint *) field = g_value_get_enum (value);
      break;
    default:
      set_text (self->given, setting, &self->written[id - 1], g_value_get_string (value));
      return;
  }
  ocl_settings_set_origin (self->given, field, OCL_ORIGIN_ELEMENT);
}

void
gst_ocl_vision_model_properties_get (GstOclVisionModelProperties *self, guint id, GValue *value)
{
  OCL_SCOPED_LOCK (&self->lock);
  const OclSetting *setting = ocl_settings_describe (self->task, id - 1);
  gconstpointer field = OCL_SETTINGS_FIELD (self->given, setting);

  switch (setting->type) {
    case OCL_SETTING_BOOLEAN:
      g_value_set_boolean (value, *(const gboolean *) field);
      break;
    case OCL_SETTING_UINT:
      g_value_set_uint (value, *(const guint *) field);
      break;
    case OCL_SETTING_FLOAT:
      g_value_set_float (value, *(const gfloat *) field);
      break;
    case OCL_SETTING_CHOICE:
      g_value_set_enum (value, *(const gint *) field);
      break;
    default:
      g_value_set_string (value, self->written[id - 1].text);
  }
}

static OclSettings *
copy_given (GstOclVisionModelProperties *self, GError **error)
{
  OCL_SCOPED_LOCK (&self->lock);

  for (guint i = 0; i < G_N_ELEMENTS (self->written); i++) {
    if (self->written[i].error != NULL) {
      g_propagate_error (error, g_error_copy (self->written[i].error));
      return NULL;
    }
  }
  return ocl_settings_copy (self->given);
}

OclSettings *
gst_ocl_vision_model_properties_resolve (GstOclVisionModelProperties *self, GError **error)
{
  g_autoptr (OclSettings) given = copy_given (self, error);

  return given != NULL ? ocl_settings_resolve (given, error) : NULL;
}

GPtrArray *
gst_ocl_vision_model_properties_refresh (GstOclVisionModelProperties *self, OclSettings *settings)
{
  OCL_SCOPED_LOCK (&self->lock);
  GPtrArray *errors = g_ptr_array_new_with_free_func ((GDestroyNotify) g_error_free);

  ocl_settings_override_live (settings, self->given);
  for (guint i = 0; i < G_N_ELEMENTS (self->written); i++) {
    Written *written = &self->written[i];

    if (written->error != NULL && !written->is_reported &&
        ocl_settings_describe (self->task, i)->is_live) {
      g_ptr_array_add (errors, g_error_copy (written->error));
      written->is_reported = TRUE;
    }
  }
  return errors;
}
