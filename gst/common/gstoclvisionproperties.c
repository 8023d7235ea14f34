/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionproperties.h"

static gpointer
register_on_error_type (gpointer unused)
{
  static const GEnumValue values[] = {
    { GST_OCL_VISION_ON_ERROR_STOP, "Post an error and stop", "stop" },
    { GST_OCL_VISION_ON_ERROR_PASSTHROUGH, "Warn and let video through without results",
        "passthrough" },
    { 0 },
  };
  static GType type;

  type = g_enum_register_static ("GstOclVisionOnError", values);
  gst_type_mark_as_plugin_api (type, 0);
  return &type;
}

void
gst_ocl_vision_properties_install (GObjectClass *klass)
{
  static GOnce once = G_ONCE_INIT;
  const GType *on_error_type = g_once (&once, register_on_error_type, NULL);
  GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS;

  g_object_class_install_property (klass, GST_OCL_VISION_PROP_DEVICE,
      g_param_spec_string ("device", "Device",
          "The device to compute on: auto, gpu, cpu, opencl-cpu, native, cuda, or an index or part "
          "of a "
          "name that gst-oclvision-info lists",
          GST_OCL_VISION_DEFAULT_DEVICE, flags | GST_PARAM_MUTABLE_READY));
  g_object_class_install_property (klass, GST_OCL_VISION_PROP_MEMORY_LIMIT,
      g_param_spec_uint64 ("memory-limit", "Memory limit",
          "How many bytes of device memory all elements on the device may use together "
          "(0 = as many as the device has)",
          0, G_MAXUINT64, 0, flags | GST_PARAM_MUTABLE_PLAYING));
  g_object_class_install_property (klass, GST_OCL_VISION_PROP_ON_ERROR,
      g_param_spec_enum ("on-error", "On error",
          "What to do when processing fails and the element cannot recover by itself",
          *on_error_type, GST_OCL_VISION_ON_ERROR_STOP, flags | GST_PARAM_MUTABLE_PLAYING));
  g_object_class_install_property (klass, GST_OCL_VISION_PROP_STATS,
      g_param_spec_boxed ("stats", "Statistics",
          "The device in use, the numbers of processed and dropped frames, memory use and timings",
          GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

gboolean
gst_ocl_vision_properties_set (GstOclVisionProcessor *processor, guint id, const GValue *value)
{
  switch (id) {
    case GST_OCL_VISION_PROP_DEVICE:
      gst_ocl_vision_processor_set_device (processor, g_value_get_string (value));
      return TRUE;
    case GST_OCL_VISION_PROP_MEMORY_LIMIT:
      gst_ocl_vision_binding_set_memory_limit (
          gst_ocl_vision_processor_get_binding (processor), g_value_get_uint64 (value));
      return TRUE;
    case GST_OCL_VISION_PROP_ON_ERROR:
      gst_ocl_vision_processor_set_on_error (processor, g_value_get_enum (value));
      return TRUE;
    default:
      return FALSE;
  }
}

gboolean
gst_ocl_vision_properties_get (GstOclVisionProcessor *processor, guint id, GValue *value)
{
  switch (id) {
    case GST_OCL_VISION_PROP_DEVICE:
      g_value_take_string (value, gst_ocl_vision_processor_dup_device (processor));
      return TRUE;
    case GST_OCL_VISION_PROP_MEMORY_LIMIT:
      g_value_set_uint64 (value,
          gst_ocl_vision_binding_get_memory_limit (
              gst_ocl_vision_processor_get_binding (processor)));
      return TRUE;
    case GST_OCL_VISION_PROP_ON_ERROR:
      g_value_set_enum (value, (gint) gst_ocl_vision_processor_get_on_error (processor));
      return TRUE;
    case GST_OCL_VISION_PROP_STATS:
      g_value_take_boxed (value, gst_ocl_vision_processor_create_stats (processor));
      return TRUE;
    default:
      return FALSE;
  }
}
